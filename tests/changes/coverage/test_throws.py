"""What counts as run in programs that throw at random places, against what those programs themselves noted."""

import json
import random
import subprocess
from pathlib import Path

import behaviordiff
from behaviordiff.capture.flows.packages import find_node
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.coverage.v8 import ScriptCoverage, read_events
from behaviordiff.changes.files import read_changes
from behaviordiff.changes.project import Project

PROFILER = Path(behaviordiff.__file__).parent / "runner/stacks/node/coverage/js/profiler.cjs"
DRIVER = """const [profiler, root] = process.argv.slice(1);
const coverage = require(profiler).startCoverage({ root });
const ran = new Set();
globalThis.note = (number) => ran.add(number);
require(`${root}/program.js`);
require("node:fs").writeFileSync(`${root}/told.json`, JSON.stringify([JSON.parse(coverage.take()), [...ran]]));"""


def statements(dice, callable_functions, depth=0):
    def block():
        return statements(dice, callable_functions, depth + 1)

    forms = [
        lambda: "note(#);",
        lambda: "note(#);",
        lambda: f"JSON.parse(n === {dice.randrange(3)} ? '{{' : '1');",
        lambda: dice.choice(["null.x;", "n && missing;", "[n].forEach((one) => one.a.b);", "note(#);", "note(#);"]),
        lambda: f"{dice.choice(callable_functions)}(n);" if callable_functions else "note(#);",
    ]
    nested = [
        lambda: f"if (n < {dice.randrange(3)}) {{\n{block()}\n}} else {{\n{block()}\n}}",
        lambda: f"try {{\n{block()}\n}} catch {{\n{block()}\n}}",
        lambda: f"try {{\n{block()}\n}} finally {{\nnote(#);\n}}",
        lambda: f"for (const one of [1, 2]) {{\n{block()}\n}}",
    ]
    return "\n".join(dice.choice(forms + nested if depth < 2 else forms)() for _ in range(dice.randint(1, 4)))


def test_a_line_counts_if_and_only_if_it_ran(tmp_path):
    parts = []
    for seed in range(60):
        dice, names = random.Random(seed), [f"f{seed}_{number}" for number in range(3)]
        parts += [f"function {name}(n) {{\n{statements(dice, names[:at])}\n}}" for at, name in enumerate(names)]
        parts.append(
            f"for (const n of {dice.sample(range(3), dice.randint(1, 2))}) try {{ {names[-1]}(n); }} catch {{}}"
        )
    old = "\n".join(parts).split("\n")
    new = "\n".join(line.replace("#", str(number)) for number, line in enumerate(old, 1))
    (tmp_path / "program.js").write_text(new)
    subprocess.run([find_node(), "--eval", DRIVER, PROFILER, tmp_path.resolve()], check=True, timeout=100)
    told, noted = json.loads((tmp_path / "told.json").read_text())

    (file,) = read_changes({"program.js": (None, new.encode())})
    tracker, (script,) = Tracker([file], Project([], str)), told["scripts"]
    functions = [list(map(tuple, ranges)) for ranges in script["functions"]]
    coverage = ScriptCoverage(script["id"], script["url"], functions, read_events(told["events"]))
    tracker.total |= tracker.v8.read((tracker.v8.load(script["url"], new, None), coverage))
    notes = {number for number, line in enumerate(old, 1) if "#" in line}
    assert 100 < len(noted) < len(notes) - 100
    assert notes - {file.line_of(place) for place in tracker.left(file)} == set(noted)
