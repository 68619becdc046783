// Says how to see into the objects of JavaScript and of Node, which keep their content in no field.
import { createHash } from 'node:crypto';
import { types } from 'node:util';

const MAX_BYTES = 3000;
const realNow = Date.now;
const pick = (value, names) => Object.fromEntries(names.split(' ').map((name) => [name, value[name]]));

/** Whether a value is of one of these global classes. Names are compared first, since to touch a web class loads it, which is slow. */
function isInstanceOf(value, ...names) {
  for (let prototype = Object.getPrototypeOf(value); prototype; prototype = Object.getPrototypeOf(prototype)) {
    const name = (prototype.constructor?.name ?? '').replace(/^_/, '');
    if (names.includes(name) && globalThis[name]?.prototype === prototype) return true;
  }
  return false;
}

/** What can be read only once, or only later. A snapshot calls `read`, and awaits what that gives. */
export class DeferredRead {
  constructor(read) {
    this.read = read;
  }
}

/** Returns bytes as text if they are text, and else their hexadecimal digits or, for many, a checksum. */
export function spellBytes(data) {
  const bytes = ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength) : Buffer.from(data);
  if (bytes.length > MAX_BYTES) return `${bytes.length} bytes with the SHA-256 ${createHash('sha256').update(bytes).digest('hex')}`;
  return Buffer.from(bytes.toString()).equals(bytes) ? bytes.toString() : `0x${bytes.toString('hex')}`;
}

/** Returns the text that says all about a value such as a date or a URL, and undefined for any other. */
export function describeAsText(value) {
  if (types.isDate(value)) return `new Date(${JSON.stringify(value)})`;
  if (types.isBoxedPrimitive(value)) return String(value.valueOf());
  if (types.isRegExp(value) || isInstanceOf(value, 'URL', 'URLSearchParams')) return String(value);
  if (/^(Temporal\.|Intl\.Locale)/.test(value[Symbol.toStringTag])) return `${value[Symbol.toStringTag]} ${value.toString()}`;
  return undefined;
}

/** Returns the fields that hold all of a built-in object's content, or undefined for an object that is not known here. */
export function readContent(value) {
  if (types.isKeyObject(value)) return { type: value.type, '(key)': value.export({ format: 'jwk' }) };
  if (types.isDataView(value)) return { '(bytes)': spellBytes(value) };
  if (/^Intl\./.test(value[Symbol.toStringTag]) && value.resolvedOptions) return { '(options)': value.resolvedOptions() };
  if (isInstanceOf(value, 'Response')) return { ...pick(value, 'status statusText type url redirected headers'), ...readBody(value) };
  if (isInstanceOf(value, 'Request')) {
    return { ...pick(value, 'method url headers mode credentials cache redirect referrer referrerPolicy integrity keepalive signal'), ...readBody(value) };
  }
  if (isInstanceOf(value, 'Headers', 'FormData')) return { '(items)': [...value] };
  if (isInstanceOf(value, 'Blob')) return { ...pick(value, 'type size name'), ...readFileDate(value), '(content)': new DeferredRead(() => value.arrayBuffer().then(spellBytes)) };
  if (isInstanceOf(value, 'AbortSignal')) return pick(value, 'aborted reason');
  if (isInstanceOf(value, 'AbortController')) return pick(value, 'signal');
  if (isInstanceOf(value, 'Event')) return pick(value, 'type bubbles cancelable composed defaultPrevented detail data');
  if (isInstanceOf(value, 'TextEncoder', 'TextDecoder')) return pick(value, 'encoding fatal ignoreBOM');
  if (isInstanceOf(value, 'URLPattern')) return pick(value, 'protocol username password hostname port pathname search hash');
  if (isInstanceOf(value, 'WeakRef')) return { '(target)': value.deref() };
  return undefined;
}

function readBody(message) {
  if (!message.body || message.bodyUsed) return { '(body)': message.bodyUsed ? 'used' : null };
  return { '(body)': new DeferredRead(() => message.clone().arrayBuffer().then(spellBytes)) };
}

/** Returns a file's date as a field. One that was given none has that of the real clock, which reads "now". */
function readFileDate(file) {
  const isNow = [realNow(), Date.now()].some((now) => Math.abs(file.lastModified - now) < 3_600_000);
  return 'lastModified' in file ? { lastModified: isNow ? 'now' : file.lastModified } : {};
}
