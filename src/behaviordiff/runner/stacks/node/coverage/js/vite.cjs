// Gives hidden source maps to each Vite build that has none.
//
// Astro, Nuxt, React Router and Storybook call Vite as a library, and a flag on Vite's command line would overrule a
// project's own setting. So a plugin is added where every build passes: in resolveConfig.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");
const { entryScript } = require("./entry.cjs");

const VITE_MODULE = /\/(rolldown-)?vite\/dist\/node\/.*\.js$/;
const DECLARATION = /^async function resolveConfig\(/m;
const WRAPPING = '\nresolveConfig = globalThis[Symbol.for("behaviordiff.vite")]?.(resolveConfig) ?? resolveConfig;\n';

const PLUGIN = {
  name: "behaviordiff:source-maps",
  apply: "build",
  enforce: "post",
  config: hiddenMapsUnlessSet,
  configEnvironment: (name, options) => hiddenMapsUnlessSet(options),
};

function turnMapsOn() {
  if (!isMainThread || !canReachVite()) return;
  globalThis[Symbol.for("behaviordiff.vite")] = withPlugin;
  // Before Node 25, hooks in this thread clash with those that tools such as Tailwind register in another.
  if (parseInt(process.versions.node, 10) >= 25) {
    Module.registerHooks({ load: (url, context, next) => rewrite(url, next(url, context)) });
  } else {
    Module.register(pathToFileURL(path.join(__dirname, "vite-hooks.mjs")));
  }
}

// Hooks slow every import, so a process that has no Vite to load goes without.
function canReachVite() {
  const folders = [process.cwd(), path.dirname(entryScript())].flatMap((folder) => Module._nodeModulePaths(folder));
  return Boolean(process.versions.pnp) || folders.some((folder) => fs.existsSync(path.join(folder, "vite")));
}

// An ES module's exports cannot be replaced from outside, so the module is given one more line.
function rewrite(url, loaded) {
  if (!VITE_MODULE.test(url) || loaded.format !== "module" || !loaded.source) return loaded;
  const source = typeof loaded.source === "string" ? loaded.source : new TextDecoder().decode(loaded.source);
  return DECLARATION.test(source) ? { ...loaded, source: source + WRAPPING } : loaded;
}

function withPlugin(resolveConfig) {
  return (config, ...rest) => resolveConfig({ ...config, plugins: [...(config.plugins ?? []), PLUGIN] }, ...rest);
}

function hiddenMapsUnlessSet(config) {
  return config.build?.sourcemap ? undefined : { build: { sourcemap: "hidden" } };
}

module.exports = { turnMapsOn, rewrite };
