// Tells which program a Node process runs.
"use strict";

const fs = require("node:fs");

const PACKAGE_MANAGERS = [
  /\/node_modules\/(npm|pnpm|yarn|corepack)\/(bin|dist|lib)\//,
  /\/((npm|npx)-cli|pnpm|pnpx|yarn(pkg|-\d[\w.-]*)?|corepack)\.[cm]?js$/,
];

function entryScript() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

function isPackageManager() {
  const script = entryScript();
  return PACKAGE_MANAGERS.some((pattern) => pattern.test(script));
}

module.exports = { entryScript, isPackageManager };
