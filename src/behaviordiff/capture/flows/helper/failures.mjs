// Says what went wrong in a script, and on which of the user's lines.
import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { basename, dirname, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect, stripVTControlCharacters } from "node:util";

const FACT = /^(Locator|Expected.*?|Received.*?|Error):\s+\S/;
const CALLS = /^([a-z]\w*\.(\w+): )+/;
const OBSTACLE = /intercepts pointer events|element is (not|outside)|did not find some options|locator resolved to hidden/;

/** Returns a function from a stack to the innermost line of the user's own files. */
export function sourceFinder(bundle) {
  const map = new SourceMap(JSON.parse(readFileSync(`${bundle}.map`, "utf8")));
  return (stack) => {
    for (const frame of String(stack).split("\n").filter((line) => line.includes(basename(bundle)))) {
      const [, line, column] = frame.match(/:(\d+):(\d+)\)?$/) ?? [];
      const { originalSource, originalLine } = line ? map.findEntry(line - 1, column - 1) : {};
      if (!originalSource || originalSource.includes("node_modules/")) continue;
      const file = relative(process.cwd(), resolve(dirname(bundle), decodeURI(originalSource)));
      return { file, line: originalLine + 1, mapped: true };
    }
    return null;
  };
}

/** Puts an error in words: a summary on the first line, and the evidence below it. */
export function explainError(error) {
  const named = error instanceof Error && /^(Type|Reference|Range|Syntax)Error$/.test(error.name);
  const text = error instanceof Error ? (named ? `${error.name}: ` : "") + error.message : inspect(error);
  // Playwright starts a message with the calls that were under way, of which our wrappers make the names wrong.
  const lines = stripVTControlCharacters(text).replace(CALLS, "$2: ").split("\n").map((line) => line.trim().replace(/^(- |\d+ × )(?=[a-z<])/, ""));
  const [first = "an error with no message", ...rest] = lines.filter((line) => line && line !== "Call log:" && !/^=+( logs =+)?$/.test(line));
  const facts = rest.filter((line) => FACT.test(line)).map((line) => line.replace(/:\s+/, ": "));
  const obstacle = rest.findLast((line) => OBSTACLE.test(line))?.replace(/^locator resolved to hidden .*/, "it is hidden");
  const waited = [rest.find((line) => line.startsWith("waiting for ")), obstacle];
  const summary = [first.replace(/\.$/, ""), ...(facts.length ? facts : waited.filter(Boolean))].join("; ");
  return [summary, ...[...new Set(rest)].filter((line) => !summary.includes(line.replace(/:\s+/, ": "))).slice(0, 10)].join("\n");
}

/** Returns the innermost line of the team's own files, in a stack that Playwright's runner has mapped. */
export function findOwnLine(stack) {
  for (const [, place, line] of String(stack).matchAll(/^\s+at (?:.*\()?(?:async )?((?:file:\/\/)?\/.*):(\d+):\d+\)?$/gm)) {
    const path = place.startsWith("file:") ? fileURLToPath(place) : place;
    if (!path.includes("/node_modules/") && !path.startsWith(import.meta.dirname)) return { file: relative(process.cwd(), path), line: Number(line), mapped: true };
  }
  return null;
}
