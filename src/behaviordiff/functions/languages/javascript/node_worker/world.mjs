// Evens out the clock and random numbers, records what is printed, and notes what the guard stopped.
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import promisedTimers from 'node:timers/promises';
import timers from 'node:timers';
import { promisify } from 'node:util';
import { stopOutsideEffects } from './guard.mjs';

const START = Date.parse('2031-03-04T15:30:00Z');
const MAX_TIMERS = 200;
const PATIENCE_MS = 30;
export const MAX_PRINTED = 100_000;
const { setImmediate: nextTurn } = globalThis;
const realTime = performance.now.bind(performance);

/** `lastActive` is when the step last did what can be seen, so a timer that nothing waits for is no time slept. */
export const world = { elapsed: 0, lastActive: 0, readClock: false, drew: false, stopped: '', printed: '', uncaught: [] };
let state = 0;
let pending = new Map();
let lastId = 0;

export function resetWorld(seed) {
  Object.assign(world, { elapsed: 0, drew: false });
  state = Math.imul(seed, 0x9e3779b1);
  pending = new Map();
}

/** Resolves to `{ value }` or `{ error }`, or to nothing if the promise never settles. Timers fire at once. */
export async function settle(promise) {
  let result;
  promise.then((value) => (result = { value }), (error) => (result = { error }));
  let deadline = realTime() + PATIENCE_MS;
  for (let fired = 0; !result && fired < MAX_TIMERS; ) {
    await new Promise(nextTurn);
    if (result) break;
    if (fireNextTimer()) {
      fired += 1;
    } else if (process.getActiveResourcesInfo().some((name) => /Req|Job|Zlib/i.test(name))) {
      deadline = realTime() + PATIENCE_MS;
    } else if (realTime() > deadline) break;
  }
  return result;
}

export async function firePendingTimers() {
  for (let fired = 0; fired < MAX_TIMERS && fireNextTimer(); fired += 1) await new Promise(nextTurn);
}

export const hasTimers = () => pending.size > 0;
export const waitOneTurn = () => new Promise(nextTurn);

function fireNextTimer() {
  let next;
  for (const timer of pending.values()) if (!next || timer.due < next.due) next = timer;
  if (!next) return false;
  world.elapsed = Math.max(world.elapsed, next.due);
  if (next.every) next.due += next.every;
  else pending.delete(next.id);
  try {
    next.run();
  } catch (error) {
    world.uncaught.push(error);
  }
  return true;
}

class Timeout {
  #timer;
  constructor(timer) { this.#timer = timer; }
  ref() { return this; }
  unref() { return this; }
  hasRef() { return true; }
  refresh() {
    this.#timer.due = world.elapsed + this.#timer.delay;
    pending.set(this.#timer.id, this.#timer);
    return this;
  }
  [Symbol.toPrimitive]() { return this.#timer.id; }
}

const makeScheduler = (repeats) => (callback, wanted, ...rest) => {
  if (typeof callback !== 'function') throw new TypeError('The callback is not a function');
  const delay = wanted >= 1 && wanted < 2 ** 31 ? Math.trunc(wanted) : 1;
  const timer = { id: ++lastId, delay, every: repeats && delay, run: () => callback(...rest) };
  world.readClock = true;
  return new Timeout(timer).refresh();
};

function readClock() {
  world.readClock = true;
  return START + world.elapsed;
}

function replaceClock() {
  const RealDate = Date;
  RealDate.now = readClock;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    construct: (target, given, subclass) => Reflect.construct(target, given.length ? given : [readClock()], subclass),
    apply: () => String(new RealDate(readClock())),
  });
  performance.now = () => readClock() - START;
  process.uptime = () => performance.now() / 1000;
  process.hrtime = ([seconds, nanoseconds] = [0, 0]) => {
    const total = performance.now() * 1e6 - seconds * 1e9 - nanoseconds;
    return [Math.floor(total / 1e9), total % 1e9];
  };
  process.hrtime.bigint = () => BigInt(performance.now() * 1e6);
  const clear = (timer) => void pending.delete(Number(timer));
  const own = { setTimeout: makeScheduler(false), setInterval: makeScheduler(true), clearTimeout: clear, clearInterval: clear };
  promisedTimers.setTimeout = own.setTimeout[promisify.custom] = (delay, value) =>
    new Promise((done) => own.setTimeout(done, delay, value));
  for (const holder of [globalThis, timers]) Object.assign(holder, own);
  const { wait } = Atomics;
  // No other thread can end the wait, so this is a way to sleep.
  Atomics.wait = (array, index, expected, ms) => {
    const answer = wait(array, index, expected, Number.isFinite(ms) ? 0 : ms);
    if (answer === 'timed-out') world.lastActive = world.elapsed += Math.max(ms, 0);
    return answer;
  };
}

function drawRandom() {
  world.drew = true;
  state = (state + 0x9e3779b9) | 0;
  let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
}

function seedRandomSources() {
  const fill = (view) => {
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    for (let at = 0; at < bytes.length; at += 1) bytes[at] = drawRandom() * 256;
    return view;
  };
  const randomUUID = () => 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => Math.floor(drawRandom() * 16).toString(16));
  Math.random = drawRandom;
  Object.assign(crypto.webcrypto, { getRandomValues: fill, randomUUID });
  Object.assign(crypto, {
    randomUUID,
    randomFillSync: fill,
    randomBytes(size, done) {
      const bytes = fill(Buffer.alloc(size));
      return done ? process.nextTick(done, null, bytes) : bytes;
    },
  });
}

function interceptOutputAndEffects() {
  for (const stream of [process.stdout, process.stderr]) {
    stream.write = (chunk) => {
      if (world.printed.length < MAX_PRINTED) world.printed += chunk;
      world.lastActive = world.elapsed;
      return true;
    };
  }
  process.removeAllListeners('warning');
  process.emitWarning = (warning) => process.stderr.write(`${warning}\n`);
  stopOutsideEffects((effect) => (world.stopped = effect));
  process.exit = (status) => {
    throw Object.assign(new Error(`with status ${status ?? 0}`), { name: 'Exit' });
  };
  for (const event of ['uncaughtException', 'unhandledRejection']) process.on(event, (error) => world.uncaught.push(error));
}

replaceClock();
seedRandomSources();
interceptOutputAndEffects();
syncBuiltinESMExports();
