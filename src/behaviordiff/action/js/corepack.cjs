// Runs one of Corepack's commands under the image's Node, and the package manager under the Node on the PATH.
// Corepack needs a recent Node, and loads the manager into its own process, whose Node the project's scripts then get.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

function findNode() {
  const candidates = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, "node"));
  return fs.realpathSync(candidates.find((file) => fs.existsSync(file)) ?? process.execPath);
}

function runManager(node) {
  const manager = spawn(node, process.argv.slice(1), { stdio: "inherit" });
  for (const signal of SIGNALS) process.on(signal, () => manager.kill(signal));
  manager.on("exit", (status, signal) => {
    if (!signal) process.exit(status);
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

const node = findNode();
// Corepack's last act is to put the manager's script and arguments in process.argv, and to call this.
if (node !== process.execPath) Module.runMain = () => runManager(node);
process.argv.splice(1, 1);
require(process.argv[1]);
