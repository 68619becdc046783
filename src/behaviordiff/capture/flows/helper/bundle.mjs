// Compiles the interactions file, and prints its exports or its first error. With no `out` it only checks the file,
// and leaves aside the project's packages, which are not installed yet.
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { delimiter, dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";

const [packages, entry, out] = process.argv.slice(2);
const require = createRequire(join(packages, "package.json"));
const esbuild = require("esbuild");

// The flows drive our browser, so they need our Playwright whichever one the project has.
const ownPlaywright = {
  name: "own Playwright",
  setup(build) {
    build.onResolve({ filter: /^(@playwright\/test|playwright(-core|\/test)?)$/ }, ({ kind }) => {
      const file = join(packages, "node_modules/@playwright/test/index");
      return { path: kind === "require-call" ? `${file}.js` : pathToFileURL(`${file}.mjs`).href, external: true };
    });
  },
};

// A module that finds a fixture beside itself must not learn the bundle's place.
const ownPlace = {
  name: "own place",
  setup(build) {
    build.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, async ({ path }) => {
      const text = await readFile(path, "utf8");
      if (!/__dirname|__filename|import\.meta/.test(text)) return;
      const places = {
        __dirname: dirname(path),
        __filename: path,
        "import.meta.dirname": dirname(path),
        "import.meta.filename": path,
        "import.meta.url": pathToFileURL(path).href,
      };
      const define = Object.fromEntries(Object.entries(places).map(([name, value]) => [name, JSON.stringify(value)]));
      const loader = extname(path).replace(/^\.[cm]?/, "");
      const placed = await esbuild.transform(text, { define, loader, sourcefile: path, sourcemap: "inline" }).catch(() => null);
      // The build itself reports a syntax error better.
      return placed && { contents: placed.code, loader: "js" };
    });
  },
};

// A native addon cannot be bundled, and its package finds it from its own place. Node loads both where they lie.
const addonsInPlace = {
  name: "addons in place",
  setup(build) {
    const known = new Map();
    const hasAddon = (folder) => {
      if (!known.has(folder)) known.set(folder, readdirSync(folder, { recursive: true }).some((name) => name.endsWith(".node")));
      return known.get(folder);
    };
    build.onLoad({ filter: /\.node$|\/node_modules\/.*\.[cm]?js$/ }, ({ path }) => {
      const [folder] = path.match(/^.*\/node_modules\/(@[^/]+\/)?[^/]+(?=\/)/) ?? [];
      if (!path.endsWith(".node") && !(folder && hasAddon(folder))) return;
      const file = JSON.stringify(path);
      return { contents: `module.exports = process.getBuiltinModule("module").createRequire(${file})(${file});` };
    });
  },
};

try {
  const { metafile } = await esbuild.build({
    entryPoints: [entry],
    nodePaths: process.env.NODE_PATH?.split(delimiter),
    outfile: out ?? "checked.mjs",
    write: Boolean(out),
    packages: out ? "bundle" : "external",
    bundle: true,
    platform: "node",
    format: "esm",
    target: `node${process.versions.node}`,
    sourcemap: "external",
    sourcesContent: false,
    metafile: true,
    logLevel: "silent",
    banner: { js: `const require = process.getBuiltinModule("module").createRequire(${JSON.stringify(entry)});` },
    plugins: [ownPlaywright, addonsInPlace, ownPlace],
  });
  console.log(JSON.stringify({ exports: Object.values(metafile.outputs).find((output) => output.entryPoint).exports }));
} catch (failure) {
  if (!failure.errors) throw failure;
  const [{ text, location }] = failure.errors;
  console.log(JSON.stringify({ error: text, source: location && { file: location.file, line: location.line } }));
}
