// Turns a value into JSON that holds no identity and no private field.
import { types } from 'node:util';

const MOST_NODES = 3000;
const MOST_DEPTH = 12;
export const MOST_READ = 40;
const text = (value) => ['text', value];
const byJson = (items) => items.map((item) => [JSON.stringify(item), item]).sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0)).map(([, item]) => item);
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

export function take(iterable, most, items = []) {
  for (const item of iterable) if (items.push(item) >= most) break;
  return items;
}

/** The snapshots of one step. Only a `deep` one runs the value's own code: its getters and its iteration. */
export class Snapshots {
  #around = [];
  #room = MOST_NODES;

  constructor(library, labels, deep) {
    Object.assign(this, { library, labels, deep });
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
    if (typeof value === 'function') return text('<function>');
    const at = this.#around.indexOf(value);
    if (at >= 0) return text(`<cycle ${this.#around.length - at} up>`);
    if (--this.#room < 0 || this.#around.length > MOST_DEPTH) return text('…');
    this.#around.push(value);
    try {
      return attempt(() => this.#container(value));
    } finally {
      this.#around.pop();
    }
  }

  /** Throws what the iterator throws. `keep` gets the snapshot even then, unless it is empty. */
  read(iterator, keep = (snapshot) => snapshot) {
    const items = [];
    const snapshot = () => keep(['list', 'iterator', items.map((item) => this.of(item))]);
    try {
      take(iterator, MOST_READ, items);
    } catch (error) {
      if (items.length) snapshot();
      throw error;
    }
    return snapshot();
  }

  #container(value) {
    if (types.isDate(value)) return text(`new Date(${JSON.stringify(value)})`);
    if (types.isRegExp(value) || types.isBoxedPrimitive(value) || value instanceof URL || value instanceof URLSearchParams) {
      return text(String(value));
    }
    if (types.isPromise(value)) return text('<promise>');
    if (types.isAnyArrayBuffer(value)) return this.#collection(new Uint8Array(value), 'ArrayBuffer');
    if (value instanceof Error) return ['instance', value.name, { ...this.#fields(value), message: String(value.message) }];
    if (prototypesOf(value).length) return ['instance', this.library.nameOf(value), this.#fields(value)];
    if (isIterator(value)) return this.deep ? this.read(value) : text('<iterator>');
    if (Array.isArray(value) && value.length < MOST_NODES && Object.keys(value).some((key) => isPublic(key) && !isIndex(key))) {
      return ['instance', 'Array', this.#fields(value)];
    }
    if (Array.isArray(value) || types.isTypedArray(value) || types.isMap(value) || types.isSet(value)) {
      return this.#collection(value, value.constructor.name);
    }
    const keys = Object.keys(value).sort().slice(0, MOST_NODES);
    // An object with methods stands for an instance, whose underscored fields are its own business.
    if (keys.some((key) => typeof Object.getOwnPropertyDescriptor(value, key).value === 'function')) {
      return ['instance', 'Object', this.#fields(value)];
    }
    return ['map', 'Object', keys.map((key) => [key, attempt(() => this.of(value[key]))])];
  }

  #collection(value, name, most = MOST_NODES) {
    const items = take(value, most);
    this.#room -= items.length / 10;
    if (types.isMap(value)) return ['map', name, byJson(items.map(([key, item]) => [this.of(key), this.of(item)]))];
    const seen = items.map((item) => this.of(item));
    return types.isSet(value) ? ['set', name, byJson(seen)] : ['list', name, seen];
  }

  #fields(value) {
    const deep = this.deep && this.#around.length <= 2;
    const declared = this.library.declaredFor(value);
    const fields = {};
    for (const holder of [value, ...(deep ? prototypesOf(value) : [])]) {
      for (const name of holder === value ? Object.keys(holder) : Object.getOwnPropertyNames(holder)) {
        const { get, value: held } = Object.getOwnPropertyDescriptor(holder, name);
        const isData = get ? deep : holder === value && typeof held !== 'function';
        if (isData && isPublic(name) && !(Array.isArray(value) && isIndex(name)) && (!declared || declared.has(name))) fields[name] ??= attempt(() => this.of(value[name]));
      }
    }
    if (Array.isArray(value) || (deep && typeof value[Symbol.iterator] === 'function')) {
      fields['(items)'] = attempt(() => this.#collection(value, '', MOST_READ));
    }
    if (deep && prototypesOf(value).some((one) => Object.hasOwn(one, 'toString'))) fields['(text)'] = attempt(() => String(value));
    return fields;
  }
}

function attempt(look) {
  try {
    return look();
  } catch (error) {
    return text(`<throws ${error?.name}>`);
  }
}
