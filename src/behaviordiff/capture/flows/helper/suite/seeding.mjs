// Seeds the random numbers of the specs, so that a test types the same made-up data on both sides.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";

let seed = null;
let count = 0;

export function reseed(text) {
  [seed, count] = [text, 0];
}

/** Replaces Node's random functions with seeded ones. Calls from Playwright and from Node itself stay random. */
export function seedRandomness(packages) {
  const bytes = (length) => crypto.createHash("shake256", { outputLength: length }).update(`${seed} ${count++}`).digest();
  const fill = (view) => (new Uint8Array(view.buffer ?? view, view.byteOffset, view.byteLength).set(bytes(view.byteLength)), view);
  const uuid = () => bytes(16).toString("hex").replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-");
  const replace = (owner, name, seeded) => {
    const original = owner[name];
    owner[name] = function (...args) {
      const caller = new Error().stack.split("\n")[2] ?? "";
      return args.length > 1 || caller.includes(packages) || caller.includes("node:") ? original.apply(this, args) : seeded(...args);
    };
  };
  replace(Math, "random", () => bytes(6).readUIntBE(0, 6) / 2 ** 48);
  replace(crypto, "randomBytes", bytes);
  replace(crypto, "randomFillSync", fill);
  replace(crypto, "randomUUID", uuid);
  replace(globalThis.crypto, "getRandomValues", fill);
  replace(globalThis.crypto, "randomUUID", uuid);
  syncBuiltinESMExports();
}
