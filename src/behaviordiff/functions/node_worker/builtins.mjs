// Says how to see into the objects of JavaScript and of Node, which keep their content in no field.
import { createHash } from 'node:crypto';
import { types } from 'node:util';

const MOST_BYTES = 3000;
const realNow = Date.now;
const pick = (value, names) => Object.fromEntries(names.split(' ').map((name) => [name, value[name]]));

/** Names come first, since to touch one of Node's web classes loads it, which takes long. */
function is(value, ...names) {
  for (let prototype = Object.getPrototypeOf(value); prototype; prototype = Object.getPrototypeOf(prototype)) {
    const name = (prototype.constructor?.name ?? '').replace(/^_/, '');
    if (names.includes(name) && globalThis[name]?.prototype === prototype) return true;
  }
  return false;
}

/** What can be read only once, or only later. A snapshot calls `read`, and awaits what that gives. */
export class Later {
  constructor(read) {
    this.read = read;
  }
}

/** Text where the bytes are text, and else their hexadecimal digits or, for many, a checksum. */
export function spellBytes(data) {
  const bytes = ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength) : Buffer.from(data);
  if (bytes.length > MOST_BYTES) return `${bytes.length} bytes with the SHA-256 ${createHash('sha256').update(bytes).digest('hex')}`;
  return Buffer.from(bytes.toString()).equals(bytes) ? bytes.toString() : `0x${bytes.toString('hex')}`;
}

/** For a value that one text says all about. */
export function textOf(value) {
  if (types.isDate(value)) return `new Date(${JSON.stringify(value)})`;
  if (types.isBoxedPrimitive(value)) return String(value.valueOf());
  if (types.isRegExp(value) || is(value, 'URL', 'URLSearchParams')) return String(value);
  if (/^(Temporal\.|Intl\.Locale)/.test(value[Symbol.toStringTag])) return `${value[Symbol.toStringTag]} ${value.toString()}`;
  return undefined;
}

/** The fields that hold all of a built-in object's content. Undefined for an object that is not known here. */
export function contentOf(value) {
  if (types.isKeyObject(value)) return { type: value.type, '(key)': value.export({ format: 'jwk' }) };
  if (types.isDataView(value)) return { '(bytes)': spellBytes(value) };
  if (/^Intl\./.test(value[Symbol.toStringTag]) && value.resolvedOptions) return { '(options)': value.resolvedOptions() };
  if (is(value, 'Response')) return { ...pick(value, 'status statusText type url redirected headers'), ...bodyOf(value) };
  if (is(value, 'Request')) {
    return { ...pick(value, 'method url headers mode credentials cache redirect referrer referrerPolicy integrity keepalive signal'), ...bodyOf(value) };
  }
  if (is(value, 'Headers', 'FormData')) return { '(items)': [...value] };
  if (is(value, 'Blob')) return { ...pick(value, 'type size name'), ...dateOf(value), '(content)': new Later(() => value.arrayBuffer().then(spellBytes)) };
  if (is(value, 'AbortSignal')) return pick(value, 'aborted reason');
  if (is(value, 'AbortController')) return pick(value, 'signal');
  if (is(value, 'Event')) return pick(value, 'type bubbles cancelable composed defaultPrevented detail data');
  if (is(value, 'TextEncoder', 'TextDecoder')) return pick(value, 'encoding fatal ignoreBOM');
  if (is(value, 'URLPattern')) return pick(value, 'protocol username password hostname port pathname search hash');
  if (is(value, 'WeakRef')) return { '(target)': value.deref() };
  return undefined;
}

function bodyOf(message) {
  if (!message.body || message.bodyUsed) return { '(body)': message.bodyUsed ? 'used' : null };
  return { '(body)': new Later(() => message.clone().arrayBuffer().then(spellBytes)) };
}

/** A file that was given no date has that of the real clock. */
function dateOf(file) {
  const isNow = [realNow(), Date.now()].some((now) => Math.abs(file.lastModified - now) < 3_600_000);
  return 'lastModified' in file ? { lastModified: isNow ? 'now' : file.lastModified } : {};
}
