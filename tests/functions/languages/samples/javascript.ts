// The exports that the conformance suite calls. Each language has the same ones.
import { writeFileSync } from 'node:fs';

export const echo = (value) => value;
export const add = (a: number, b: number = 1) => a + b;
export function refuse() { throw new Error('no'); }
export function append(items) { items.push(1); }
export function visit(callback) {
  console.log('visiting');
  emit('begun');
  return callback(7);
}
export const now = () => Date.now();
export const draw = () => Math.random();
export const many = () => Array.from({ length: 4000 }, (_, index) => index);
export function save() { writeFileSync('saved.txt', ''); }
export function spin() { for (;;); }

export class Tally {
  count = 0;
  _private = 0;
  bump(by) { return (this.count += by); }
}
