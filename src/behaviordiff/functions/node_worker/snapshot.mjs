// Turns a value into JSON that holds no identity and no private field, and notes what it could not see into.
import { Readable } from 'node:stream';
import { types } from 'node:util';
import { Later, contentOf, spellBytes, textOf } from './builtins.mjs';
import { fingerprint, mayHavePrivateFields } from './fingerprint.mjs';

const MOST_NODES = 3000;
const MOST_DEPTH = 32;
const MOST_READ = 1000;
const TOO_LARGE = `a value with over 3,000 parts or ${MOST_DEPTH} levels`;
const TOO_LONG = 'an iterator with over 1,000 items';
export const UNSETTLED = 'a promise that had no result yet';
// What V8 and Node say when code trips, as opposed to what a library says on purpose.
const INCIDENTAL = /is not (a function|iterable|defined|a constructor|an object|a valid|valid JSON|async iterable)|^Cannot (read|set|destructure|convert|use 'in'|mix|assign to|create property|define property|add property)|called on (null|incompatible|non-object)|^Invalid (array|string|typed array) length|^Invalid (count value|time value|regular expression|code point)|^Maximum call stack|^Reduce of empty|^Unexpected (token|end of JSON)|cannot be invoked without|^Right-hand side|in JSON at position/;
const text = (value) => ['text', value];
const isNative = (kind) => /\{\s*\[native code\]\s*\}$/.test(Function.prototype.toString.call(kind));
const isIndex = (key) => /^\d+$/.test(key);
const ownPrototypes = new WeakMap();

/** The prototypes of a value that a library wrote, the nearest first. */
export function prototypesOf(value) {
  const prototype = Object.getPrototypeOf(value);
  if (!prototype) return [];
  if (!ownPrototypes.has(prototype)) {
    const kind = Object.hasOwn(prototype, 'constructor') && prototype.constructor;
    const isBuiltIn = /Iterator|Generator/.test(attempt(() => String(prototype[Symbol.toStringTag])))
      || (typeof kind === 'function' && (isNative(kind) || globalThis[kind.name] === kind));
    ownPrototypes.set(prototype, isBuiltIn ? [] : [prototype, ...prototypesOf(prototype)]);
  }
  return ownPrototypes.get(prototype);
}

