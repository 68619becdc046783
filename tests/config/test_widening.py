"""A pull request's config is joined with the base's so that it sees no less."""

import random

import pytest

from behaviordiff.config.loading import load_config
from behaviordiff.config.settings import Config
from behaviordiff.config.widening import widen

PHONE = "{name: phone, width: 375, height: 812}"
WIDE = "{name: wide, width: 1280, height: 720}"
EDITS = [
    ("pages: [/, /a]", "pages: [/]", "drops the page /a"),
    ("pages: [/]", "pages: [{url: /, selector: nav}]", "limits the page / to nav"),
    (f"viewports: [{WIDE}, {PHONE}]", f"viewports: [{WIDE}]", "drops the viewport phone (375x812)"),
    ("pages: [{url: /, waitFor: h1}]", "pages: [/]", "no longer waits for h1 on /"),
    ("mask: [.a]", "mask: [.a, .b]", "adds .b to mask"),
    ("", "ignore: {urls: [/api]}", "adds /api to ignore.urls"),
    ("", "thresholds: {bundleSize: 50}", "changes thresholds.bundleSize from 5 to 50"),
    ("thresholds: {tti: 300}", "", "drops thresholds.tti: 300"),
    ("failOn: change", "failOn: regression", "changes failOn from change to regression"),
    ("minCoverage: 80", "", "drops minCoverage: 80"),
    ("", "follow: false", "turns follow off"),
    ("", "follow: {pages: 0}", "changes follow.pages from 20 to 0"),
    ("", "timing: false", "turns timing off"),
    ("timing: {throttle: slow-4g}", "", "changes timing.throttle from slow-4g to broadband"),
    ("explore:", "", "turns explore off"),
    ("discover: links", "discover: {source: links, exclude: [/a]}", "adds /a to discover.exclude"),
    ("", "api: {faults: false}", "turns api.faults off"),
    ("tests: e2e/*.spec.ts", "tests: none.spec.ts", "changes tests from e2e/*.spec.ts to none.spec.ts"),
    ("interactions: flows.ts", "", "drops interactions: flows.ts"),
]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "config.yml").write_text(text)
        return load_config(tmp_path / "config.yml")

    return read


@pytest.mark.parametrize(("base", "pr", "edit"), EDITS)
def test_an_edit_that_narrows_is_named_and_left_out(read, base, pr, edit):
    config, rules = widen(read(base), read(pr))
    assert (config.model_dump(), [rule.edit for rule in rules]) == (read(base).model_dump(), [edit])


@pytest.mark.parametrize(("pr", "base", "edit"), [edit for edit in EDITS if "tests" not in edit[0]])
def test_the_opposite_edit_applies_at_once(read, base, pr, edit):
    assert widen(read(base), read(pr)) == (read(pr), [])


def test_listing_a_discovered_page_cannot_narrow_it(read):
    config, rules = widen(read("discover: sitemap"), read("discover: sitemap\npages: [{url: /a, selector: footer}]"))
    assert ([page.selector for page in config.pages], rules[0].edit) == ([None], "limits the page /a to footer")


def test_a_name_that_now_means_something_else_keeps_both(read):
    base = read(f"pages: [{{name: shop, url: /a}}]\nviewports: [{PHONE}]")
    pr = read(f"pages: [{{name: shop, url: /b}}]\nviewports: [{PHONE.replace('375', '900')}]")
    config, _ = widen(base, pr)
    assert [(page.name, page.url) for page in config.pages] == [("shop", "/b"), ("shop (base)", "/a")]
    assert [(one.name, one.width) for one in config.viewports] == [("phone", 900), ("phone (base)", 375)]
    assert config.timing.viewports == ["phone", "phone (base)"]


def test_the_wider_config_is_valid_and_drops_nothing_of_the_bases(read):
    draw = random.Random(19)

    def any_config():
        lines = [draw.choice(edit[:2]) for edit in draw.sample(EDITS, 8)]
        return read("\n".join({line.partition(":")[0]: line for line in lines}.values()))

    for _ in range(60):
        base, pr = any_config(), any_config()
        config, _ = widen(base, pr)
        assert Config.model_validate_json(config.model_dump_json()).model_dump() == config.model_dump()
        assert widen(base, config)[1] == widen(pr, pr)[1] == []
