import random
import re
import shutil
from io import BytesIO
from pathlib import Path

import lxml.html
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from report.records import CART, CART_DIFF, finding, hostile_text, judged, metric, page, repainted, report_saying

from behaviordiff.capture.driver.browser import executable
from behaviordiff.config.settings import Config
from behaviordiff.model.delivery import Delivery, Trend
from behaviordiff.model.finding import Remark, Video, Witness
from behaviordiff.model.report import FlowResult, Totals
from behaviordiff.report.formats import html
from behaviordiff.report.formats.html import render_page

PHONE = {"width": 375, "height": 700}


def filmed(folder):
    """A flow whose second step begins 0.2 s into the base's video and 0.9 s into the pr's."""
    videos = []
    for side, second in (("base", 0.2), ("pr", 0.9)):
        shutil.copy(Path(__file__).with_name("grey.webm"), folder / f"{side}.webm")
        videos.append(Video(viewport="desktop", side=side, path=f"{side}.webm", step_seconds=[0, second]))
    return FlowResult(name="buy", page="cart", compared=True, steps=["click Add", "click Pay"], videos=videos)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable())


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    slow = metric(low=380, high=460, pairs=7, threshold=200)
    report = judged(
        repainted(folder),
        finding("interaction diverged", "Pay does nothing", "regression", "cart", flow="buy", step=2),
        finding("network failed", "GET /api/" + "long" * 40, "regression", subjects=["url:/a"]),
        finding("console error", "No cart", "regression", subjects=["after:url:/a"], before="a", after="b"),
        finding("performance lcp", "LCP +420ms", "regression", metric=slow),
        finding("interaction witness", "Enter differs", witness=Witness(steps=["Press Enter"], script="x")),
        finding("a11y label", "A label was added", "improvement"),
        pages=[page(metrics=[slow], base=Totals(), pr=Totals()), page("cart")],
        flows=[filmed(folder)],
        not_compared=[Remark(page="blog", text="It answers 404.")],
        unstable=[Remark(page="home", text="The clock")],
        hidden={"elements": 2},
        coverage=CART,
        diffs=[CART_DIFF],
        config=Config(fail_on="regression"),
    )
    trend = Trend(page="home", metric="LCP", unit="ms", commits=list("abcde"), values=[600, 620, 590, 610, 600])
    (folder / "report.html").write_text(render_page(report, folder, Delivery(trends=[trend])), encoding="utf-8")
    return (folder / "report.html").as_uri()


@pytest.fixture
def visit(browser, sample):
    tabs, trouble = [], []

    def open_tab(**options):
        tabs.append(tab := browser.new_page(**options))
        tab.on("request", lambda request: request.url.startswith(("data:", sample)) or trouble.append(request.url))
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("pageerror", lambda error: trouble.append(error))
        tab.goto(sample)
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert trouble == []


@pytest.mark.parametrize("options", [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}])
@pytest.mark.slow
def test_it_has_no_violations_and_does_not_scroll_sideways(visit, options):
    tab = visit(**options)
    tab.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    violations = Axe().run(tab, options={"preload": False, "resultTypes": ["violations"]}).response["violations"]
    assert [(violation["id"], violation["nodes"][0]["html"]) for violation in violations] == []
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.slow
def test_without_javascript_it_reads_and_switches_views(visit):
    tab = visit(java_script_enabled=False)
    expect(tab.get_by_role("heading", level=3)).to_have_count(6)
    expect(tab.get_by_role("searchbox")).to_be_hidden()
    expect(tab.get_by_label("Slider")).to_be_hidden()
    expect(tab.locator(".viewer img:visible")).to_have_count(2)
    tab.get_by_label("Overlay").check()
    expect(tab.locator(".viewer img:visible")).to_have_attribute("alt", "The pixels that differ on home")


