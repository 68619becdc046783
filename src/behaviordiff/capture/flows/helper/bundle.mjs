// Compiles the interactions file, and prints its exports or its first error. With no `out` it only checks the file,
// and leaves aside the project's packages, which are not installed yet. `kept` are exports to take from the base's file.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";

const [packages, entry, out, baseFile, ...kept] = process.argv.slice(2);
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

const withKept = `export * from ${JSON.stringify(entry)}; export { ${kept} } from ${JSON.stringify(baseFile)};`;

try {
  const { metafile } = await esbuild.build({
    ...(kept.length ? { stdin: { contents: withKept, resolveDir: dirname(entry) } } : { entryPoints: [entry] }),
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
    plugins: [ownPlaywright, ownPlace],
  });
  console.log(JSON.stringify({ exports: Object.values(metafile.outputs).find((output) => output.entryPoint).exports }));
} catch (failure) {
  if (!failure.errors) throw failure;
  const [{ text, location }] = failure.errors;
  console.log(JSON.stringify({ error: text, source: location && { file: location.file, line: location.line } }));
}
