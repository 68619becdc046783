"""Where a source map says little, what it leaves out is not taken for run."""

import json

import numpy as np

from behaviordiff.changes.coverage.placement import Placement
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.files import read_changes
from behaviordiff.changes.project import Project
from behaviordiff.changes.sourcemaps import parse
from behaviordiff.changes.syntax.tokens import Code


def test_a_map_of_statements_vouches_for_deep_code_but_not_for_branches():
    source = b"function f() {\n  return [[[[[[[[[[\n    deep,\n    a ? b : c,\n  ]]]]]]]]]];\n}"
    (file,) = read_changes({"a.js": (None, source)})
    tracker = Tracker([file], Project([], str))
    coarse = parse(json.dumps({"sources": ["a.js"], "mappings": "AAAA,KACE"}).encode())
    tracker.total |= tracker.v8.read(
        (tracker.v8.load("/b.js", "x" * 40, coarse), ScriptCoverage("b", "/b.js", [[(0, 40, 1)]]))
    )
    assert [file.changed[place].text for place in tracker.left(file)] == ["b", "c"]


def test_a_piece_is_blurred_where_a_map_gives_whole_lines_one_place():
    piece = Code(((40, 41), (30, 60)))
    by_token = Placement(np.arange(0, 100, 3), np.arange(0, 100, 3))
    by_line = Placement(np.repeat([0, 28, 58], 10), np.arange(30))
    assert (by_token.is_blurred_at(piece), by_line.is_blurred_at(piece)) == (False, True)
