"""Where a source map says little, what it leaves out is not taken for run."""

import json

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
