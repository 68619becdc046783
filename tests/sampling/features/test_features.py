"""Pages and controls that only one side has, in a real browser."""

import pytest
from shop import compare_cases, page, reply

from behaviordiff.model.findings.delivery import Delivery
from behaviordiff.report.formats.html import render_page
from behaviordiff.report.formats.markdown import render_comment

pytestmark = pytest.mark.slow


def button(name, script, more=""):
    """A button whose id is its name, and a paragraph for it to write in."""
    return page(f"<button id={name}>{name}</button><p id=said></p>{more}", js=f'$("#{name}").onclick = {script};')


def say(expression):
    return f'() => {{ $("#said").textContent = {expression} }}'


COUNT = 'let left = 3; const remove = (by) => { $("#left").textContent = `${left -= by} left` };'
ASKS = f"""{COUNT} $("#remove").onclick = () => {{ $("#sure").hidden = false }};
    $("#sure").onclick = () => {{ $("#sure").hidden = true; remove(2) }};"""
TOTAL = 'let rate = 1; $("#sum").onclick = () => { $("#total").textContent = `Total ${14 * rate}` };'
SUM = "<button id=sum>Sum</button><p id=total></p>"
LOGS = 'addEventListener("click", () => console.error("no counter is set up"));'
REMOVE = "<button id=remove>Remove</button><p id=left>3 left</p>"
BUILD = "<button id=stamp>Stamp</button><p id=build></p>"
STAMP = "stamp.onclick = () => build.replaceChildren(`Build ${self.n}`);"
STAMPS = f"{STAMP} about.onclick = () => said.replaceChildren(`Build ${{self.n}}`);"
SEND = 'fetch("/order", {method: "POST", headers: {"content-type": "application/json"}, body: \'{"qty": %d}\'})'
MENU = "<button popovertarget=menu>Save</button><ul id=menu popover role=group><li><a href=#text>Text</a>%s</ul>"
SWITCH = '<p>Set <label><input type=checkbox hidden id=%s><b style="padding: 9px; background: green"></b></label></p>'
CASES = {
    "throws": (page(), button("Wrap", '() => $("#paper").remove()')),
    "works": (page(), button("Tip", say('"Water in the morning"'))),
    "computed": (page(), button("Weigh", say("`About ${window.grams} grams`"))),
    "quoted": (
        page(),
        {"/": button("Quote", 'async () => { said.append((await (await fetch("/quote")).json()).text) }')},
    ),
    "dialog": (page(), button("Ask", '() => $("dialog").showModal()', "<dialog aria-label=Ask><input id=q></dialog>")),
    "wrong": (page(), button("Stock", '() => fetch("/stocks")')),
    "refused": (page(), {"/": button("Save", '() => fetch("/save")'), "/save": reply("No", 422)}),
    "old-error": (page("<button>Old</button>", js=LOGS), page("<button>Old</button><button>Fresh</button>", js=LOGS)),
    "gone": (button("Print", say('"Sent to the printer"')), page("<p id=said></p>")),
    "deaf": (
        page("<p id=more>More</p>", js='$("#more").onclick = () => more.append("!")'),
        page("<p id=more>More</p>"),
    ),
    "asks": (
        page(REMOVE, js=f'{COUNT} $("#remove").onclick = () => remove(1);'),
        page(f"{REMOVE}<button id=sure hidden>Sure</button>", js=ASKS),
    ),
    "breaks-old": (
        page(SUM, js=TOTAL),
        page(f"<button id=vat>Vat</button>{SUM}", js=f"{TOTAL} vat.onclick = () => rate = NaN"),
    ),
    "new-page": ({}, page("<button>Fine</button>", js="null.size")),
    "bare-404": ({"/": reply("", 404)}, button("Send", '() => $("#paper").remove()')),
    "old-text": (page(BUILD, js=STAMP), page(f"{BUILD}<button id=about>About</button><p id=said></p>", js=STAMPS)),
    "old-menu": (page(MENU % ""), page(MENU % "<li><a href=#html>HTML</a>")),
    "switch": (
        page(SWITCH % "bold"),
        page(SWITCH % "bold" + SWITCH % "tabs", js='$("#tabs").onchange = () => $("#paper").remove()'),
    ),
    "sends-later": (
        {"/": page(REMOVE, js=f'$("#remove").onclick = () => {SEND % 2};'), "/order": "{}"},
        {"/": page(f"{REMOVE}<button id=sure hidden>Sure</button>", js=ASKS.replace("remove(2)", SEND % 0))},
    ),
}
CASES["sends-later"][1]["/order"] = "{}"
CASES["quoted"][1]["/quote"] = '{"text": "Return null to stop"}'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture(scope="module")
def report(folder):
    return compare_cases(folder, CASES, explore={"scenarioBudget": 2, "maxSteps": 3}, confirmationRuns=2)


