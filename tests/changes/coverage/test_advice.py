"""Code that could not be seen is not said to have gone unused."""

import pytest

from behaviordiff.changes.coverage.advice import Obstacles, write_log
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import read_changes
from behaviordiff.changes.project import Project

SOURCES = {
    "pages/index.astro": '---\nimport "../price.js";\nshow();\n---\n<h1>Shop</h1>',
    "price.js": "add();",
    "unused.js": "add();",
}


@pytest.mark.parametrize(
    ("path", "built", "measured"),
    [
        ("pages/index.astro", set(), False),
        ("price.js", {"other.js"}, False),
        ("price.js", {"price.js"}, True),
        ("unused.js", {"other.js"}, True),
    ],
)
def test_what_astro_consumes_in_its_build_is_not_measured(path, built, measured):
    tracker = Tracker(read_changes({path: (None, SOURCES[path].encode())}), Project(list(SOURCES), SOURCES.get))
    tracker.list_built_sources = lambda: built
    (file,) = write_log(tracker, Obstacles(), str).files
    assert (not file.not_measured, "Astro" not in file.advice) == (measured, measured)
