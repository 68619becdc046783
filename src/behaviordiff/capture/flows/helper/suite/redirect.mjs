// Leads the specs' imports of Playwright to ours. On an older Node, this file is also loaded as a module of hooks.
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const { packages } = JSON.parse(process.env.BEHAVIORDIFF_SUITE);
const helper = new URL("..", import.meta.url).href;
const installed = pathToFileURL(join(packages, "node_modules/")).href;

/** Returns the URL to load in place of `specifier`, or null to leave it alone. */
export function redirect(specifier, parentURL, isRequired) {
  if (!/^(@playwright\/test|playwright(-core|\/test)?)$/.test(specifier) || parentURL.startsWith(installed)) return null;
  if (parentURL.startsWith(helper)) return `${installed}@playwright/test/index.${isRequired ? "js" : "mjs"}`;
  return `${helper}suite/playwright.${isRequired ? "cjs" : "mjs"}`;
}

export function resolve(specifier, context, next) {
  const url = redirect(specifier, context.parentURL ?? "", [...context.conditions].includes("require"));
  return url ? { url, shortCircuit: true } : next(specifier, context);
}
