// V8's block coverage of the project's own scripts in this thread.
"use strict";

const { randomUUID } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { pathOf, watchEvents } = require("../../../../../changes/coverage/js/events.cjs");

const MAX_THROWS = 3000;

// Starts counting. `take` gives what ran since it was last called, as a line of JSON, and `save` files that line.
function startCoverage({ root, saved, planned }) {
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  const thread = randomUUID();
  const known = new Map();
  const idOf = (scriptId, url) => isOwn(pathOf(url), root) && `${thread}:${scriptId}`;
  const events = watchEvents({ idOf, planned, maxThrows: MAX_THROWS });

  function take() {
    const scripts = [];
    // A session in the same thread answers at once.
    session.post("Profiler.takePreciseCoverage", (error, answer) => {
      for (const script of answer?.result ?? []) {
        if (!known.has(script.scriptId)) known.set(script.scriptId, ownFile(script, root));
        const file = known.get(script.scriptId);
        if (!file) continue;
        scripts.push({ id: `${thread}:${script.scriptId}`, ...file, functions: script.functions.map(ranges) });
      }
    });
    return `${JSON.stringify({ scripts, events: scripts.length ? events.take() : null })}\n`;
  }

  function save() {
    try {
      if (saved) fs.appendFileSync(path.join(saved, `${thread}.jsonl`), take());
    } catch {
      // The run may be over, and its folder gone.
    }
  }

  return { take, save, forget: events.take };
}

function isOwn(file, root) {
  return file.startsWith(root + path.sep) && !file.slice(root.length).includes("/node_modules/");
}

function ownFile({ url, functions }, root) {
  try {
    const file = pathOf(url);
    if (!isOwn(file, root)) return null;
    const bytes = fs.readFileSync(file);
    const text = bytes.toString();
    // What a loader such as tsx compiled in memory has offsets that mean nothing in the file.
    const added = functions[0].ranges[0].endOffset - text.length;
    const withoutMark = text.startsWith("\uFEFF") && added === -1;
    // Node's own type stripping keeps every offset, and adds one comment.
    const commented = [url, file].some((name) => added === `\n\n//# sourceURL=${name}`.length);
    const stripped = commented && /\.[cm]?ts$/.test(file);
    return added === 0 || withoutMark || stripped ? { url: file, size: bytes.length } : null;
  } catch {
    return null;
  }
}

function ranges(covered) {
  return covered.ranges.map((range) => [range.startOffset, range.endOffset, range.count]);
}

module.exports = { startCoverage };
