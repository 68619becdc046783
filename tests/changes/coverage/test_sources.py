"""The sources that read a page, on records. Each piece of evidence that counts has a twin that must not."""

import pytest

from behaviordiff.changes.coverage.sources.interface import PageEvidence
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import read_changes
from behaviordiff.changes.project import Project


def track(path, old, new, others=None):
    sources = {path: new} | (others or {})
    tracker = Tracker(read_changes({path: (old.encode(), new.encode())}), Project(list(sources), sources.get))
    return tracker, tracker.files[0]


def show(tracker, xml="", rules=None, requested=(), in_view=()):
    tracker.total |= tracker.read_page(PageEvidence("/", xml, rules or {}, list(requested), list(in_view)))


@pytest.mark.parametrize(
    ("sheet", "state", "lines_left"),
    [("/cart.css", "applied", 0), ("/cart.css", "other-media", 1), ("/other.css", "applied", 1)],
)
def test_a_rule_counts_where_it_applies_from_its_own_sheet(sheet, state, lines_left):
    tracker, _ = track("cart.css", ".a { top: 0 }", ".a { top: 1px }", {"other.css": ".a { top: 1px }"})
    show(tracker, rules={rule: {sheet: state} for rule in tracker.rules.sought})
    assert tracker.lines_left == lines_left


@pytest.mark.parametrize(("shown", "lines_left"), [("Your basket is empty", 0), ("Two things to pay", 1)])
def test_a_branch_of_a_template_counts_once_its_text_is_on_a_page(shown, lines_left):
    template = "<h1>Garden shop</h1>\n{% if none %}\nYour basket is §\n{% else %}\nTwo things to pay\n{% endif %}"
    tracker, _ = track("views/cart.njk", template.replace("§", "bare"), template.replace("§", "empty"))
    show(tracker, xml=f"<t>Garden shop</t><t>{shown}</t>")
    assert tracker.lines_left == lines_left


def test_a_picture_counts_in_view_and_not_when_it_is_only_requested():
    tracker, file = track("src/logo.png", "old", "new")
    show(tracker, requested=["/assets/logo-B3x9kQ.png"])
    assert file not in tracker.total.nearness
    assert tracker.explain(file).startswith("A page requested it")
    show(tracker, in_view=["/assets/logo-B3x9kQ.png"])
    assert file in tracker.total.nearness


@pytest.mark.parametrize(("address", "counts"), [("/fonts/fern.woff2", True), ("/other/fern.woff2", False)])
def test_a_font_counts_once_it_is_requested(address, counts):
    tracker, file = track("public/fonts/fern.woff2", "old", "new")
    show(tracker, requested=[address])
    assert (file in tracker.total.nearness) == counts
