// Sums up all that a value holds, with its private fields and the variables that its functions captured.
// Equal sums show that two values are the same. Unequal ones show nothing, since a refactoring may change what is private.
import { createHash } from 'node:crypto';
import { Session } from 'node:inspector';
import { types } from 'node:util';

const MAX_PARTS = 3000;
const MAX_INSPECTIONS = 200;
const SLOT = '__behaviordiff_inspected__';
const INTERNALS = /^\[\[(TargetFunction|BoundThis|BoundArgs|PrimitiveValue|PromiseState|PromiseResult|WeakRefTarget)\]\]$/;
const readSource = (value) => Function.prototype.toString.call(value);

const session = new Session();
session.connect();
Object.defineProperty(globalThis, SLOT, { writable: true });

/** Sends a request to this thread's inspector, which answers at once. */
export function askInspector(method, parameters) {
  let answer;
  session.post(method, parameters, (_, result) => (answer = result));
  return answer;
}

/** Returns a checksum of all that the values hold, or '' if a part cannot be read. `nameOf` may give a name that stands for a value, which is then not read. */
export function computeFingerprint(values, nameOf) {
  const hash = createHash('sha256');
  const queue = [...values];
  const places = new Map();
  let inspections = 0;
  try {
    for (const one of queue) {
      const name = Object(one) === one ? places.get(one) ?? nameOf(one) : `${typeof one} ${String(one)}`;
      if (name) {
        hash.update(`${name},`);
        continue;
      }
      places.set(one, `^${places.size}`);
      const parts = listPlainParts(one);
      if (!parts || (needsInspection(one) && ++inspections > MAX_INSPECTIONS)) return '';
      if (needsInspection(one)) parts.push(...listHiddenParts(one));
      hash.update(`${parts.length},`);
      if (queue.push(...parts) > MAX_PARTS) return '';
    }
  } catch {
    return '';
  } finally {
    if (inspections) askInspector('Runtime.releaseObjectGroup', { objectGroup: SLOT });
  }
  return hash.digest('hex').slice(0, 16);
}

export const mayHavePrivateFields = (value) => {
  for (let kind = value.constructor; typeof kind === 'function' && kind !== Object; kind = Object.getPrototypeOf(kind)) {
    if (/\.#\w/.test(readSource(kind))) return true;
  }
  return false;
};

const needsInspection = (value) => typeof value === 'function' || types.isPromise(value) || mayHavePrivateFields(value);

/** Lists what a value holds in the open. The names of an instance's fields are left out, so that to rename a private one changes nothing. */
function listPlainParts(value) {
  if (typeof value === 'function') return [readSource(value)];
  if (types.isWeakMap(value) || types.isWeakSet(value) || types.isGeneratorObject(value) || /Iterator/.test(value[Symbol.toStringTag])) return undefined;
  if (types.isDate(value) || types.isRegExp(value) || value instanceof URL) return [JSON.stringify(value), String(value)];
  if (types.isAnyArrayBuffer(value)) return [Buffer.from(value).toString('base64')];
  if (ArrayBuffer.isView(value)) return [Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64')];
  if (types.isMap(value) || types.isSet(value)) return [...value];
  // Node's async hooks number each promise.
  if (types.isPromise(value)) return [];
  const isRecord = [null, Object.prototype].includes(Object.getPrototypeOf(value));
  return Reflect.ownKeys(value).filter((key) => key !== 'stack' || isRecord).flatMap((key) => {
    const { get, value: held } = Object.getOwnPropertyDescriptor(value, key);
    return isRecord ? [key, get ?? held] : [get ?? held];
  });
}

/** Lists a value's private fields, internal slots and captured variables, through the inspector. */
function listHiddenParts(value) {
  globalThis[SLOT] = value;
  const { internalProperties = [], privateProperties = [] } = inspectProperties(askInspector('Runtime.evaluate', { expression: SLOT, objectGroup: SLOT }).result);
  const held = [...privateProperties, ...internalProperties.filter(({ name }) => INTERNALS.test(name))];
  const scopes = internalProperties.find(({ name }) => name === '[[Scopes]]');
  const mentioned = new Set(scopes && readSource(value).match(/[\w$]+/g));
  for (const { value: scope } of scopes ? inspectProperties(scopes.value).result : []) {
    // An inner variable hides an outer one of the same name.
    if (scope.objectId && scope.description !== 'Global') held.push(...inspectProperties(scope).result.filter(({ name }) => mentioned.delete(name)));
  }
  return held.filter((one) => one.value).map(({ value: remote }) => {
    if (!remote.objectId) return `${remote.type} ${remote.description ?? remote.value}`;
    askInspector('Runtime.callFunctionOn', { objectId: remote.objectId, functionDeclaration: `function () { 'use strict'; ${SLOT} = this; }` });
    return globalThis[SLOT];
  });
}

const inspectProperties = ({ objectId }) => askInspector('Runtime.getProperties', { objectId, ownProperties: true });
