// Answers the requests of docs/workers.md, one JSON line at a time.
import { readSync, writeSync } from 'node:fs';
import { Session } from 'node:inspector';
import { StringDecoder } from 'node:string_decoder';
import { fileURLToPath } from 'node:url';
import { MOST_READ, Snapshots, isIterator, isPublic } from './snapshot.mjs';
import { Library } from './surface.mjs';

const channel = Number(process.argv.pop());
const { exit } = process;
const { parse, stringify } = JSON;
const { begin, drain, settle, turn, world } = await import('./world.mjs');

const MOST_RECORDED = 200;
// What V8 and Node say when code trips, as opposed to what a library says on purpose.
const INCIDENTAL = /is not (a function|iterable|defined|a constructor|an object|a valid|valid JSON|async iterable)|^Cannot (read|set|destructure|convert|use 'in'|mix|assign to|create property|define property|add property)|called on (null|incompatible|non-object)|^Invalid (array|string|typed array) length|^Invalid (count value|time value|regular expression|code point)|^Maximum call stack|^Reduce of empty|^Unexpected (token|end of JSON)|cannot be invoked without|^Right-hand side|in JSON at position/;
const BROWSER = /^(window|document|self|location|history|localStorage|sessionStorage|indexedDB|matchMedia|getComputedStyle|requestAnimationFrame|alert|confirm|prompt|screen|customElements|XMLHttpRequest|DOMParser|Image|Element|Node|HTML\w*Element|\w+Observer) is not defined|^(local|session)Storage\b/;
const EXHAUSTED = /^Array buffer allocation failed/;

let library;
let labels = new Map();
let recorded = {};
const described = new Set();
const compiled = new Map();
const look = (deep) => new Snapshots(library, labels, deep);

function record(key, value) {
  const values = (recorded[key] ??= []);
  if (library && values.length < MOST_RECORDED) values.push(look().of(value));
}

const spy = (callback) => function (...given) {
  record('callbacks', given);
  return callback.apply(this, given);
};

function evaluate(source, scope) {
  if (!compiled.has(source)) {
    if (compiled.size > 10_000) compiled.clear();
    compiled.set(source, new Function('scope', `with (scope) return (${source});`));
  }
  return compiled.get(source)(scope);
}

function describeError(error) {
  if (!(error instanceof Error)) return { type: typeof error, message: stringify(look().of(error)), incidental: false };
  const message = String(error.message);
  if (BROWSER.test(message)) world.stopped = 'needs a browser';
  const type = error.name === 'Error' ? library.nameOf(error) || 'Error' : String(error.name);
  const isPlain = ([key, value]) => isPublic(key) && !['message', 'name', 'stack'].includes(key) && Object(value) !== value;
  const fields = Object.fromEntries(Object.entries(error).filter(isPlain).map(([key, value]) => [key, look().of(value)]));
  return { type, message, fields, incidental: INCIDENTAL.test(message) || /^ERR_(INVALID_ARG|OUT_OF_RANGE)/.test(error.code) };
}

async function awaited(promise, outcome) {
  const settled = await settle(promise);
  outcome.awaited = true;
  if (settled && 'error' in settled) throw settled.error;
  return settled ? settled.value : Symbol('never settles');
}

async function readAsync(iterable) {
  const items = [];
  for await (const item of iterable) if (items.push(item) >= MOST_READ) break;
  return items.values();
}

async function run(step, scope, isLast, outcome) {
  let result = evaluate(step.code, scope);
  if (typeof result?.then === 'function') result = await awaited(Promise.resolve(result), outcome);
  if (typeof result?.next === 'function' && result[Symbol.asyncIterator]) {
    outcome.lazy = 'async';
    result = await awaited(readAsync(result), outcome);
  }
  if (!step.receiver) library.adopt(result, step.names[/[\w$]+(?=\()/.exec(step.code)]);
  const shape = library.shapeOf(result);
  if (isIterator(result) && !library.nameOf(result)) {
    outcome.lazy ??= 'plain';
    return look(isLast).read(result, (items) => (outcome.returned = items));
  }
  outcome.returned = look(isLast).of(result);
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
  const picture = (value) => (typeof value === 'object' ? stringify(look().of(value)) : '');
  const before = given.map(picture);
  const outcome = {};
  recorded = {};
  Object.assign(world, { stopped: '', printed: '', readClock: false, uncaught: [] });
  try {
    await run(step, scope, isLast, outcome);
  } catch (error) {
    if (EXHAUSTED.test(error?.message)) outcome.ended = 'hang';
    else outcome.raised = describeError(error);
  }
  await turn();
  if (isLast) await drain();
  if (world.uncaught.length && !outcome.raised) {
    outcome.raised = describeError(world.uncaught[0]);
    delete outcome.returned;
  }
  // Copied first, since looking at the state may call back or print.
  Object.assign(outcome, structuredClone(recorded));
  if (world.printed) outcome.printed = world.printed;
  if (step.receiver) outcome.state = look(isLast).of(scope[step.receiver], step.receiver);
  given.map(picture).forEach((after, index) => {
    if (after !== before[index]) (outcome.arguments ??= {})[index] = parse(after);
  });
  if (world.stopped) outcome.stopped = world.stopped;
  if (world.readClock) outcome.clock = true;
  if (isLast && world.drew) outcome.random = true;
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

function takeCoverage(session, root) {
  let scripts;
  session.post('Profiler.takePreciseCoverage', (_, { result }) => (scripts = result));
  return Object.fromEntries(scripts.flatMap(({ url, functions }) => {
    const file = url.startsWith('file:') ? fileURLToPath(url) : url;
    if (!file.startsWith(`${root}/`) || file.includes('/node_modules/', root.length)) return [];
    const ranges = functions.map((one) => one.ranges.map((range) => [range.startOffset, range.endOffset, range.count]));
    return [[file.slice(root.length + 1), ranges]];
  }));
}

const session = new Session();
let load;
globalThis.emit = (value) => record('emitted', value);
for (const request of requests()) {
  if (request.load) {
    load = request.load;
    if (load.measure) {
      session.connect();
      session.post('Profiler.enable');
      session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
    }
    library = await Library.load(load);
    answer({ failures: library.failures });
  } else if (request.describe) {
    answer({ exports: library.exports(), failures: library.failures });
  } else if (request.coverage) {
    answer({ blocks: takeCoverage(session, load.root) });
  } else {
    for (const steps of request.call) {
      const scope = { spy, __proto__: null };
      begin(request.seed);
      labels = new Map();
      for (const step of steps) answer(await takeStep(step, scope, step === steps.at(-1)));
    }
  }
}
exit.call(process, 0);
