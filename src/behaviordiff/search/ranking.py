"""The one table that orders a search. A weight only says what is tried first, and never decides a result."""

from enum import IntEnum


class Kind(IntEnum):
    """The kinds of candidate, each with its weight. The heaviest is tried first, and a score orders those of a kind."""

    PROMISING_PAGE = 200
    """Compare a page that ran changed lines, or failed, when it was scouted."""
    NAMED_PAGE = 190
    """Compare a page whose file was deleted or whose route changed. No line that is left would lead to it."""
    FIRST_BUILT_PAGE = 180
    """Compare one of the first few pages at which the two builds differ."""
    VIEWPORT = 170
    """Compare a page in the viewport that a changed media query asks for."""
    LIKELY_PAGE = 160
    """Scout a page that is likely to load a changed file."""
    CONFIGURED_EXPLORATION = 150
    """Explore all of a page, as `explore` asks. It may write to the servers, so the pages above come first."""
    HINTED_FAULT = 140
    """Fail a request near lines that handle failures. No click reaches those, and a fault costs less than scenarios."""
    FIRST_EXPLORATION = 130
    """Explore the best page that is known, which often makes the unlikely pages needless."""
    UNLIKELY_PAGE = 120
    """Scout any other page."""
    EXPLORATION = 110
    """Explore a page toward the lines that are left."""
    FAULT = 100
    """Fail a request near the lines that are left, though nothing in them hints at it."""
    REACHED_PAGE = 90
    """Compare a page on which a scenario ran changed lines. A step compares no pixels, and a page does."""
    BUILT_PAGE = 80
    """Compare the other pages at which the builds differ, once the changed lines have had their time."""
    EXTRA_FAULT = 70
    """Fail a request near lines that ran and showed no difference. A check that was dropped leaves no line to run."""
    EXTRA_EXPLORATION = 60
    """Play a few more scenarios on such lines, since they may differ for another input."""
    HELPER_CALLS = 50
    """Call an app's changed helpers outside the browser."""
    EDITED_EXPORT = 30
    """Call an export whose own text changed."""
    REACHED_EXPORT = 20
    """Call an export that uses changed code."""
    OTHER_EXPORT = 10


HAS_OWN_TIME_LIMIT = {Kind.CONFIGURED_EXPLORATION, Kind.HELPER_CALLS}
"""These are tried even when the budget is spent, and take nothing from it."""
OPTIONAL = {Kind.EXTRA_FAULT, Kind.EXTRA_EXPLORATION}
"""These would run no new line, so a search that leaves only them untried was not cut short."""
