// Preloaded into each Node process of a start command. It counts what runs, and tells when it is asked.
"use strict";

const { isMainThread } = require("node:worker_threads");
const { isPackageManager } = require("./entry.cjs");
const { startCoverage } = require("./profiler.cjs");

const FORGET_MS = 5000;

function main() {
  // A worker thread may sleep where no question reaches it.
  if (!isMainThread || process.versions.bun || process.versions.deno || isPackageManager()) return;
  const settings = JSON.parse(process.env.BEHAVIORDIFF_COVERAGE);
  const coverage = startCoverage(settings);
  // The base is never asked. It counts only so that it is as slow as the pr.
  if (!settings.socket) return void setInterval(coverage.forget, FORGET_MS).unref();
  process.on("exit", coverage.save);
  const socket = require("node:net").connect(settings.socket);
  socket.on("data", () => {
    try {
      socket.write(coverage.take());
    } catch {
      socket.destroy();
    }
  });
  socket.on("error", () => {});
  socket.unref();
}

try {
  main();
} catch {
  // The server runs unmeasured.
}
