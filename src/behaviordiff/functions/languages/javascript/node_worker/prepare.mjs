// Reads a library's types, and bundles the modules that Node cannot load as they are. It runs none of their code.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, relative, resolve } from 'node:path';
import { readDeclarations } from './declarations.mjs';

const { root, modules, packages, prepared, isSnippet, nodeVersion } = JSON.parse(readFileSync(0, 'utf8'));
const require = createRequire(`${packages}/`);
const ASSETS = /\.(css|scss|less|svg|png|jpe?g|gif|webp|avif|woff2?)(\?.*)?$/;
const isPlain = (file) => /\.[cm]?js$/.test(file);
const withoutAssets = {
  name: 'without-assets',
  setup(build) {
    build.onResolve({ filter: ASSETS }, ({ path }) => ({ path: basename(path), namespace: 'asset' }));
    build.onLoad({ filter: /./, namespace: 'asset' }, ({ path }) => ({ contents: path, loader: 'text' }));
  },
};

const withoutAddons = {
  name: 'without-addons',
  setup(build) {
    build.onResolve({ filter: /^\..*\.node$/ }, ({ path, resolveDir }) => ({ path: resolve(resolveDir, path), external: true }));
  },
};

async function bundle(file) {
  const outfile = `${file}.behaviordiff.mjs`;
  const options = {
    entryPoints: [file], outfile, absWorkingDir: root, bundle: true, format: 'esm', platform: 'node', sourcemap: true, sourcesContent: false,
    mainFields: ['module', 'main'], jsx: 'automatic', logLevel: 'silent', plugins: [withoutAssets, withoutAddons], treeShaking: false,
    target: `node${nodeVersion || process.versions.node}`, metafile: true,
    define: { 'import.meta.env': '{}', __dirname: JSON.stringify(dirname(file)), __filename: JSON.stringify(file) },
    banner: { js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);" },
  };
  const { build } = require('esbuild');
  const inputs = await build(options).then(({ metafile }) => Object.keys(metafile.inputs), () => undefined);
  // A package that cannot be bundled may still load. So may one with native code, which it finds by its own place.
  const isNative = (input) => input.includes('node_modules/') && /\.node['"`]/.test(readFileSync(resolve(root, input), 'utf8'));
  if (!inputs || inputs.filter((input) => !input.includes(':')).some(isNative)) await build({ ...options, packages: 'external' });
  return outfile;
}

/** Exports the functions of a snippet that exports nothing. The line comes last, so that every other stays where it is. */
function exportFunctions(file) {
  const ts = require('typescript');
  const text = readFileSync(file, 'utf8');
  if (/^\s*export\b|\bexports\b/m.test(text)) return;
  const names = ts.createSourceFile(file, text, ts.ScriptTarget.ESNext).statements.flatMap((one) => {
    if (ts.isFunctionDeclaration(one) || ts.isClassDeclaration(one)) return one.name.text;
    return one.declarationList?.declarations.filter((each) => ts.isFunctionLike(each.initializer)).map((each) => each.name.text) ?? [];
  });
  writeFileSync(file, `${text}\nexport { ${[...new Set(names)]} };\n`);
}

const about = {};
for (const { name, file } of modules) {
  if (isSnippet) exportFunctions(file);
  const asItIs = isPlain(file) && !isSnippet ? [file] : [];
  const path = relative(root, file);
  try {
    about[name] = { path, files: [...asItIs, await bundle(file)] };
  } catch ({ errors: [{ text, location } = {}] = [], message }) {
    const place = location ? `${location.file}:${location.line}` : path;
    about[name] = { path, files: asItIs, error: `${place}: ${text ?? message}` };
  }
}
const hasTypes = ({ file, types }) => types || !isPlain(file) || /@(param|type) +\{/.test(readFileSync(file, 'utf8'));
const typed = modules.filter(hasTypes).map(({ name, file, types }) => ({ name, file: types ?? file }));
const declarations = typed.length ? readDeclarations(require('typescript'), typed) : {};
for (const { name } of modules) about[name].declarations = declarations[name];
writeFileSync(prepared, JSON.stringify(about));
