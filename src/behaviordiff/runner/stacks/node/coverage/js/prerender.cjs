// Measures the workers in which a build prerenders pages. The compilers run elsewhere, at their full speed.
//
// These workers are killed or abandoned when they are done, so what ran is saved before each answer leaves.
"use strict";

const { parentPort } = require("node:worker_threads");
const { startCoverage } = require("./profiler.cjs");

let coverage;

function measureNextWorker(exports) {
  if (!process.env.BEHAVIORDIFF_COVERAGE) return exports;
  const entries = Object.entries(exports).map(([name, task]) => [name, measured(task)]);
  return { __esModule: true, ...Object.fromEntries(entries) };
}

function measured(task) {
  if (typeof task !== "function") return task;
  return async function (...values) {
    start();
    try {
      return await task.apply(this, values);
    } finally {
      coverage?.save();
    }
  };
}

function measureSvelteKitWorker() {
  if (!process.env.BEHAVIORDIFF_COVERAGE || !parentPort) return;
  const post = parentPort.postMessage;
  parentPort.postMessage = function (message, ...rest) {
    if (String(message?.module).endsWith("/prerender.js")) {
      if (message.type === "ready") start();
      else coverage?.save();
    }
    return post.call(this, message, ...rest);
  };
}

function start() {
  try {
    coverage ??= startCoverage(JSON.parse(process.env.BEHAVIORDIFF_COVERAGE));
  } catch {
    // The pages are prerendered unmeasured.
  }
}

module.exports = { measureNextWorker, measureSvelteKitWorker };