export const isPublic = (name) => !/^[_#$]|_$/.test(name) && name !== 'constructor';
export const isIterator = (value) => typeof value?.next === 'function' && typeof value[Symbol.iterator] === 'function';
export const isAsyncIterator = (value) => typeof value?.next === 'function' && typeof value[Symbol.asyncIterator] === 'function';
export const isIncidental = (error) => INCIDENTAL.test(error.message) || /^ERR_(INVALID_ARG|OUT_OF_RANGE)/.test(error.code);
const isStream = (value) => value instanceof Readable || value[Symbol.toStringTag] === 'ReadableStream';

/** One item more than a snapshot takes, so that it can tell that there are more. */
export async function readAsync(iterable) {
  const items = [];
  for await (const item of iterable) if (items.push(item) > MOST_READ) break;
  return items.values();
}

/** The snapshots of one step. Only a `deep` one runs the value's own code: its getters and its iteration. */
export class Snapshots {
  #around = [];
  #room = MOST_NODES;
  /** How many getters or iterations led to the value at hand. Each may make new objects without end. */
  #computed = 0;
  /** The places in the snapshots that wait for a promise. */
  #waiting = [];

  /** `unseen` gets what could not be seen into: for each description the values, or null if they cannot be summed up. */
  constructor({ library, labels, unseen }, deep) {
    Object.assign(this, { library, labels, unseen, deep });
  }

  /** An earlier result appears as its label, unless that is `label`. */
  of(value, label) {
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
      if (this.#around.length) this.#hide('a function', value);
      return text('<function>');
    }
    const at = this.#around.indexOf(value);
    if (at >= 0) return text(`<cycle ${this.#around.length - at} up>`);
    if (--this.#room < 0 || this.#around.length > MOST_DEPTH) {
      this.unseen.set(TOO_LARGE, null);
      return text('…');
    }
    return this.#within(value, () => attempt(() => this.#container(value)));
  }

  /** Throws what the iterator throws. `keep` gets the snapshot even then, unless it is empty. */
  read(iterator, keep = (snapshot) => snapshot) {
    const items = [];
    const snapshot = () => keep(['list', 'iterator', this.#within(null, () => items.map((item) => this.of(item)))]);
    try {
      this.#first(iterator, items);
    } catch (error) {
      if (items.length) snapshot();
      throw error;
    }
    return snapshot();
  }

  /** An error's public fields, and the errors that it carries. */
  fieldsOfError(error) {
    const names = Object.keys(error).filter((key) => isPublic(key) && !['message', 'name', 'stack'].includes(key));
    if (error instanceof AggregateError) names.push('errors');
    return this.#within(error, () => Object.fromEntries([...names, 'cause'].map((key) => [key, attempt(() => this.of(error[key]))])));
  }

  /** Fills in what the promises in the snapshots give. `settle` waits for a promise, but not for ever. */
  async finish(settle) {
    while (this.#waiting.length) {
      const round = this.#waiting.splice(0);
      await settle(Promise.all(round.map(({ done }) => done)));
      for (const { place, around, computed, settled, isPromise } of round) {
        [this.#around, this.#computed] = [around, computed];
        if (!settled) this.unseen.set(UNSETTLED, null);
        else if ('error' in settled) place.splice(0, 2, 'instance', 'Promise', { '(error)': this.of(settled.error) });
        else if (isPromise) place.splice(0, 2, 'instance', 'Promise', { '(value)': this.of(settled.value) });
        else place.splice(0, 2, ...(typeof settled.value === 'string' ? text(JSON.stringify(settled.value)) : this.read(settled.value)));
      }
    }
    [this.#around, this.#computed] = [[], 0];
  }

  #container(value) {
    if (types.isPromise(value)) return this.#later(value, () => value, true);
    if (value instanceof Later) return this.#later(undefined, value.read);
    if (isStream(value) || (isAsyncIterator(value) && !this.library.nameOf(value))) return this.#later(value, () => readAsync(value));
    if (value instanceof Error || types.isNativeError(value)) {
      // What V8 says when code trips names its variables, which a refactoring may change.
      const message = isIncidental(value) ? {} : { message: String(value.message) };
      return ['instance', String(value.name), { ...message, ...this.fieldsOfError(value) }];
    }
    const isOwn = prototypesOf(value).length > 0;
    const [said, content] = [textOf(value), contentOf(value)];
    if (said !== undefined) return isOwn ? ['instance', this.library.nameOf(value), { ...this.#fields(value), '(value)': said }] : text(said);
    if (content) {
      const fields = Object.fromEntries(Object.entries(content).map(([key, one]) => [key, this.of(one)]));
      return ['instance', isOwn ? this.library.nameOf(value) : value.constructor.name.replace(/^_/, ''), { ...this.#fields(value), ...fields }];
    }
    if (types.isAnyArrayBuffer(value) || types.isTypedArray(value)) return this.#bytes(value);
    if (isOwn) {
      if (this.#around.length > 1 && this.#keepsStateToItself(value)) this.#hide('the private state of an object', value);
      return ['instance', this.library.nameOf(value), this.#fields(value)];
    }
    if (isIterator(value)) return this.deep ? this.read(value) : this.#inUse(value);
    if (Array.isArray(value) && value.length < MOST_NODES && Object.keys(value).some((key) => isPublic(key) && !isIndex(key))) {
      return ['instance', 'Array', this.#fields(value)];
    }
    if (Array.isArray(value) || types.isMap(value) || types.isSet(value)) return this.#collection(value, value.constructor.name);
    const prototype = Object.getPrototypeOf(value);
    if (prototype && Object.getPrototypeOf(prototype)) {
      const name = String(value[Symbol.toStringTag] ?? value.constructor?.name);
      this.unseen.set(`the inside of a ${name}`, null);
      return ['instance', name, this.#fields(value)];
    }
    return this.#record(value);
  }

  #record(value) {
    const keys = Object.keys(value);
    const symbols = Object.getOwnPropertySymbols(value);
    // An object with methods stands for an instance, whose underscored fields are its own business.
    if ([...keys, ...symbols].some((key) => typeof Object.getOwnPropertyDescriptor(value, key).value === 'function')) {
      if (this.#around.length > 1) this.#hide('a function', value);
      return ['instance', 'Object', this.#fields(value)];
    }
    const pairs = [...keys, ...symbols].slice(0, MOST_NODES).map((key) => [this.of(key), attempt(() => this.of(value[key]))]);
    return ['map', 'Object', keys.length > MOST_NODES ? [...pairs, [this.#cut(keys.length), null]] : pairs];
  }

  #bytes(value) {
    const [items, name] = types.isTypedArray(value) ? [value, value.constructor.name] : [new Uint8Array(value), 'ArrayBuffer'];
    return items.length > MOST_NODES ? text(`${name}(${spellBytes(value)})`) : ['list', name, Array.from(items, (item) => this.of(item))];
  }

  #collection(value, name) {
    const items = [];
    for (const item of value) if (items.push(item) >= MOST_NODES) break;
    this.#room -= items.length / 10;
    const size = value.length ?? value.size;
    const rest = size > MOST_NODES ? [this.#cut(size)] : [];
    if (types.isMap(value)) return ['map', name, [...items.map(([key, item]) => [this.of(key), this.of(item)]), ...rest.map((one) => [one, null])]];
    return [types.isSet(value) ? 'set' : 'list', name, [...items.map((item) => this.of(item)), ...rest]];
  }

  #fields(value) {
    const deep = this.deep && this.#computed < 2;
    const declared = this.library.declaredFor(value);
    const fields = {};
    for (const holder of [value, ...(deep ? prototypesOf(value) : [])]) {
      for (const name of holder === value ? Object.keys(holder) : Object.getOwnPropertyNames(holder)) {
        const { get, value: held } = Object.getOwnPropertyDescriptor(holder, name);
        const isData = get ? deep : holder === value && typeof held !== 'function';
        if (!isData || !isPublic(name) || (Array.isArray(value) && isIndex(name)) || (declared && !declared.has(name))) continue;
        fields[name] ??= get ? this.#compute(() => this.of(value[name])) : attempt(() => this.of(held));
      }
    }
    if (Array.isArray(value) || types.isMap(value) || types.isSet(value)) {
      if (deep || Array.isArray(value)) fields['(items)'] = attempt(() => this.#collection(value, ''));
    } else if (deep && typeof value[Symbol.iterator] === 'function') {
      fields['(items)'] = this.#compute(() => this.#collection(this.#first(value), ''));
    }
    if (deep && prototypesOf(value).some((one) => Object.hasOwn(one, 'toString'))) fields['(text)'] = attempt(() => String(value));
    return fields;
  }

  /** Whether it has private fields, or methods of its own that may have captured some. */
  #keepsStateToItself(value) {
    const declared = this.library.declaredFor(value);
    const isHidden = (key) => typeof key === 'symbol' || !isPublic(key) || (declared && !declared.has(key) && !isIndex(key))
      || typeof Object.getOwnPropertyDescriptor(value, key).value === 'function';
    return Reflect.ownKeys(value).some(isHidden) || mayHavePrivateFields(value);
  }

  #first(iterable, items = []) {
    for (const item of iterable) {
      if (items.length === MOST_READ) {
        this.unseen.set(TOO_LONG, null);
        break;
      }
      items.push(item);
    }
    return items;
  }

  #later(value, read, isPromise = false) {
    if (!this.deep) return this.#inUse(value);
    const waiting = { place: text('<never settles>'), around: [...this.#around], computed: this.#computed, isPromise };
    waiting.done = read().then((given) => (waiting.settled = { value: given }), (error) => (waiting.settled = { error }));
    this.#waiting.push(waiting);
    return waiting.place;
  }

  /** It may still be in use, since another step follows or a callback gets it. */
  #inUse(value) {
    this.unseen.set('an iterator, a promise or a body that is in use', null);
    return text(types.isPromise(value) ? '<promise>' : '<iterator>');
  }

  #cut(size) {
    this.unseen.set(TOO_LARGE, null);
    return text(`… ${size - MOST_NODES} more`);
  }

  #hide(what, value) {
    if (!this.unseen.has(what)) this.unseen.set(what, []);
    this.unseen.get(what)?.push(value);
  }

  #within(value, look) {
    this.#around.push(value);
    try {
      return look();
    } finally {
      this.#around.pop();
    }
  }

  #compute(look) {
    this.#computed += 1;
    const seen = attempt(look);
    this.#computed -= 1;
    return seen;
  }
}

/** What snapshots put in `unseen`, as docs/workers.md describes it. */
export function sumUp(unseen, nameOf) {
  return Object.fromEntries([...unseen].map(([what, values]) => [what, values ? fingerprint(values, nameOf) : '']));
}

function attempt(look) {
  try {
    return look();
  } catch (error) {
    return text(`<throws ${error?.name}>`);
  }
}
