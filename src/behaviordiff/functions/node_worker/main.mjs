// Answers the requests of docs/workers.md, one JSON line at a time.
import { readSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { pathOf, watchEvents } from '../../changes/coverage/js/events.cjs';
import { post } from './fingerprint.mjs';
import { Snapshots, UNSETTLED, isAsyncIterator, isIncidental, isIterator, readAsync, sumUp } from './snapshot.mjs';
import { Library } from './surface.mjs';

const channel = Number(process.argv.pop());
const { exit } = process;
const { parse, stringify } = JSON;
const { MOST_PRINTED, begin, drain, hasTimers, settle, turn, world } = await import('./world.mjs');

const MOST_RECORDED = 1000;
// For one step, whose pauses must stay well under the time that counts as a hang.
const MOST_THROWS = 150;
const BROWSER = /^(window|document|self|location|history|localStorage|sessionStorage|indexedDB|matchMedia|getComputedStyle|requestAnimationFrame|alert|confirm|prompt|screen|customElements|XMLHttpRequest|DOMParser|Image|Element|Node|HTML\w*Element|\w+Observer) is not defined|^(local|session)Storage\b/;
const EXHAUSTED = /^Array buffer allocation failed/;

let library;
let labels = new Map();
let recorded = {};
let unseen = new Map();
const described = new Set();
const compiled = new Map();
const spies = new WeakSet();
const look = (deep) => new Snapshots({ library, labels, unseen }, deep);
/** For what both sides were given, or can call by a name of its own. */
const nameOf = (value) => (spies.has(value) ? 'callback' : labels.get(value) ?? library.exportedAs(value));

function record(key, value) {
  const values = (recorded[key] ??= []);
  world.lastActive = world.elapsed;
  if (values.length === MOST_RECORDED) unseen.set('over 1,000 callbacks or emitted values', null);
  else if (library) values.push(look().of(value));
}

function spy(callback) {
  function spying(...given) {
    record('callbacks', given);
    return callback.apply(this, given);
  }
  spies.add(spying);
  return spying;
}

function evaluate(source, scope) {
  if (!compiled.has(source)) {
    if (compiled.size > 10_000) compiled.clear();
    compiled.set(source, new Function('scope', `with (scope) return (${source});`));
  }
  return compiled.get(source)(scope);
}

function describeError(error, snapshots) {
  if (!(error instanceof Error)) return { type: typeof error, message: stringify(snapshots.of(error)), incidental: false };
  const message = String(error.message);
  if (BROWSER.test(message)) world.stopped = 'needs a browser';
  const type = error.name === 'Error' ? library.nameOf(error) || 'Error' : String(error.name);
  return { type, message, fields: snapshots.fieldsOfError(error), incidental: isIncidental(error) };
}

async function awaited(promise, outcome) {
  const settled = await settle(promise);
  outcome.awaited = true;
  if (settled) world.lastActive = world.elapsed;
  else if (hasTimers()) unseen.set(UNSETTLED, null);
  if (settled && 'error' in settled) throw settled.error;
  return settled ? settled.value : Symbol('never settles');
}

async function run(step, scope, snapshots, outcome) {
  let result = evaluate(step.code, scope);
  if (typeof result?.then === 'function') result = await awaited(Promise.resolve(result), outcome);
  if (isAsyncIterator(result)) {
    outcome.lazy = 'async';
    result = await awaited(readAsync(result), outcome);
  }
  if (!step.receiver) library.adopt(result, step.names[/[\w$]+(?=\()/.exec(step.code)]);
  const shape = library.shapeOf(result);
  if (isIterator(result) && !library.nameOf(result)) {
    outcome.lazy ??= 'plain';
    return snapshots.read(result, (items) => (outcome.returned = items));
  }
  outcome.returned = snapshots.of(result);
  scope[step.label] = result;
  if (!shape) return;
  if (!labels.has(result)) labels.set(result, step.label);
  outcome.shape = shape;
  if (!described.has(shape)) outcome.members = library.members(result);
  described.add(shape);
}

async function takeStep(step, scope, isLast) {
  let given;
  delete scope[step.label];
  try {
    for (const [local, place] of Object.entries(step.names)) scope[local] = library.get(...place);
    given = step.arguments.map((source) => evaluate(source, scope));
  } catch {
    return { skipped: true };
  }
  if (step.receiver && !(step.receiver in scope)) return { skipped: true };
  given.forEach((value, index) => (scope[`_${index}`] = value));
  const picture = (value) => (typeof value === 'object' ? stringify(new Snapshots({ library, labels, unseen: new Map() }).of(value)) : '');
  const before = given.map(picture);
  const outcome = {};
  const began = world.elapsed;
  recorded = {};
  unseen = new Map();
  Object.assign(world, { stopped: '', printed: '', readClock: false, uncaught: [], lastActive: began });
  const snapshots = look(isLast);
  try {
    await run(step, scope, snapshots, outcome);
  } catch (error) {
    if (EXHAUSTED.test(error?.message)) outcome.ended = 'hang';
    else outcome.raised = describeError(error, snapshots);
  }
  await snapshots.finish(async (promise) => (await settle(promise)) && (world.lastActive = world.elapsed));
  await turn();
  if (isLast) await drain();
  if (world.uncaught.length && !outcome.raised) {
    outcome.raised = describeError(world.uncaught[0], look());
    delete outcome.returned;
  }
  // Copied first, since looking at the state may call back or print.
  for (const [key, values] of Object.entries(recorded)) outcome[key] = [...values];
  if (world.printed) outcome.printed = world.printed;
  if (world.printed.length >= MOST_PRINTED) unseen.set('over 100,000 printed characters', null);
  if (world.lastActive > began) outcome.slept = (world.lastActive - began) / 1000;
  if (step.receiver) {
    const state = look(isLast);
    outcome.state = state.of(scope[step.receiver], step.receiver);
    await state.finish(settle);
  }
  given.map(picture).forEach((after, index) => {
    if (after !== before[index]) (outcome.arguments ??= {})[index] = look().of(given[index]);
  });
  if (world.stopped) outcome.stopped = world.stopped;
  if (world.readClock) outcome.clock = true;
  if (isLast && world.drew) outcome.random = true;
  if (isLast && unseen.size) outcome.unseen = sumUp(unseen, nameOf);
  return outcome;
}

function* requests() {
  const buffer = Buffer.alloc(1 << 16);
  const decoder = new StringDecoder();
  let pending = '';
  for (let size; (size = readSync(channel, buffer)); ) {
    const lines = (pending + decoder.write(buffer.subarray(0, size))).split('\n');
    pending = lines.pop();
    yield* lines.map((line) => parse(line));
  }
}

function answer(value) {
  const bytes = Buffer.from(`${stringify(value)}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(channel, bytes, sent);
}

function ownPath(url, root) {
  const file = pathOf(url);
  return file.startsWith(`${root}/`) && !file.includes('/node_modules/', root.length) && file.slice(root.length + 1);
}

function takeCoverage(root) {
  const scripts = post('Profiler.takePreciseCoverage').result;
  return Object.fromEntries(scripts.flatMap(({ url, functions }) => {
    const path = ownPath(url, root);
    if (!path) return [];
    const ranges = functions.map((one) => one.ranges.map((range) => [range.startOffset, range.endOffset, range.count]));
    return [[path, ranges]];
  }));
}

let load;
let events;
globalThis.emit = (value) => record('emitted', value);
for (const request of requests()) {
  if (request.load) {
    load = request.load;
    if (load.measure) {
      post('Profiler.enable');
      post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
      const planned = `${dirname(load.prepared)}/probes.json`;
      events = watchEvents({ idOf: (_, url) => ownPath(url, load.root), planned, maxThrows: MOST_THROWS });
    }
    library = await Library.load(load);
    answer({ failures: library.failures });
  } else if (request.describe) {
    answer({ exports: library.exports(), failures: library.failures });
  } else if (request.coverage) {
    answer({ blocks: takeCoverage(load.root), events: events.take() });
  } else {
    for (const steps of request.call) {
      const scope = { spy, __proto__: null };
      begin(request.seed);
      labels = new Map();
      for (const step of steps) {
        events?.renew();
        answer(await takeStep(step, scope, step === steps.at(-1)));
      }
    }
  }
}
exit.call(process, 0);
