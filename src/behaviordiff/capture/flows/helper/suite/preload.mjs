// Loaded into each process of Playwright's runner. The specs drive our browser, so they get our Playwright.
import Module, { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { redirect, resolve } from "./redirect.mjs";

if (Module.registerHooks) {
  Module.registerHooks({ resolve });
} else {
  // Before Node 22.15, hooks see `import` and not `require`.
  Module.register("./redirect.mjs", import.meta.url);
  const resolveFilename = Module._resolveFilename;
  Module._resolveFilename = function (specifier, parent, ...rest) {
    const url = redirect(specifier, parent?.filename ? pathToFileURL(parent.filename).href : "", true);
    return url ? fileURLToPath(url) : resolveFilename.call(this, specifier, parent, ...rest);
  };
}

// A program that a test starts may run on another Node.
delete process.env.NODE_OPTIONS;
process.execArgv.push(`--import=${import.meta.url}`);

// Before the runner starts, which would compile these files as if they were the team's.
await import("./playwright.mjs");
for (const file of ["./playwright.cjs", "./reporter.cjs"]) createRequire(import.meta.url)(file);
globalThis.adaptForBehaviorDiff = (await import("./config.mjs")).adaptConfig;
