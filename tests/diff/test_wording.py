"""The titles and the keys that are made from evidence."""

from typing import get_args

import pytest

from behaviordiff.diff.keys import key_of
from behaviordiff.diff.titles import describe
from behaviordiff.model.findings.evidence import (
    ElementChange,
    ElementEvent,
    PageChange,
    RequestChange,
    StepChange,
    ValueChange,
)


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ({"property": "theme", "before": "light", "after": "dark"}, "Cookie: theme light → dark"),
        ({"property": "theme", "after": "dark", "quoted": True}, 'Cookie: theme="dark" added'),
        ({"property": "theme", "before": ""}, "Cookie: theme removed"),
        ({"before": "a", "after": "", "quoted": True}, 'Cookie: "a" → ""'),
    ],
)
def test_a_value_change_needs_no_wording_of_its_own(fields, title):
    assert describe(ValueChange(subject="Cookie", **fields)) == title


@pytest.mark.parametrize("change", get_args(ElementEvent))
def test_each_element_change_has_a_title_and_a_key_that_keep_a_page_s_braces(change):
    for reverse in (False, True):
        seen = ElementChange(subject="{x}", change=change, reverse=reverse)
        assert "{x}" in describe(seen)
        assert "{x}" in key_of(seen)


@pytest.mark.parametrize(
    ("seen", "key"),
    [
        (ValueChange(subject="div", property="hidden", after="", quoted=True), 'div: hidden="" added'),
        (ValueChange(subject="/a", property="status", before="200", after="204"), "/a: status 200 → 204"),
        (
            ElementChange(subject="2 links", change="invisible-on-focus", reverse=True, several=True),
            "2 links now shows on focus",
        ),
        (
            ElementChange(subject="2 links", change="covered-by", reverse=True, several=True, first="a", other="b"),
            "2 links are no longer covered by b, first a",
        ),
        (RequestChange(endpoint="/a", change="failed", before="200", after="500"), "/a now fails: 200 → 500"),
        (RequestChange(endpoint="/a", change="polled", base_count=1, pr_count=9), "/a is now requested over and over"),
        (PageChange(change="broken", problem="is blank"), "The page is now blank"),
        (PageChange(change="redirect", before="/a"), "The page no longer redirects (on base: to /a)"),
        (StepChange(change="focus", before="link"), "Nothing has the focus; on base it is on link"),
        (StepChange(change="url", before="/a", after="/b"), "url /a → /b"),
    ],
)
def test_keys_are_spelt_as_in_release_1(seen, key):
    assert key_of(seen) == key
