// Turns a value into JSON that holds no identity and no private field, and notes what it could not see into.
import { Readable } from 'node:stream';
import { types } from 'node:util';
import { DeferredRead, readContent, spellBytes, describeAsText } from './builtins.mjs';
import { computeFingerprint, mayHavePrivateFields } from './fingerprint.mjs';

const MAX_PARTS = 3000;
const MAX_DEPTH = 32;
const MAX_ITEMS = 1000;
const MAX_COMPUTED_DEPTH = 2;
export const UNSETTLED = 'a promise that had no result yet';
// What V8 and Node say when code trips, as opposed to what a library says on purpose.
const INCIDENTAL = /is not (a function|iterable|defined|a constructor|an object|a valid|valid JSON|async iterable)|^Cannot (read|set|destructure|convert|use 'in'|mix|assign to|create property|define property|add property)|called on (null|incompatible|non-object)|^Invalid (array|string|typed array) length|^Invalid (count value|time value|regular expression|code point)|^Maximum call stack|^Reduce of empty|^Unexpected (token|end of JSON)|cannot be invoked without|^Right-hand side|in JSON at position/;
const text = (value) => ['text', value];
const isNative = (kind) => /\{\s*\[native code\]\s*\}$/.test(Function.prototype.toString.call(kind));
const isIndex = (key) => /^\d+$/.test(key);
const ownPrototypes = new WeakMap();

/** Lists the prototypes of a value that a library wrote, the nearest first. */
export function listOwnPrototypes(value) {
  const prototype = Object.getPrototypeOf(value);
  if (!prototype) return [];
  if (!ownPrototypes.has(prototype)) {
    const kind = Object.hasOwn(prototype, 'constructor') && prototype.constructor;
    const isBuiltIn = /Iterator|Generator/.test(tryToTake(() => String(prototype[Symbol.toStringTag])))
      || (typeof kind === 'function' && (isNative(kind) || globalThis[kind.name] === kind));
    ownPrototypes.set(prototype, isBuiltIn ? [] : [prototype, ...listOwnPrototypes(prototype)]);
  }
  return ownPrototypes.get(prototype);
}

