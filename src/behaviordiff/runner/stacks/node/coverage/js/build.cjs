// Preloaded into each Node process of a build. It turns source maps on, and measures what is prerendered.
"use strict";

const Module = require("node:module");
const { isPackageManager } = require("./entry.cjs");

// What to do with a tool's module once it has loaded. Each gets the module's exports, and returns those to use.
const PATCHES = [
  ["/next/dist/server/config.js", (exports) => require("./next.cjs").withMaps(exports)],
  ["/next/dist/build/worker.js", (exports) => require("./prerender.cjs").measureNextWorker(exports)],
  ["/react-scripts/config/webpack.config.js", withCreateReactAppMaps],
  ["/@docusaurus/core/lib/webpack/base.js", withDocusaurusMaps],
  ["/@angular/build/src/utils/normalize-source-maps.js", withAngularMaps],
  ["/@angular-devkit/build-angular/src/utils/normalize-source-maps.js", withAngularMaps],
];

function main() {
  if (isPackageManager()) return;
  if (process.env.BEHAVIORDIFF_CONNECTIONS) require("../../js/connections.cjs");
  patchModules();
  require("./vite.cjs").turnMapsOn();
  if (process.env.SVELTEKIT_FORK) require("./prerender.cjs").measureSvelteKitWorker();
}

function patchModules() {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (source, file, ...rest) {
    const result = compile.call(this, source, file, ...rest);
    const patch = PATCHES.find(([ending]) => String(file).endsWith(ending));
    try {
      if (patch) this.exports = patch[1](this.exports);
    } catch {
      // A version that is laid out differently is built as it is.
    }
    return result;
  };
}

function withCreateReactAppMaps(makeConfig) {
  return (...values) => withWebpackMaps(makeConfig(...values));
}

function withDocusaurusMaps(exports) {
  const makeConfig = exports.createBaseConfig;
  exports.createBaseConfig = async (options) => {
    const config = await makeConfig(options);
    return options.isServer ? config : withWebpackMaps(config);
  };
  return exports;
}

function withWebpackMaps(config) {
  return { ...config, devtool: config.devtool || "hidden-source-map" };
}

function withAngularMaps(exports) {
  const normalize = exports.normalizeSourceMaps;
  exports.normalizeSourceMaps = (setting) => {
    const own = normalize(setting);
    // Styles are left out: those of components lie in the scripts, and their maps would too.
    return own.scripts || own.styles ? own : { ...own, scripts: true, hidden: true, sourcesContent: true };
  };
  return exports;
}

try {
  main();
} catch {
  // The build goes on without maps.
}
