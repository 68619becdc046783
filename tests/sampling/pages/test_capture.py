"""How often a page is captured, and with which collectors, in a real browser."""

import asyncio

import pytest
from shop import open_shop, page

from behaviordiff.analysis.assembly import build_report
from behaviordiff.sampling.pages.capture import sample_pages

pytestmark = pytest.mark.slow

VIEWPORTS = [{"name": "wide", "width": 640, "height": 400}, {"name": "narrow", "width": 320, "height": 400}]
NARROW = "@media (max-width: 400px) { h1 { color: #eee } }"
FADING = """const animate = (ms, draw, start = performance.now()) => requestAnimationFrame(function step(now) {
        draw(Math.min(1, (now - start) / ms));
        if (now - start < ms) requestAnimationFrame(step);
    });
    animate(1700, () => {});
    addEventListener("scroll", () => animate(900, (part) => ($("h1").dataset.faded = part)), { once: true });"""


def test_only_what_can_show_a_difference_is_repeated(tmp_path):
    fading = page("<p style='height: 600px'></p>", js=FADING)
    base = {"/edited": page("<p>Ink</p>"), "/alike": page(), "/fading": fading}
    pr = {"/edited": page("<p>Pens</p>", css=NARROW), "/alike": page() + "<!-- -->", "/fading": fading}

    async def sample():
        async with open_shop(tmp_path, base, pr, pages=[*base], viewports=VIEWPORTS) as workspace:
            await sample_pages(workspace, workspace.run.pages)
            return workspace, workspace.run

    workspace, run = asyncio.run(sample())

    def samples(name):
        return [workspace.folder.samples(workspace.folder.place("pr", name, one["name"])) for one in VIEWPORTS]

    assert [len(taken) for taken in samples("edited")] == [1, 3]
    assert [[one.violations is not None for one in taken] for taken in samples("alike")] == [[True], [False]]
    assert all('k="data-faded" v="1"' in taken[0].snapshot.xml for taken in samples("fading"))
    report = build_report(workspace.folder, run, workspace.captured.results)
    assert report == build_report(workspace.folder, run)
    assert [one.viewports for one in report.findings if one.rule == "color-contrast"] == [["narrow"]]