@pytest.mark.slow
def test_filters_narrow_the_list(visit):
    tab = visit()
    titles = tab.locator("h3:visible")
    tab.get_by_label("Kind").select_option("regression")
    expect(tab.get_by_role("status")).to_have_text("Showing 3 of 6")
    tab.get_by_label("Page", exact=True).select_option("home")
    expect(titles).to_have_count(2)
    tab.get_by_role("searchbox").fill("lcp")
    expect(titles).to_have_text(["LCP +420ms"])


@pytest.mark.slow
def test_the_slider_uncovers_one_side_or_the_other(visit):
    tab = visit()
    tab.get_by_label("Slider").check()
    for value, colour in (("90", (0x12, 0x37, 0x2A)), ("10", (0x8A, 0x1C, 0x1C))):
        tab.get_by_label("Border between base and pr").fill(value)
        image = Image.open(BytesIO(tab.locator(".viewer .pr .frame").screenshot())).convert("RGB")
        assert image.getpixel((image.width // 2, image.height // 2)) == colour


@pytest.mark.slow
def test_videos_seek_and_play_by_step(visit):
    tab = visit()
    expect(tab.locator(".diverges")).to_have_text("click Pay diverges here")
    tab.wait_for_function("() => [...document.querySelectorAll('video')].every((video) => video.readyState)")
    times = "[...document.querySelectorAll('video')].map((video) => video.currentTime)"
    assert tab.evaluate(times) == pytest.approx([0.2, 0.9]), "they open at the step that diverges"
    tab.get_by_role("button", name="click Add").click()
    assert tab.evaluate(times) == [0, 0]
    tab.evaluate("() => (document.querySelector('video').onpause = ({ target }) => (window.waited ||= !target.ended))")
    tab.get_by_role("button", name="Play in step").click()
    expect(tab.get_by_role("button", name="Play in step")).to_be_visible(timeout=15000)
    assert tab.evaluate("window.waited"), "the base waits at step 2 for the pr"
    assert min(tab.evaluate(times)) > 1.3


def test_no_string_of_a_report_becomes_markup(tmp_path):
    def markup(text):
        root = lxml.html.fromstring(render_page(report_saying(text), tmp_path, Delivery(notices=[text()])))
        return [(node.tag, sorted(node.attrib)) for node in root.iter()]

    names = (f"name{number}" for number in range(1000))
    expected = markup(lambda: next(names))
    for seed in range(20):
        dice = random.Random(seed)
        assert markup(lambda dice=dice: f"{hostile_text(dice)} {dice.random()} {hostile_text(dice)}") == expected


def test_a_video_outside_the_folder_is_not_embedded(tmp_path):
    flow = filmed(tmp_path)
    (folder := tmp_path / "out").mkdir()
    escaping = [video.model_copy(update={"path": f"../{video.path}"}) for video in flow.videos]
    assert "data:video" in render_page(judged(flows=[flow]), tmp_path, Delivery())
    assert "data:video" not in render_page(
        judged(flows=[flow.model_copy(update={"videos": escaping})]), folder, Delivery()
    )


def test_a_page_taller_than_webp_allows_is_cropped(tmp_path):
    report = judged(repainted(tmp_path, size=(200, 20000), box=(50, 19000, 150, 19040)))
    root = lxml.html.fromstring(render_page(report, tmp_path, Delivery()))
    assert root.xpath("//img/@height") == ["180", "180", "8000", "8000"]
    assert "the top only" in root.text_content()


def test_past_its_limit_it_drops_the_least_useful_media_and_says_so(tmp_path, monkeypatch):
    edits = [repainted(tmp_path, name, size=(300, 400), box=(9, 9, 99, 99)) for name in "abc"]
    for file in tmp_path.glob("*.png"):
        Image.frombytes("RGB", (300, 400), random.Random(file.name).randbytes(360_000)).save(file)
    monkeypatch.setattr(html, "LIMIT_BYTES", 420_000)
    text = render_page(judged(*edits), tmp_path, Delivery())
    assert len(text.encode()) <= 420_000
    assert re.search(r"leaves out (\d close-ups?, )?3 whole pages", text)
    assert lxml.html.fromstring(text).xpath("//*[@id='entry-1']//img")
