// Records what corrects V8's block counts in a Node thread: exceptions that cut blocks short, and the hits of probes.
"use strict";

const { readFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const { fileURLToPath } = require("node:url");

const PROBES = Symbol.for("behaviordiff.probes");

// `idOf` gives an id for a script of the project, and nothing for any other. `planned` is a file that lists breakpoints
// by each script's path. A pause takes a millisecond or two, so only `maxThrows` are seen until `renew` or `take`.
function watchEvents({ idOf, planned, maxThrows }) {
  const session = new Session();
  session.connect();
  const plan = readPlan(planned);
  const urls = new Map();
  const sources = new Map();
  const breakpoints = new Map();
  let finished = [];
  let throws = [];
  let pauses = 0;
  let tooManyThrows = false;

  // A session in the same thread answers at once.
  function ask(method, parameters) {
    let answer;
    session.post(method, parameters, (error, result) => (answer = result));
    return answer;
  }

  function setBreakpoint(request) {
    const made = ask("Debugger.setBreakpoint", request);
    if (made) breakpoints.set(made.breakpointId, request);
  }

  function noteThrow({ callFrames, reason }) {
    const places = callFrames.map(({ location }) => location);
    const last = places.findLastIndex(({ scriptId }) => idOf(scriptId, urls.get(scriptId) ?? ""));
    if (last >= 0) throws.push([places.slice(0, last + 1), reason === "promiseRejection"]);
    if (++pauses < maxThrows) return;
    tooManyThrows = true;
    ask("Debugger.setPauseOnExceptions", { state: "none" });
  }

  session.on("Debugger.scriptParsed", ({ params: { scriptId, url } }) => {
    if (url) urls.set(scriptId, url);
    for (const { line, column, condition } of plan.get(pathOf(url)) ?? []) {
      const start = { scriptId, lineNumber: line, columnNumber: column };
      const [location] = ask("Debugger.getPossibleBreakpoints", { start, restrictToFunction: true })?.locations ?? [];
      if (location) setBreakpoint({ location, condition });
    }
  });
  session.on("Debugger.paused", ({ params }) => {
    if (params.reason === "exception" || params.reason === "promiseRejection") noteThrow(params);
    for (const breakpointId of params.hitBreakpoints ?? []) {
      finished.push(breakpoints.get(breakpointId));
      ask("Debugger.removeBreakpoint", { breakpointId });
    }
    ask("Debugger.resume");
  });
  ask("Debugger.enable");
  ask("Debugger.setPauseOnExceptions", { state: "all" });

  function renew() {
    if (pauses >= maxThrows) ask("Debugger.setPauseOnExceptions", { state: "all" });
    pauses = 0;
  }

  function take() {
    const answer = { throws: [], sources: {}, tooManyThrows, hits: globalThis[PROBES]?.take() ?? [] };
    const frameOf = ({ scriptId, lineNumber, columnNumber }) => {
      const id = idOf(scriptId, urls.get(scriptId) ?? "") || `other:${scriptId}`;
      if (!sources.has(scriptId)) sources.set(scriptId, ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "");
      answer.sources[id] = sources.get(scriptId);
      return [id, lineNumber, columnNumber];
    };
    answer.throws = throws.map(([places, rejects]) => [places.map(frameOf), rejects]);
    // What is taken may not count, so a probe that was hit is set again.
    finished.filter(Boolean).forEach(setBreakpoint);
    [finished, throws, tooManyThrows] = [[], [], false];
    renew();
    return answer;
  }

  return { renew, take };
}

function readPlan(file) {
  try {
    return new Map(Object.entries(JSON.parse(readFileSync(file, "utf8"))));
  } catch {
    return new Map();
  }
}

function pathOf(url) {
  try {
    return url.startsWith("file:") ? fileURLToPath(url) : url;
  } catch {
    return url;
  }
}

module.exports = { pathOf, watchEvents };
