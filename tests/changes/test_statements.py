"""Which statements of server code a change has to run."""

import random

import pytest

from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import read_changes
from behaviordiff.changes.project import Project

VIEW = """def view(user):
    '''Shows the page.'''
    total = 1
    if user:
        total += 2
        log(total)
    return total
"""


def ran(path, old, new, lines):
    """The changed lines that count as run once a tracer has reported these, and all the changed lines."""
    project = Project([path], lambda _: new)
    files = read_changes({path: (old.encode(), new.encode())}, project)
    seen = Tracker(files, project).server.read({path: [str(line) for line in lines]})
    changed = {file.line_of(place) for file in files for place in range(len(file.changed))}
    return [line for one in seen.lines for line in range(one.first, one.last + 1)], sorted(changed)


@pytest.mark.parametrize(
    ("old", "new", "lines", "expected"),
    [
        ("+= 2", "+= 3", [3, 4, 7], ([], [5])),
        ("+= 2", "+= 3", [3, 4, 5, 6, 7], ([5], [5])),
        ("Shows the page.", "Shows it.", [3], ([], [])),
        ("        log(total)", "    log(total)", [3, 4, 6], ([6], [6])),
        ("        log(total)\n", "", [3, 4, 6], ([], [6])),
        ("        log(total)\n", "", [3, 4, 5, 6], ([6], [6])),
    ],
)
def test_a_line_of_python_has_run_once_its_statement_has(old, new, lines, expected):
    assert ran("views.py", VIEW, VIEW.replace(old, new), lines) == expected


def test_comments_and_line_ends_are_no_change():
    chance = random.Random(1)
    for _ in range(20):
        lines = [line + chance.choice(["", "  # Zoë 🌿", " "]) for line in VIEW.splitlines()]
        assert ran("views.py", VIEW, chance.choice(["\n", "\r\n", "\n\n"]).join(lines), []) == ([], [])