def regressions(report, name):
    return [one for one in report.findings if one.page == name and one.kind == "regression"]


def uses(report, name):
    return [(use.side, use.steps, use.does) for one in report.findings if one.page == name for use in one.uses]


@pytest.mark.parametrize(
    ("name", "steps", "words"),
    [
        ("throws", ['Click button "Wrap"'], "TypeError"),
        ("computed", ['Click button "Weigh"'], 'broken value: "About undefined grams"'),
        ("dialog", ['Click button "Ask"'], "(label)"),
        ("wrong", ['Click button "Stock"'], "/stocks is new, and fails: 404"),
        ("breaks-old", ['Click button "Vat"', 'Click button "Sum"'], "Total NaN"),
        ("new-page", ["Open the page"], "TypeError"),
        ("bare-404", ['Click button "Send"'], "TypeError"),
    ],
)
def test_a_fault_in_what_is_new_is_a_regression_with_its_fewest_steps(report, name, steps, words):
    [finding] = regressions(report, name)
    assert finding.witness.steps == steps
    assert words in finding.title


@pytest.mark.parametrize("name", ["works", "quoted", "refused", "old-error", "old-text", "old-menu"])
def test_a_new_control_is_used_and_is_not_blamed_for_what_is_no_fault_of_its_own(report, name):
    assert uses(report, name)
    assert regressions(report, name) == []


def test_a_feature_is_one_entry_that_says_what_it_does_with_a_picture_and_a_video(report, folder):
    assert uses(report, "works") == [("pr", ['Click button "Tip"'], 'shows text "Water in the morning"')]
    [use] = [use for one in report.findings if one.page == "works" for use in one.uses]
    assert all((folder / path).stat().st_size for path in (use.shots.pr, *(video.path for video in use.videos)))
    section = render_comment(report, Delivery()).partition("### New in this pull request")[2]
    assert "Water in the morning" in section.partition("<details")[0]
    assert "Water in the morning" in render_page(report, folder, Delivery())


def test_a_dialog_that_a_new_button_opens_is_part_of_that_button_s_entry(report):
    changes = {one.id for one in report.findings if one.page == "dialog" and one.kind == "change" and one.element}
    holding = [cause for cause in report.causes if changes & {*cause.findings, *cause.effects}]
    assert any("Ask" in cause.title and any("dialog" in one.title for one in cause.consequences) for cause in holding)


def test_a_control_that_is_gone_says_what_it_did(report):
    assert uses(report, "gone") == [("base", ['Click button "Print"'], 'shows text "Sent to the printer"')]


def test_an_element_that_lost_its_listener_is_still_used_on_both_sides(report):
    [finding] = [one for one in report.findings if one.page == "deaf" and one.witness]
    assert finding.witness.steps == ['Click p "More"']


def test_the_comparison_goes_on_after_a_step_that_only_the_pull_request_needs(report):
    ends = [(one.witness.base, one.witness.pr) for one in report.findings if one.page == "asks" and one.witness]
    assert any("2 left" in base and "1 left" in pr for base, pr in ends), ends


def test_what_is_sent_after_a_new_confirmation_is_compared_with_what_the_base_sent_at_once(report):
    findings = [one for one in report.findings if one.page == "sends-later" and one.witness]
    assert any("qty: 2 → 0" in text for one in findings for text in (one.title, *one.details))


def test_a_new_switch_beside_others_that_look_the_same_is_used(report):
    assert any("TypeError" in finding.title for finding in regressions(report, "switch"))
