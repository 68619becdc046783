"""Where a source map says little, what it leaves out is not taken for run."""

import json
import re

import pytest

from behaviordiff.changes.coverage.alignment import find_like_runs
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.files import read_changes
from behaviordiff.changes.project import Project
from behaviordiff.changes.sourcemaps import parse


def test_a_map_of_statements_vouches_for_deep_code_but_not_for_branches():
    source = b"function f() {\n  return [[[[[[[[[[\n    deep,\n    a ? b : c,\n  ]]]]]]]]]];\n}"
    (file,) = read_changes({"a.js": (None, source)})
    tracker = Tracker([file], Project([], str))
    coarse = parse(json.dumps({"sources": ["a.js"], "mappings": "AAAA,KACE"}).encode())
    tracker.total |= tracker.v8.read(
        (tracker.v8.load("/b.js", "x" * 40, coarse), ScriptCoverage("b", "/b.js", [[(0, 40, 1)]]))
    )
    assert [file.changed[place].text for place in tracker.left(file)] == ["b", "c"]


MENU = """export const items = [
  { title: 'Small', action: () => editor.toggle({ level: 3 }).run() },
  { title: 'Large', action: () => editor.toggle({ level: %d }).run() },
];
"""


def read_with_one_place_for_a_line(script, called):
    """Returns the tracker after the script ran, with the functions at these places in it. The map is a line off."""
    (file,) = read_changes({"a.js": ((MENU % 1).encode(), (MENU % 2).encode())})
    tracker = Tracker([file], Project([], str))
    half = len(script) // 4
    mappings = ",".join(["AAAA", *["EAAA"] * half, "EACA", *["EAAA"] * (half - 2)])
    loaded = tracker.v8.load("/b.js", script, parse(json.dumps({"sources": ["a.js"], "mappings": mappings}).encode()))
    spans = [found.span() for found in re.finditer(r"\(\)=>.*?run\(\)", script)]
    functions = [[(0, len(script), 1)], *([(*span, int(at in called))] for at, span in enumerate(spans))]
    tracker.total |= tracker.v8.read((loaded, ScriptCoverage("b", "/b.js", functions)))
    return tracker


@pytest.mark.parametrize(("called", "lines_left"), [([], 1), ([0], 1), ([1], 0)])
def test_the_text_tells_what_ran_where_a_map_gives_whole_lines_one_place(called, lines_left):
    script = (
        'const n=[{title:"Small",action:()=>t.toggle({level:3}).run()},'
        '{title:"Large",action:()=>t.toggle({level:2}).run()}];'
    )
    tracker = read_with_one_place_for_a_line(script, called)
    assert (tracker.lines_left, tracker.explain(tracker.files[0])) == (lines_left, "")


def test_a_piece_is_blurred_where_neither_the_map_nor_the_text_places_it():
    tracker = read_with_one_place_for_a_line("const n=make(" + "0," * 50 + "()=>q.run());", [0])
    assert tracker.lines_left == 1
    assert "too coarse" in tracker.explain(tracker.files[0])


def test_a_function_that_the_build_dropped_is_not_taken_for_its_twin():
    source = "function unused(a,b){if(a>b){return a-b}return 0}\nfunction used(a,b){if(a>b){return a-b}return 1}"
    runs = find_like_runs(source, "function n(t,e){if(t>e){return t-e}return 1}")
    assert all(own > source.index("\n") for run in runs for own, _ in run)
