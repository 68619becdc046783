// Tells which program a Node process runs.
"use strict";

const fs = require("node:fs");

const PACKAGE_MANAGER =
  /\/node_modules\/(npm|pnpm|yarn|corepack)\/(bin|dist|lib)\/|\/((npm|npx)-cli|pnpm|pnpx|yarn(pkg|-[\w.-]+)?|corepack)\.[cm]?js$/;

function entryScript() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

function isPackageManager() {
  return PACKAGE_MANAGER.test(entryScript());
}

module.exports = { entryScript, isPackageManager };
