// Gives source maps to a Next.js build, with webpack or Turbopack, and hides those of the browser.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");

const COMMENT = /(?:\n{0,2}\/\/# sourceMappingURL=(\S+\.map)|\n?\/\*# sourceMappingURL=(\S+\.map) ?\*\/)\n?$/;

const staticFolders = new Set();

function withMaps(exports) {
  const loadConfig = exports.default;
  if (typeof loadConfig !== "function") return exports;
  async function loadWithMaps(phase, folder, ...rest) {
    const config = await loadConfig(phase, folder, ...rest);
    try {
      if (phase === "phase-production-build") turnMapsOn(config, folder);
    } catch {
      // A config that cannot be changed is built as it is.
    }
    return config;
  }
  return { __esModule: true, ...exports, default: loadWithMaps };
}

function turnMapsOn(config, folder) {
  config.experimental = { ...config.experimental, serverSourceMaps: true };
  // Integrity hashes would cover the comments, and the browser would refuse the scripts without them.
  if (config.productionBrowserSourceMaps || config.experimental.sri) return;
  config.productionBrowserSourceMaps = true;
  if (!isMainThread || process.send) return;
  // Next.js has no hidden maps. The comments go before a later step of the build can copy or compress the files.
  if (!staticFolders.size) process.on("exit", () => staticFolders.forEach(hideMaps));
  // An export goes to `out`, or to distDir if that is set.
  for (const built of [config.distDir, ".next", `${config.distDir}/_next`, "out/_next"]) {
    staticFolders.add(path.resolve(folder, built, "static"));
  }
}

function hideMaps(folder) {
  try {
    for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) hideMaps(file);
      else if (/\.(js|css)$/.test(file)) hideMap(file);
    }
  } catch {
    // Most of the folders that a build may write are not there.
  }
}

function hideMap(file) {
  // Latin-1 gives back every byte as it was.
  const text = fs.readFileSync(file, "latin1");
  const comment = COMMENT.exec(text);
  if (!comment) return;
  const name = path.basename(comment[1] ?? comment[2]);
  const map = [name, decodeURIComponent(name)].map((each) => path.join(path.dirname(file), each)).find(fs.existsSync);
  // A file that was copied into the build may have come with a comment.
  if (!map) return;
  // Turbopack names a map after its own hash, which two scripts may share.
  if (map !== `${file}.map`) fs.copyFileSync(map, `${file}.map`);
  fs.writeFileSync(file, text.slice(0, comment.index), "latin1");
}

module.exports = { withMaps };
