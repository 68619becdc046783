"""A step has advanced only if it ran a function or a branch that nothing had run."""

from behaviordiff.changes.coverage.functions import FunctionFinder
from behaviordiff.changes.coverage.sources.scripts import V8Counts
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.project import Project

SCRIPT = "\nfunction pay() { if (empty) { warn() } else { send() } }"
WHOLE = (1, len(SCRIPT), 1)
WARN, SEND = ((SCRIPT.index(word), SCRIPT.index(word) + 6, 0) for word in ("warn", "send"))


def read_takes(sources, url, takes):
    project = Project(list(sources), sources.__getitem__)
    finder, script = FunctionFinder(project), V8Counts([], project).load(url, SCRIPT, None)
    return [finder.read(script, ScriptCoverage("id", url, [ranges])) for ranges in takes]


def test_a_new_branch_advances_and_a_known_one_does_not():
    reaches = read_takes({"app.js": SCRIPT}, "/app.js", [[WHOLE, SEND], [WHOLE, SEND], [WHOLE, WARN], [WHOLE]])
    assert [bool(one.advanced) for one in reaches] == [True, False, True, False]
    assert [one.functions for one in reaches] == [{("app.js", 2): left} for left in (6, 6, 0, 0)]


def test_a_function_in_a_page_has_the_pages_line():
    (reach,) = read_takes({"index.html": f"<h1>Shop</h1>\r\n\r\n<script>{SCRIPT}</script>"}, "/", [[WHOLE]])
    assert reach.advanced == {("index.html", 4)}


def test_a_library_in_the_repository_advances_nothing():
    (reach,) = read_takes({"vendor/pay.js": SCRIPT}, "/vendor/pay.js", [[WHOLE]])
    assert not reach.functions
