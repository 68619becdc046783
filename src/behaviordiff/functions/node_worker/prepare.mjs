// Reads a library's types, and bundles the modules that Node cannot load as they are. It runs none of their code.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, relative } from 'node:path';
import { readDeclarations } from './declarations.mjs';

const { root, modules, packages, prepared, isSnippet } = JSON.parse(readFileSync(0, 'utf8'));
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

async function bundle(file) {
  const outfile = `${file}.behaviordiff.mjs`;
  const options = {
    entryPoints: [file], outfile, absWorkingDir: root, bundle: true, format: 'esm', platform: 'node', sourcemap: true, sourcesContent: false,
    mainFields: ['module', 'main'], jsx: 'automatic', logLevel: 'silent', plugins: [withoutAssets], treeShaking: false,
    define: { 'import.meta.env': '{}', __dirname: 'import.meta.dirname', __filename: JSON.stringify(file) },
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  };
  const { build } = require('esbuild');
  // A package that cannot be bundled, such as one with native code, may still load.
  await build(options).catch(() => build({ ...options, packages: 'external' }));
  return outfile;
}

/** A snippet need not export its function. What is added comes last, so that every line stays where it is. */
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
  try {
    about[name] = { files: [...asItIs, await bundle(file)] };
  } catch ({ errors: [{ text, location } = {}] = [], message }) {
    const place = location ? `${location.file}:${location.line}` : relative(root, file);
    about[name] = { files: asItIs, error: `${place}: ${text ?? message}` };
  }
}
const hasTypes = ({ file, types }) => types || !isPlain(file) || /@(param|type) +\{/.test(readFileSync(file, 'utf8'));
const typed = modules.filter(hasTypes).map(({ name, file, types }) => ({ name, file: types ?? file }));
const declarations = typed.length ? readDeclarations(require('typescript'), typed) : {};
for (const { name } of modules) about[name].declarations = declarations[name];
writeFileSync(prepared, JSON.stringify(about));
