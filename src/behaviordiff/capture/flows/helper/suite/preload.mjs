// Loaded into each process of Playwright's runner. The specs drive our browser, so they get our Playwright.
import { createRequire, registerHooks } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const { packages } = JSON.parse(process.env.BEHAVIORDIFF_SUITE);
const helper = new URL("..", import.meta.url).href;
const installed = pathToFileURL(join(packages, "node_modules/")).href;

registerHooks({
  resolve(specifier, context, next) {
    const { parentURL = "", conditions } = context;
    if (!/^(@playwright\/test|playwright(-core|\/test)?)$/.test(specifier) || parentURL.startsWith(installed)) return next(specifier, context);
    const ending = [...conditions].includes("require") ? "js" : "mjs";
    const url = parentURL.startsWith(helper) ? `${installed}@playwright/test/index.${ending}` : `${helper}suite/playwright.${ending === "js" ? "cjs" : "mjs"}`;
    return { url, shortCircuit: true };
  },
});

// A program that a test starts may run on another Node.
delete process.env.NODE_OPTIONS;
process.execArgv.push(`--import=${import.meta.url}`);

// Before the runner starts, which would compile these files as if they were the team's.
await import("./playwright.mjs");
for (const file of ["./playwright.cjs", "./reporter.cjs"]) createRequire(import.meta.url)(file);
globalThis.adaptForBehaviorDiff = (await import("./config.mjs")).adapt;
