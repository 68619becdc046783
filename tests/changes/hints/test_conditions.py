"""The viewport that a media query asks for."""

import pytest

from behaviordiff.changes.files import read_changes
from behaviordiff.changes.hints.conditions import viewport_for, viewports_between
from behaviordiff.config.settings import Viewport

DESKTOP = Viewport(name="desktop", width=1280, height=720)


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("(min-width: 700px) and (max-width: 900px)", "800px"),
        ("(700px <= width <= 900px)", "800px"),
        ("screen and (max-width: 40em)", "639px"),
        ("(width >= 1600px)", "1601px"),
        ("(max-height: 400px)", "1280×399px"),
        ("(prefers-color-scheme: dark)", "dark"),
        ("print", "print"),
        ("(prefers-reduced-motion: reduce)", "reduced motion"),
        ("(min-width: 700px)", None),
    ],
)
def test_the_viewport_for_a_query(query, name):
    viewport = viewport_for([query], DESKTOP)
    assert (viewport and viewport.name) == name


def test_a_moved_breakpoint_is_tried_between_its_places():
    old, new = (f"@media (min-width: {width}px) {{ a {{ top: 0 }} }}".encode() for width in (700, 800))
    (file,) = read_changes({"a.css": (old, new)})
    assert [viewport.width for viewport in viewports_between(file, DESKTOP)] == [750]
