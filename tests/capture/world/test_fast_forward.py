"""While a page only waits for a timer, its clock jumps ahead, and the page cannot tell."""

import asyncio
import json
import time

import pytest
from shop import open_shop, page, reply

from behaviordiff.capture.driver.input import click
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import open_visit

pytestmark = pytest.mark.slow


def load(folder, js, in_real_time=False, clicks=False):
    """Returns the page's `seen` once it has settled, and the seconds that took."""

    async def visit_page():
        button = "<button style='position:fixed;inset:10px;width:99px;height:99px'>Add</button>"
        site = {"/": page(button, js=f"window.seen = [];{js}"), "/slow": reply("{}", delay=0.6)}
        async with (
            open_shop(folder, site, site) as workspace,
            open_visit(workspace.sides["pr"], workspace.config.viewports[0], 1) as visit,
        ):
            visit.in_real_time, began = in_real_time, time.monotonic()
            await load_page(visit, workspace.run.pages[0])
            if clicks:
                await visit.begin(800)
                await click(visit, (20, 20))
                await settle(visit)
            return json.loads(await visit.evaluate_in_page("JSON.stringify(seen)")), time.monotonic() - began

    return asyncio.run(visit_page())


@pytest.mark.parametrize("in_real_time", [False, True])
def test_timers_keep_their_order_and_every_clock_agrees(tmp_path, in_real_time):
    js = """const [date, clock] = [Date.now(), performance.now()];
    const dropped = setTimeout(() => seen.push("dropped"), 1500);
    const ticks = setInterval(() => seen.push("tick"), 700);
    setTimeout(() => { seen.push("first"); clearTimeout(dropped) }, 1000);
    setTimeout(() => requestAnimationFrame((frame) => {
      clearInterval(ticks);
      const passed = [Date.now() - date, performance.now() - clock, new Event("x").timeStamp - clock, frame - clock];
      seen.push(passed.every((ms) => ms > 1800 && ms < 3500));
    }), 1900);"""
    seen, seconds = load(tmp_path, js, in_real_time)
    assert seen == ["tick", "first", "tick", True]
    assert seconds > 1.9 or not in_real_time


def test_the_wait_is_skipped(tmp_path):
    # The timeline of animations is the one clock that keeps the real time.
    js = "const start = document.timeline.currentTime;"
    js += "setTimeout(() => seen.push(document.timeline.currentTime - start), 1990);"
    assert load(tmp_path, js)[0][0] < 1700


def test_a_time_limit_is_not_brought_forward_while_its_answer_is_on_the_way(tmp_path):
    js = """const limit = setTimeout(() => seen.push("late"), 1990);
    fetch("/slow").then(() => { clearTimeout(limit); seen.push("answered") });"""
    assert load(tmp_path, js)[0] == ["answered"]


def test_a_slow_click_shows_no_tooltip(tmp_path):
    js = """let tip;
    $("button[style]").onmouseenter = () => { tip = setTimeout(() => seen.push("tip"), 30) };
    $("button[style]").onmouseleave = () => clearTimeout(tip);
    $("button[style]").onmousedown = () => {
      for (const end = Date.now() + 150; Date.now() < end; );
      seen.push("down");
    };"""
    assert load(tmp_path, js, clicks=True)[0] == ["down"]


def test_the_clock_does_not_go_back_at_a_reload(tmp_path):
    js = """if (localStorage.saved) seen.push(Date.now() >= localStorage.saved, sessionStorage.length);
    else setTimeout(() => { localStorage.saved = Date.now(); location.reload() }, 1900);"""
    assert load(tmp_path, js)[0] == [True, 0]
