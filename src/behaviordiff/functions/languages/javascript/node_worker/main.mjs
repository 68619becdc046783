// Answers the requests of docs/workers.md, one JSON line at a time.
import { readSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { pathOf, watchEvents } from '../../../../changes/coverage/js/events.cjs';
import { CallMaker } from './calls.mjs';
import { askInspector } from './fingerprint.mjs';
import { Snapshotter, UNSETTLED, isAsyncIterator, isIncidental, isIterator, readAsync, fingerprintUnseen } from './snapshot.mjs';
import { LoadedModules } from './surface.mjs';

const channel = Number(process.argv.pop());
const { exit } = process;
const { parse, stringify } = JSON;
const { MAX_PRINTED, firePendingTimers, hasTimers, resetWorld, settle, waitOneTurn, world } = await import('./world.mjs');

const MAX_RECORDED = 1000;
// For one step, whose pauses must stay well under the time that counts as a hang.
const MAX_THROWS = 150;
const BROWSER = /^(window|document|self|location|history|localStorage|sessionStorage|indexedDB|matchMedia|getComputedStyle|requestAnimationFrame|alert|confirm|prompt|screen|customElements|XMLHttpRequest|DOMParser|Image|Element|Node|HTML\w*Element|\w+Observer) is not defined|^(local|session)Storage\b/;
const EXHAUSTED = /^Array buffer allocation failed/;

let library;
let labels = new Map();
let recorded = {};
let unseen = new Map();
const described = new Set();
const spies = new WeakSet();
const makeSnapshotter = (deep) => new Snapshotter({ library, labels, unseen }, deep);
/** Names a value that both sides were given or export, so that its fingerprint need not be taken. */
const nameKnownValue = (value) => (spies.has(value) ? 'callback' : labels.get(value) ?? library.findExportName(value));

function record(key, value) {
  const values = (recorded[key] ??= []);
  world.lastActive = world.elapsed;
  if (values.length === MAX_RECORDED) unseen.set('recorded', null);
  else if (library) values.push(makeSnapshotter().take(value));
}

/** Wraps a callback so that the arguments of each call are recorded. */
function makeSpy(callback) {
  function spying(...given) {
    record('callbacks', given);
    return callback.apply(this, given);
  }
  spies.add(spying);
  return spying;
}

function describeError(error, snapshots) {
  if (!(error instanceof Error)) return { type: typeof error, message: stringify(snapshots.take(error)), incidental: false };
  const message = String(error.message);
  if (BROWSER.test(message)) world.stopped = 'needs a browser';
  const type = error.name === 'Error' ? library.findClassName(error) || 'Error' : String(error.name);
  return { type, message, fields: snapshots.takeErrorFields(error), incidental: isIncidental(error) };
}

async function awaitResult(promise, outcome) {
  const settled = await settle(promise);
  outcome.awaited = true;
  if (settled) world.lastActive = world.elapsed;
  else if (hasTimers()) unseen.set(UNSETTLED, null);
  if (settled && 'error' in settled) throw settled.error;
  return settled ? settled.value : Symbol('never settles');
}

/** Awaits or reads what a call returned, writes it to `outcome`, and keeps it for later steps. */
async function observeResult(result, step, results, snapshots, outcome) {
  if (typeof result?.then === 'function') result = await awaitResult(Promise.resolve(result), outcome);
  if (isAsyncIterator(result)) {
    outcome.lazy = 'async';
    result = await awaitResult(readAsync(result), outcome);
  }
  if (!step.receiver && step.kind !== 'value') library.attachDeclaredMembers(result, step.export ?? Object.values(step.names ?? {}).at(-1));
  const shape = library.nameShape(result);
  if (isIterator(result) && !library.findClassName(result)) {
    outcome.lazy ??= 'plain';
    return snapshots.drainIterator(result, (items) => (outcome.returned = items));
  }
  outcome.returned = snapshots.take(result);
  results.set(step.label, result);
  if (!shape) return;
  if (!labels.has(result)) labels.set(result, step.label);
  outcome.shape = shape;
  if (!described.has(shape)) outcome.members = library.describeMembers(result);
  described.add(shape);
}

/** Makes one call, and returns all that it gave and did. */
async function takeStep(step, maker, isLast) {
  let call, given;
  maker.results.delete(step.label);
  try {
    [call, given] = maker.prepareCall(step);
  } catch {
    return { skipped: true };
  }
  const takeAsText = (value) => (typeof value === 'object' ? stringify(new Snapshotter({ library, labels, unseen: new Map() }).take(value)) : '');
  const before = given.map(takeAsText);
  const outcome = {};
  const began = world.elapsed;
  recorded = {};
  unseen = new Map();
  Object.assign(world, { stopped: '', printed: '', readClock: false, uncaught: [], lastActive: began });
  const snapshots = makeSnapshotter(isLast);
  try {
    await observeResult(call(), step, maker.results, snapshots, outcome);
  } catch (error) {
    if (EXHAUSTED.test(error?.message)) outcome.ended = 'hang';
    else outcome.raised = describeError(error, snapshots);
  }
  await snapshots.fillInPromises(async (promise) => (await settle(promise)) && (world.lastActive = world.elapsed));
  await waitOneTurn();
  if (isLast) await firePendingTimers();
  if (world.uncaught.length && !outcome.raised) {
    outcome.raised = describeError(world.uncaught[0], makeSnapshotter());
    delete outcome.returned;
  }
  // Copied first, since looking at the state may call back or print.
  for (const [key, values] of Object.entries(recorded)) outcome[key] = [...values];
  if (world.printed) outcome.printed = world.printed;
  if (world.printed.length >= MAX_PRINTED) unseen.set('printed', null);
  if (world.lastActive > began) outcome.slept = (world.lastActive - began) / 1000;
  if (step.receiver) {
    const state = makeSnapshotter(isLast);
    outcome.state = state.take(maker.results.get(step.receiver), step.receiver);
    await state.fillInPromises(settle);
  }
  given.map(takeAsText).forEach((after, index) => {
    if (after !== before[index]) (outcome.arguments ??= {})[index] = makeSnapshotter().take(given[index]);
  });
  if (world.stopped) outcome.stopped = world.stopped;
  if (world.readClock) outcome.clock = true;
  if (isLast && world.drew) outcome.random = true;
  if (isLast && unseen.size) outcome.unseen = fingerprintUnseen(unseen, nameKnownValue);
  return outcome;
}

function* readRequests() {
  const buffer = Buffer.alloc(1 << 16);
  const decoder = new StringDecoder();
  let pending = '';
  for (let size; (size = readSync(channel, buffer)); ) {
    const lines = (pending + decoder.write(buffer.subarray(0, size))).split('\n');
    pending = lines.pop();
    yield* lines.map((line) => parse(line));
  }
}

function sendAnswer(value) {
  const bytes = Buffer.from(`${stringify(value)}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(channel, bytes, sent);
}

function findOwnPath(url, root) {
  const file = pathOf(url);
  return file.startsWith(`${root}/`) && !file.includes('/node_modules/', root.length) && file.slice(root.length + 1);
}

function takeCoverage(root) {
  const scripts = askInspector('Profiler.takePreciseCoverage').result;
  return Object.fromEntries(scripts.flatMap(({ url, functions }) => {
    const path = findOwnPath(url, root);
    if (!path) return [];
    const ranges = functions.map((one) => one.ranges.map((range) => [range.startOffset, range.endOffset, range.count]));
    return [[path, ranges]];
  }));
}

let load;
let events;
globalThis.emit = (value) => record('emitted', value);
for (const request of readRequests()) {
  if (request.load) {
    load = request.load;
    if (load.probes) {
      askInspector('Profiler.enable');
      askInspector('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
      events = watchEvents({ idOf: (_, url) => findOwnPath(url, load.root), planned: load.probes, maxThrows: MAX_THROWS });
    }
    library = await LoadedModules.load(load);
    sendAnswer({});
  } else if (request.describe) {
    sendAnswer({ exports: library.describeExports(), failures: library.failures });
  } else if (request.coverage) {
    sendAnswer({ blocks: takeCoverage(load.root), events: events.take() });
  } else {
    for (const steps of request.call) {
      const maker = new CallMaker(library, makeSpy);
      resetWorld(request.seed);
      labels = new Map();
      for (const step of steps) {
        events?.renew();
        sendAnswer(await takeStep(step, maker, step === steps.at(-1)));
      }
    }
  }
}
exit.call(process, 0);
