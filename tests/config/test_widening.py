"""A pull request's config is joined with the base's so that it sees no less."""

import random

import pytest

from behaviordiff.config.binding import binding_edits
from behaviordiff.config.loading import load_config
from behaviordiff.config.settings import Config, Page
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
EITHER_WAY = [
    ("", "locale: de-DE", "changes locale from en-US to de-DE"),
    ("", "timezoneId: Asia/Tokyo", "changes timezoneId from UTC to Asia/Tokyo"),
    ("", "clock: 2031-03-04T15:30:00Z", "sets clock to 2031-03-04 15:30:00+00:00"),
    ("", "confirmationRuns: 20", "changes confirmationRuns from 3 to 20"),
    ("", "functions: {seed: 7}", "changes functions.seed from 12345 to 7"),
    ("explore:", "explore: {seed: 7}", "changes explore.seed from 12345 to 7"),
    ("pages: [{url: /, waitFor: h1}]", "pages: [{url: /, waitFor: html}]", "no longer waits for h1 on /"),
]
BINDING = [
    ("", "thirdParty: block", "changes thirdParty from allow to block"),
    ("", "api: {har: api.har}", "sets api.har to api.har"),
    ("explore:", "explore: {avoid: [button]}", "adds button to explore.avoid"),
    ("explore: {allowWrites: [api.test]}", "explore:", "drops api.test from explore.allowWrites"),
    ("commands: {reset: make seed}", "", "drops commands.reset"),
    ("", "httpCredentials: {username: guest, password: guest}", "changes httpCredentials"),
    ("", "extraHTTPHeaders: {X-Flags: old-cart}", "changes X-Flags in extraHTTPHeaders"),
]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "config.yml").write_text(text)
        return load_config(tmp_path / "config.yml")

    return read


@pytest.mark.parametrize(("base", "pr", "edit"), EDITS + EITHER_WAY)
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
        lines = [draw.choice(edit[:2]) for edit in draw.sample(EDITS + EITHER_WAY, 8)]
        return read("\n".join({line.partition(":")[0]: line for line in lines}.values()))

    for _ in range(60):
        base, pr = any_config(), any_config()
        config, _ = widen(base, pr)
        assert Config.model_validate_json(config.model_dump_json()).model_dump() == config.model_dump()
        assert widen(base, config)[1] == widen(pr, pr)[1] == []


@pytest.mark.parametrize(("base", "pr", "edit"), BINDING)
def test_an_edit_that_protects_a_backend_or_lets_the_run_in_applies_and_is_named(read, base, pr, edit):
    assert widen(read(base), read(pr)) == (read(pr), [])
    assert (list(binding_edits(read(base), read(pr))), list(binding_edits(read(pr), read(pr)))) == ([edit], [])


def test_turning_exploration_on_does_not_reseed_following(read):
    assert widen(read(""), read("explore: {seed: 7}"))[0].explore.seed == 12345


def test_a_key_that_is_added_later_keeps_the_bases_value():
    class Later(Config):
        currency: str = "GBP"

    config, rules = widen(Later(), Later(currency="EUR"))
    assert (config.currency, [rule.edit for rule in rules]) == ("GBP", ["changes currency from GBP to EUR"])
    # Pages are joined field by field, so a new field needs a rule in keep_pages.
    assert set(Page.model_fields) == {"url", "name", "wait_for", "selector", "signed_in"}
