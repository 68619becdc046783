"""Storybook's stories: what they draw beside their root, and their play functions."""

import asyncio

import pytest
from shop import compare, open_shop, said

from behaviordiff.capture.driver import story
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.visit import open_visit
from behaviordiff.config.settings import Page
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.page import diff_page
from behaviordiff.diff.play import with_failed_plays
from behaviordiff.model.sample import Sample

PREVIEW = """<!doctype html><html lang="en"><title>Storybook</title><link rel="icon" href="data:,">
<style>:not(.sb-show-errordisplay) > .sb-errordisplay { display: none }</style>
<body class="sb-show-main"><div class="sb-errordisplay sb-wrapper">Furniture of SIDE</div>
<div id="storybook-root"><button>Remove</button></div><div id="storybook-docs" hidden></div>
<script>
const plays = {
  async "sheet--open"() {
    await new Promise((done) => setTimeout(done, 2100));
    document.body.insertAdjacentHTML("beforeend", '<p style="position: fixed; top: 200px">Remove SIDE?</p>');
  },
  async "form--sent"() { if ("SIDE" === "pr") throw new Error("\\x1b[31mNo thanks\\x1b[39m\\n\\n<div />"); },
  async "form--broken"() { throw new Error("No field on SIDE"); },
  "form--endless": () => new Promise(() => {}),
};
const render = { phase: "playing" }, events = {};
window.__STORYBOOK_PREVIEW__ = { currentRender: render, channel: { last: (name) => events[name] } };
plays[new URLSearchParams(location.search).get("id")]().catch((error) => {
  events.playFunctionThrewException = [error];
  console.error(error);
  document.body.className = "sb-show-errordisplay";
}).then(() => (render.phase = "finished"));
</script>"""
SIDES = [{"/iframe.html": PREVIEW.replace("SIDE", side)} for side in ("base", "pr")]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    pages = [{"url": f"/iframe.html?id={name}", "name": name} for name in ("sheet--open", "form--sent", "form--broken")]
    pages[0]["selector"] = "#storybook-root"
    return compare(tmp_path_factory.mktemp("stories"), *SIDES, pages=pages, confirmationRuns=1)


@pytest.mark.slow
def test_a_portal_that_a_slow_play_function_opens_is_compared(report):
    change = 'change: paragraph: "Remove base?" → "Remove pr?"'
    assert sorted(said(report, "sheet--open")) == [f"dom {change}", f"visual {change}"]


@pytest.mark.slow
def test_a_play_function_that_fails_on_pr_is_one_regression(report):
    assert said(report, "form--sent") == ["page regression: The page now fails its play function: No thanks"]


@pytest.mark.slow
def test_a_play_function_that_fails_on_both_sides_is_only_said(report):
    assert said(report, "form--broken") == []
    (note,) = report.notes
    assert "No field on base; on pr it fails its play function: No field on pr" in note.text


@pytest.mark.slow
def test_a_play_function_that_never_ends_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(story, "PLAY_SECONDS", 0.5)

    async def load():
        async with (
            open_shop(tmp_path, *SIDES) as workspace,
            open_visit(workspace.sides["pr"], workspace.config.viewports[0], 1) as visit,
        ):
            return await load_page(visit, Page(url="/iframe.html?id=form--endless", name="endless"))

    loaded = asyncio.run(load())
    assert (loaded.outcome, loaded.play_failure) == ("ok", "does not finish its play function in 0.5 s")


FAILS = Sample(play_failure="fails its play function: No")


@pytest.mark.parametrize(
    ("base", "pr", "expected"),
    [
        (Sample(outcome="failed", status=404), FAILS, ("new-and-broken", "regression")),
        (FAILS, Sample(), ("fixed", "improvement")),
        (FAILS, Sample(outcome="blank"), ("broken", "regression")),
        (FAILS, Sample(outcome="failed", status=404), ("gone", "regression")),
    ],
)
def test_a_failed_play_function_is_judged_by_the_other_side(base, pr, expected):
    result, _ = diff_page(*with_failed_plays([base], [pr]), BuildNoise(), "desktop")
    assert [(one.evidence.change, one.kind) for one in result.findings] == [expected]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("/iframe.html?viewMode=story&id=form--sent", True),
        ("/kit/iframe?path=/story/form--sent", True),
        ("/iframe.html?id=7", False),
        ("/shop?id=form--sent", False),
    ],
)
def test_a_story_is_known_by_its_url(url, expected):
    assert story.is_story(Page(url=url, name="page")) is expected