export const isPublic = (name) => !/^[_#$]|_$/.test(name) && name !== 'constructor';
export const isIterator = (value) => typeof value?.next === 'function' && typeof value[Symbol.iterator] === 'function';
export const isAsyncIterator = (value) => typeof value?.next === 'function' && typeof value[Symbol.asyncIterator] === 'function';
export const isIncidental = (error) => INCIDENTAL.test(error.message) || /^ERR_(INVALID_ARG|OUT_OF_RANGE)/.test(error.code);
const isStream = (value) => value instanceof Readable || value[Symbol.toStringTag] === 'ReadableStream';

/** Reads one item more than a snapshot takes, so that the snapshot can tell that there are more. */
export async function readAsync(iterable) {
  const items = [];
  for await (const item of iterable) if (items.push(item) > MAX_ITEMS) break;
  return items.values();
}

/** Takes snapshots. Only a `deep` one runs the value's own code: its getters and its iteration. */
export class Snapshotter {
  #ancestors = [];
  #partsLeft = MAX_PARTS;
  /** How many getters or iterations led to the value at hand. Each may make new objects without end. */
  #computedDepth = 0;
  /** The places in the snapshots that wait for a promise. */
  #waiting = [];

  /** `unseen` gets what could not be seen into: for each description the values, or null if they cannot be summed up. */
  constructor({ library, labels, unseen }, deep) {
    Object.assign(this, { library, labels, unseen, deep });
  }

  /** Returns the snapshot of a value. An earlier result appears as its label, unless that is `label`. */
  take(value, label) {
    switch (typeof value) {
      case 'string': case 'boolean': return value;
      case 'number': return ['number', Object.is(value, -0) ? '-0' : String(value)];
      case 'bigint': return text(`${value}n`);
      case 'undefined': case 'symbol': return text(String(value));
    }
    if (value === null) return null;
    const known = this.labels.get(value);
    if (known && known !== label) return text(known);
    if (typeof value === 'function') {
      if (this.#ancestors.length) this.#markUnseen('a function', value);
      return text('<function>');
    }
    const at = this.#ancestors.indexOf(value);
    if (at >= 0) return text(`<cycle ${this.#ancestors.length - at} up>`);
    if (--this.#partsLeft < 0 || this.#ancestors.length > MAX_DEPTH) {
      this.unseen.set('parts', null);
      return text('…');
    }
    return this.#takeWithin(value, () => tryToTake(() => this.#takeObject(value)));
  }

  /** Takes the snapshot of an iterator's items. If it throws, `keep` still gets those that came before. */
  drainIterator(iterator, keep = (snapshot) => snapshot) {
    const items = [];
    const snapshot = () => keep(['list', 'iterator', this.#takeWithin(null, () => items.map((item) => this.take(item)))]);
    try {
      this.#readFirstItems(iterator, items);
    } catch (error) {
      if (items.length) snapshot();
      throw error;
    }
    return snapshot();
  }

  /** Takes snapshots of an error's public fields, and of the errors that it carries. */
  takeErrorFields(error) {
    const names = Object.keys(error).filter((key) => isPublic(key) && !['message', 'name', 'stack'].includes(key));
    if (error instanceof AggregateError) names.push('errors');
    return this.#takeWithin(error, () => Object.fromEntries([...names, 'cause'].map((key) => [key, tryToTake(() => this.take(error[key]))])));
  }

  /** Fills in what the promises in the snapshots give. `settle` waits for a promise, but not for ever. */
  async fillInPromises(settle) {
    while (this.#waiting.length) {
      const round = this.#waiting.splice(0);
      await settle(Promise.all(round.map(({ done }) => done)));
      for (const { place, around, computed, settled, isPromise } of round) {
        [this.#ancestors, this.#computedDepth] = [around, computed];
        if (!settled) this.unseen.set(UNSETTLED, null);
        else if ('error' in settled) place.splice(0, 2, 'instance', 'Promise', { '(error)': this.take(settled.error) });
        else if (isPromise) place.splice(0, 2, 'instance', 'Promise', { '(value)': this.take(settled.value) });
        else place.splice(0, 2, ...(typeof settled.value === 'string' ? text(JSON.stringify(settled.value)) : this.drainIterator(settled.value)));
      }
    }
    [this.#ancestors, this.#computedDepth] = [[], 0];
  }

  #takeObject(value) {
    if (types.isPromise(value)) return this.#takeLater(value, () => value, true);
    if (value instanceof DeferredRead) return this.#takeLater(undefined, value.read);
    if (isStream(value) || (isAsyncIterator(value) && !this.library.findClassName(value))) return this.#takeLater(value, () => readAsync(value));
    if (value instanceof Error || types.isNativeError(value)) {
      // What V8 says when code trips names its variables, which a refactoring may change.
      const message = isIncidental(value) ? {} : { message: String(value.message) };
      return ['instance', String(value.name), { ...message, ...this.takeErrorFields(value) }];
    }
    const isOwn = listOwnPrototypes(value).length > 0;
    const [said, content] = [describeAsText(value), readContent(value)];
    if (said !== undefined) return isOwn ? ['instance', this.library.findClassName(value), { ...this.#takeFields(value), '(value)': said }] : text(said);
    if (content) {
      const fields = Object.fromEntries(Object.entries(content).map(([key, one]) => [key, this.take(one)]));
      return ['instance', isOwn ? this.library.findClassName(value) : value.constructor.name.replace(/^_/, ''), { ...this.#takeFields(value), ...fields }];
    }
    if (types.isAnyArrayBuffer(value) || types.isTypedArray(value)) return this.#takeBytes(value);
    if (isOwn) {
      if (this.#ancestors.length > 1 && this.#hasHiddenState(value)) this.#markUnseen('the private state of an object', value);
      return ['instance', this.library.findClassName(value), this.#takeFields(value)];
    }
    if (isIterator(value)) return this.deep ? this.drainIterator(value) : this.#markInUse(value);
    if (Array.isArray(value) && value.length < MAX_PARTS && Object.keys(value).some((key) => isPublic(key) && !isIndex(key))) {
      return ['instance', 'Array', this.#takeFields(value)];
    }
    if (Array.isArray(value) || types.isMap(value) || types.isSet(value)) return this.#takeCollection(value, value.constructor.name);
    const prototype = Object.getPrototypeOf(value);
    if (prototype && Object.getPrototypeOf(prototype)) {
      const name = String(value[Symbol.toStringTag] ?? value.constructor?.name);
      this.unseen.set(`the inside of a ${name}`, null);
      return ['instance', name, this.#takeFields(value)];
    }
    return this.#takeRecord(value);
  }

  #takeRecord(value) {
    const keys = Object.keys(value);
    const symbols = Object.getOwnPropertySymbols(value);
    // An object with methods stands for an instance, whose underscored fields are its own business.
    if ([...keys, ...symbols].some((key) => typeof Object.getOwnPropertyDescriptor(value, key).value === 'function')) {
      if (this.#ancestors.length > 1) this.#markUnseen('a function', value);
      return ['instance', 'Object', this.#takeFields(value)];
    }
    const pairs = [...keys, ...symbols].slice(0, MAX_PARTS).map((key) => [this.take(key), tryToTake(() => this.take(value[key]))]);
    return ['map', 'Object', keys.length > MAX_PARTS ? [...pairs, [this.#markCut(keys.length), null]] : pairs];
  }

  #takeBytes(value) {
    const [items, name] = types.isTypedArray(value) ? [value, value.constructor.name] : [new Uint8Array(value), 'ArrayBuffer'];
    return items.length > MAX_PARTS ? text(`${name}(${spellBytes(value)})`) : ['list', name, Array.from(items, (item) => this.take(item))];
  }

  #takeCollection(value, name) {
    const items = [];
    for (const item of value) if (items.push(item) >= MAX_PARTS) break;
    this.#partsLeft -= items.length / 10;
    const size = value.length ?? value.size;
    const rest = size > MAX_PARTS ? [this.#markCut(size)] : [];
    if (types.isMap(value)) return ['map', name, [...items.map(([key, item]) => [this.take(key), this.take(item)]), ...rest.map((one) => [one, null])]];
    return [types.isSet(value) ? 'set' : 'list', name, [...items.map((item) => this.take(item)), ...rest]];
  }

  #takeFields(value) {
    const deep = this.deep && this.#computedDepth < MAX_COMPUTED_DEPTH;
    const declared = this.library.findDeclaredNames(value);
    const fields = {};
    for (const holder of [value, ...(deep ? listOwnPrototypes(value) : [])]) {
      for (const name of holder === value ? Object.keys(holder) : Object.getOwnPropertyNames(holder)) {
        const { get, value: held } = Object.getOwnPropertyDescriptor(holder, name);
        const isData = get ? deep : holder === value && typeof held !== 'function';
        if (!isData || !isPublic(name) || (Array.isArray(value) && isIndex(name)) || (declared && !declared.has(name))) continue;
        fields[name] ??= get ? this.#takeComputed(() => this.take(value[name])) : tryToTake(() => this.take(held));
      }
    }
    if (Array.isArray(value) || types.isMap(value) || types.isSet(value)) {
      if (deep || Array.isArray(value)) fields['(items)'] = tryToTake(() => this.#takeCollection(value, ''));
    } else if (deep && typeof value[Symbol.iterator] === 'function') {
      fields['(items)'] = this.#takeComputed(() => this.#takeCollection(this.#readFirstItems(value), ''));
    }
    if (deep && listOwnPrototypes(value).some((one) => Object.hasOwn(one, 'toString'))) fields['(text)'] = tryToTake(() => String(value));
    return fields;
  }

  /** Whether it has private fields, or methods of its own that may have captured some. */
  #hasHiddenState(value) {
    const declared = this.library.findDeclaredNames(value);
    const isHidden = (key) => typeof key === 'symbol' || !isPublic(key) || (declared && !declared.has(key) && !isIndex(key))
      || typeof Object.getOwnPropertyDescriptor(value, key).value === 'function';
    return Reflect.ownKeys(value).some(isHidden) || mayHavePrivateFields(value);
  }

  #readFirstItems(iterable, items = []) {
    for (const item of iterable) {
      if (items.length === MAX_ITEMS) {
        this.unseen.set('items', null);
        break;
      }
      items.push(item);
    }
    return items;
  }

  /** Returns a placeholder, which `fillInPromises` overwrites with what `read` gives. */
  #takeLater(value, read, isPromise = false) {
    if (!this.deep) return this.#markInUse(value);
    const waiting = { place: text('<never settles>'), around: [...this.#ancestors], computed: this.#computedDepth, isPromise };
    waiting.done = read().then((given) => (waiting.settled = { value: given }), (error) => (waiting.settled = { error }));
    this.#waiting.push(waiting);
    return waiting.place;
  }

  /** Stands in for a value that must not be read yet, since another step follows or a callback gets it. */
  #markInUse(value) {
    this.unseen.set('an iterator, a promise or a body that is in use', null);
    return text(types.isPromise(value) ? '<promise>' : '<iterator>');
  }

  #markCut(size) {
    this.unseen.set('parts', null);
    return text(`… ${size - MAX_PARTS} more`);
  }

  #markUnseen(what, value) {
    if (!this.unseen.has(what)) this.unseen.set(what, []);
    this.unseen.get(what)?.push(value);
  }

  #takeWithin(value, look) {
    this.#ancestors.push(value);
    try {
      return look();
    } finally {
      this.#ancestors.pop();
    }
  }

  #takeComputed(look) {
    this.#computedDepth += 1;
    const seen = tryToTake(look);
    this.#computedDepth -= 1;
    return seen;
  }
}

/** Turns what snapshots put in `unseen` into checksums, as docs/workers.md describes it. */
export function fingerprintUnseen(unseen, nameOf) {
  return Object.fromEntries([...unseen].map(([what, values]) => [what, values ? computeFingerprint(values, nameOf) : '']));
}

function tryToTake(look) {
  try {
    return look();
  } catch (error) {
    return text(`<throws ${error?.name}>`);
  }
}
