"""What a flow reports, and what it leaves to the page's own comparison."""

import pytest
from capture.flows.played import flow, left_out, play, told
from shop import page, said

pytestmark = pytest.mark.slow

SCRIPT = """\
const opens = async (page) => {
  await page.click('#open');
  await page.waitForSelector('#panel', { timeout: 1500 });
};
module.exports = {
  breaks: opens,
  mended: opens,
  fresh: opens,
  known: opens,
  async hover(page) { await page.hover('#open'); },
};
"""
PANEL = '<button id="open">Open</button><div id="panel" hidden>Sizes{}</div>'
OPENS = '$("#open").onclick = () => { $("#panel").hidden = false };'
HOVER = "#open { background: #eee } #open:hover { background: %s }"
COUNTS = '$("#open").addEventListener("click", () => { $("#n").textContent = $("#n").textContent.replace("0", "1") });'
ADDS = '$("#open").addEventListener("click", () => { $("#panel").innerHTML = `<button id="x" %s></button>` });'
WORKS = page(PANEL.format(""), js=OPENS)
BASE = {
    "/breaks": WORKS,
    "/mended": page(PANEL.format("")),
    "/hover": page(PANEL.format(""), css=HOVER % "#ddf"),
    "/known": page(
        PANEL.format("") + '<p id="n">Basket: 0</p><button id="y" aria-label="Up"></button>',
        js=OPENS + COUNTS + ADDS % "aria-label=Close",
    ),
}
PR = {
    "/breaks": page(PANEL.format(""), js='$("#open").onclick = () => panels.open();'),
    "/mended": WORKS,
    "/fresh": WORKS,
    "/hover": page(PANEL.format(""), css=HOVER % "#fdd"),
    "/known": page(
        PANEL.format("") + '<p id="n">Trolley: 0</p><button id="y"></button>',
        css="h1 { color: #036 }",
        js=OPENS + COUNTS + ADDS % "",
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("findings")


@pytest.fixture(scope="module")
def report(folder):
    names = ["known", "breaks", "mended", "fresh", "hover"]
    return play(folder, {"flows.js": SCRIPT}, BASE, PR, names, captured=["known", "fresh"])


def test_a_flow_that_breaks_has_its_step_error_cause_and_picture(report, folder):
    assert told(report, "breaks") == [
        "1 console regression: New uncaught exception: ReferenceError: panels is not defined",
        "1 interaction regression: The flow now fails: waitForSelector: Timeout 1500ms exceeded;"
        " waiting for locator('#panel') to be visible; it is hidden",
    ]
    (broken,) = [one for one in report.findings if one.rule == "broken"]
    assert (broken.action, broken.source.line) == ("click #open (flows.js:2)", 3)
    assert (folder / "out" / broken.shots[0].pr).is_file()
    assert any(broken.id in cause.effects and "panels" in cause.title for cause in report.causes)


def test_a_flow_that_passes_only_on_pr_is_a_change(report):
    (finding,) = told(report, "mended")
    assert finding.startswith("1 interaction change: The flow passes only on pr; on base it fails")


def test_the_flow_of_a_new_page_adds_nothing_to_that_finding(report):
    assert said(report, "fresh") == ["page change: The page is new: on base it answers 404"]
    assert flow(report, "fresh").compared
    assert not left_out(report, "fresh")


def test_the_end_state_keeps_the_hover(report):
    (finding,) = told(report, "hover")
    assert finding.startswith('1 visual change: button "Open": background')


def test_what_differed_at_load_is_not_repeated_and_hides_nothing(report):
    at_load = [one.title for one in report.findings if one.page == "known" and not one.flow]
    assert all(any(word in title for title in at_load) for word in ("Trolley", "button-name", "color"))
    found = [one for one in report.findings if one.flow == "known"]
    assert sorted((one.category, one.element.selector, one.count) for one in found) == [
        ("a11y", "#x", 1),
        ("dom", "#x", 1),
    ]
