// Prints a checksum of each given file, or of one export of it, with the project's own code that it imports.
// Comments, layout and the names of variables do not count.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const esbuild = createRequire(join(process.argv[2], "package.json"))("esbuild");

async function digestCode({ file, name }) {
  const contents = `export { ${JSON.stringify(name)} } from ${JSON.stringify(file)};`;
  const input = name ? { stdin: { contents, resolveDir: dirname(file) } } : { entryPoints: [file] };
  const options = { bundle: true, write: false, minify: true, legalComments: "none", packages: "external", platform: "node", format: "esm" };
  const built = await esbuild.build({ ...input, ...options, absWorkingDir: dirname(file), logLevel: "silent" }).catch(() => null);
  return createHash("sha256").update(built?.outputFiles[0].contents ?? readFileSync(file)).digest("hex");
}

const wanted = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(await Promise.all(wanted.map((one) => digestCode(one).catch(() => "absent")))));
