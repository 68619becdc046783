"""Exploration in a real browser: what it finds, what it leaves alone, and where it stops."""

import asyncio
import json
import subprocess
import sys
from itertools import count

import pytest
from shop import SMALL, open_shop, reply, serving

from behaviordiff.analysis.assembly import build_report
from behaviordiff.analysis.exploration import stored_explorations
from behaviordiff.config.settings import Explore
from behaviordiff.model.folder import RunFolder
from behaviordiff.sampling.explore.pages import explore_in_full
from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.sampling.explore.witnesses import WitnessFinder
from behaviordiff.sampling.phases import sample_run
from behaviordiff.scenarios.actions.keyboard import PressEscape
from behaviordiff.scenarios.actions.navigation import GoBack
from behaviordiff.scenarios.actions.table import ACTIONS
from behaviordiff.scenarios.log import ExplorationLog, exploration_file
from behaviordiff.scenarios.wording import label

pytestmark = pytest.mark.slow

SIGN_IN = "export async function enter(page) { await page.evaluate(() => { localStorage.user = 'ada' }) }\n"


def app(body, js=""):
    return f"""<!doctype html><html lang=en><title>Seeds</title><link rel=icon href=data:,>
        <main><h1>Seeds and bulbs for every kind of garden</h1>{body}<p id=note></p></main>
        <script>const $ = (s) => document.querySelector(s), say = (text) => $("#note").textContent = text;
        {js}</script>"""


def explore(folder, base, pr, **explore):
    """The exploration's part of the report, and what it stored."""

    async def sample():
        async with open_shop(folder, base, pr, explore=explore, confirmationRuns=2) as workspace:
            await explore_in_full(workspace, workspace.run.pages[0], {("home", "small")})
        return workspace.run

    report = build_report(RunFolder(folder), asyncio.run(sample()))
    stopped = [remark.text for remark in report.not_compared if remark.category == "interaction"]
    return report, stopped, stored_explorations(RunFolder(folder), "home")[0]


def in_lane(folder, html, work, pr=None, **settings):
    async def play():
        opening = open_shop(folder, html, pr or html, **settings)
        async with opening as workspace, workspace.guarded(Explore()) as guard:
            tabs = TabPair(workspace, workspace.run.pages[0], workspace.config.viewports[0], guard)
            try:
                await work(tabs, workspace)
            finally:
                await tabs.close()

    asyncio.run(play())


async def use(paired_play, how, name, **more):
    control = next(
        one for one in paired_play.page_controls.controls if name in label(one.target) and how in one.uses + one.guesses
    )
    assert await paired_play.step(ACTIONS[how](target=control.target, **more))
    return paired_play.base.steps[-1].snapshot.xml


def test_an_error_is_found_beside_noise_and_a_change_at_load(tmp_path):
    lots = count(100)

    def side(heading, read):
        body = (
            f"<h2>{heading}</h2><button id=draw>Draw</button><button id=drop>Drop</button><button id=sow>Sow</button>"
        )
        js = f"""let seed = {{name: "pea"}};
            $("#draw").onclick = async () => say(await (await fetch("/lot")).text());
            $("#drop").onclick = () => {{ seed = null; }};
            $("#sow").onclick = () => {{ $("h1").textContent = "Sown: " + {read}; }};"""
        return {"/": app(body, js), "/lot": lambda hits: f"Lot {next(lots)}"}

    report, stopped, _ = explore(tmp_path, side("Spring", "seed?.name"), side("Summer", "seed.name"), scenarioBudget=3)
    (finding,) = report.findings
    assert (finding.category, finding.rule, finding.kind) == ("interaction", "witness", "regression")
    assert finding.witness.steps == ['Click button "Drop"', 'Click button "Sow"']
    assert "Sown: undefined" in finding.witness.base and "TypeError" in finding.witness.pr
    assert [(video.side, len(video.step_seconds)) for video in finding.videos] == [("base", 2), ("pr", 2)]
    assert all(drop[0] < sow[0] for drop, sow in (video.step_points for video in finding.videos))
    assert all((tmp_path / video.path).read_bytes()[4:8] == b"ftyp" for video in finding.videos)
    assert any('Click button "Draw"' in remark.text for remark in report.unstable) and not stopped


def test_a_password_that_one_side_keeps_in_its_field_hides_nothing(tmp_path):
    body = "<form onsubmit='return false'><input type=password aria-label=Password></form>"
    pr = app(body, "onsubmit = ({target}) => { if (target[0].value.length > 9) { target.reset(); null.user } };")
    (finding,) = explore(tmp_path, app(body), pr, scenarioBudget=2, maxSteps=2)[0].findings
    assert finding.kind == "regression" and len(finding.witness.steps) == 1


def test_a_control_that_only_a_style_covers_is_a_witness(tmp_path):
    def side(layer):
        return app(f"""<button onclick="$('section').hidden = false">Open</button><section hidden>
            <div style="position: fixed; inset: 0; z-index: 1"></div>
            <button style="position: relative; z-index: {layer}">Save</button></section>""")

    (finding,) = explore(tmp_path, side(2), side(0), scenarioBudget=1, maxSteps=1)[0].findings
    assert finding.title == 'Click button "Open": button "Save" is covered'
    assert finding.witness.base == 'has button "Save" within reach'


def test_a_step_after_which_the_controls_cannot_be_listed_keeps_its_error(tmp_path):
    base, pr = (app("<button>Go</button>", f"onclick = () => {{ {js} }}") for js in ("", "Map.groupBy = null; null.go"))
    (finding,) = explore(tmp_path, base, pr, scenarioBudget=1, maxSteps=2)[0].findings
    assert (finding.kind, finding.witness.steps) == ("regression", ['Click button "Go"'])


def test_a_way_to_a_new_page_is_a_witness_if_base_goes_elsewhere(tmp_path):
    def side(path):
        return {"/": app(f"<button onclick=\"location = '{path}'\">Pay</button>"), path: app("Thanks")}

    async def sample():
        settings = {"pages": ["/", "/promo"], "explore": {"scenarioBudget": 1, "maxSteps": 1}, "confirmationRuns": 1}
        async with open_shop(tmp_path, side("/till"), side("/promo"), timing=False, **settings) as workspace:
            return await sample_run(workspace)

    titles = [finding.title for finding in build_report(RunFolder(tmp_path), asyncio.run(sample())).findings]
    assert 'Click button "Pay": Leads to /promo, not to /till' in titles
    assert "The page is new: on base it answers 404" in titles


def test_what_lies_behind_a_dialog_or_a_slow_timer_is_found(tmp_path):
    def side(word):
        body = "<button id=ask>Rename</button> <button id=slow>Invite</button> <button id=slower>Export</button>"
        js = f"""ask.onclick = () => {{ const name = prompt("Name?"); if (name) say(name + " is {word}"); }};
            slow.onclick = () => setTimeout(() => say("The invitation is {word}"), 1000);
            slower.onclick = () => setTimeout(() => say("The file is {word}"), 60_000);"""
        return app(body, js)

    report, _, _ = explore(tmp_path, side("saved"), side("lost"), scenarioBudget=5, maxSteps=3)
    assert {finding.title: finding.witness.steps[1:] for finding in report.findings} == {
        'Click button "Rename" and accept the dialog: paragraph: "Apple is saved" → "Apple is lost"': [],
        'Click button "Invite", then wait: paragraph: "The invitation is saved" → "The invitation is lost"': [
            "Wait 3 seconds"
        ],
        'Click button "Export", then wait: paragraph: "The file is saved" → "The file is lost"': ["Wait 60 seconds"],
    }


def test_a_timer_that_is_not_waited_for_is_listed(tmp_path):
    buttons = "".join(f"<button>Export {name}</button>" for name in ("bulbs", "seeds", "tools", "pots"))
    html = app(
        buttons, 'for (const one of $("main").children) if (one.type) one.onclick = () => setTimeout(Date, 60_000);'
    )
    report, _, _ = explore(tmp_path, html, html, scenarioBudget=2, maxSteps=4)
    (skipped,) = report.explorations[0].skipped
    assert skipped.startswith('long timers that were not waited for (Click button "Export')


async def clicked(tabs, names):
    async with tabs.paired_play() as paired_play:
        for name in names:
            await use(paired_play, "click", name)
        return await paired_play.finish()


def examined(folder, base, pr, *scenarios):
    """The witnesses for scenarios that are given as the names of buttons."""
    witnesses = []

    async def work(tabs, workspace):
        page = workspace.config.pages[0]
        finder = WitnessFinder(workspace, page, [tabs], deadline=float("inf"), max_witnesses=10)
        for number, scenario in enumerate(scenarios, 1):
            await finder.examine(await clicked(tabs, scenario), number)
        log = ExplorationLog(viewport="small", cases=finder.witnesses)
        workspace.folder.save(exploration_file(workspace.folder, page.name), log)
        witnesses.extend(build_report(workspace.folder, workspace.folder.run()).findings)

    in_lane(folder, base, work, pr, confirmationRuns=1, explore={})
    return [finding.witness.steps for finding in witnesses]


def test_a_fault_of_another_control_is_not_filed_under_one_that_looks_alike(tmp_path):
    def side(plan):
        js = f"""save.onclick = () => fetch("/?plan={plan}");
            show.onclick = () => {{ fetch("/?report={plan}"); say("Your plan: {plan}"); }};"""
        return app("<button id=save>Save</button> <button id=show>Show</button>", js)

    found = examined(tmp_path, side("pro"), side("free"), ["Save"], ["Show"])
    assert sorted(found) == [['Click button "Save"'], ['Click button "Show"']]


def test_one_exception_is_one_witness_whatever_it_leaves_on_the_page(tmp_path):
    body = "<button id=paid>Paid</button> <button id=back>Refund</button>"
    js = 'paid.onclick = () => say("Paid in full"); back.onclick = () => say({});'
    base, pr = app(body, js.format('"Refunded"')), app(body, js.format("back.order.date"))
    assert examined(tmp_path, base, pr, ["Refund"], ["Paid", "Refund"]) == [['Click button "Refund"']]


def test_a_difference_that_does_not_repeat_is_no_finding(tmp_path):
    html = app("<button>Ask</button>", '$("button").onclick = async () => say(await (await fetch("/a")).text());')
    base, pr = {"/": html, "/a": "Yes"}, {"/": html, "/a": lambda hits: "No" if hits <= 3 else "Yes"}
    report, _, _ = explore(tmp_path, base, pr, maxSteps=1, scenarioBudget=2)
    assert not report.findings
    assert [remark.text for remark in report.unstable] == [
        'Scenario 1 differed, and then did not repeat itself after: Click button "Ask"'
    ]


def test_a_server_that_fails_on_the_way_gives_no_witness_and_no_pass(tmp_path):
    html = app("<button>Ask</button>", '$("button").onclick = () => fetch("/a");')
    pr = {"/": lambda hits: html if hits == 1 else reply("Down", 503), "/a": reply("Down", 503)}
    report, stopped, _ = explore(tmp_path, {"/": html, "/a": "Yes"}, pr, maxSteps=2)
    assert not report.findings and stopped == ["Exploration stopped: on pr the page answers 503"]


def test_the_time_limit_is_reported(tmp_path):
    html = app("<input aria-label=Name>")
    report, _, _ = explore(tmp_path, html, html, timeLimit=0.5)
    assert report.explorations[0].time_limit_hit and report.explorations[0].scenarios <= 1


def test_at_the_time_limit_one_change_and_a_regression_are_confirmed_unshrunk_and_the_rest_passed_over(tmp_path):
    buttons = "<button>Idle</button> <button id=first>First</button> <button id=second>Second</button>"
    buttons += " <button id=third>Third</button>"
    faults = 'first.onclick = () => console.warn("No soil"); second.onclick = () => console.warn("No water");'
    faults += 'third.onclick = () => console.error("No light");'

    async def work(tabs, workspace):
        outcome = await clicked(tabs, ("Idle", "First", "Second", "Third"))
        finder = WitnessFinder(workspace, workspace.config.pages[0], [tabs], deadline=0, max_witnesses=10)
        await finder.examine(outcome, 1)
        assert [(len(case.actions), case.minimal) for case in finder.witnesses] == [(2, False), (4, False)]
        assert ["No water" in key for key in finder.passed_over] == [True]

    in_lane(tmp_path, app(buttons), work, app(buttons, faults), confirmationRuns=1)


@pytest.mark.parametrize("allowed", [False, True])
def test_it_keeps_to_what_is_safe(tmp_path, allowed):
    hits = []

    def counting(*paths):
        return {path: lambda _, path=path: hits.append(path) or "ok" for path in paths}

    with serving(counting("/write", "/socket", "/away", "/read")) as port:
        other = f"127.0.0.1:{port}"
        body = f"""<button id=save>Save</button> <button id=leave>Leave</button> <a href=/logout>Bye</a>
            <a href=/list download>List</a> <input type=file aria-label=Photo> <a href=http://{other}/away>Blog</a>
            <form action=/burn method=post><input aria-label=Why><button class=danger>Burn</button></form>"""
        js = f"""$("#leave").onclick = () => {{ location.href = "http://{other}/away"; }};
            $("#save").onclick = () => {{
                fetch("/own", {{method: "POST"}});
                fetch("http://{other}/read", {{mode: "no-cors"}});
                fetch("http://{other}/write", {{method: "POST", mode: "no-cors"}});
                new WebSocket("ws://{other}/socket");
            }};"""
        routes = {"/": app(body, js)} | counting("/own", "/logout", "/list", "/burn")
        settings = {"avoid": [".danger"], "allowWrites": [other] * allowed, "scenarioBudget": 2}
        report, _, _ = explore(tmp_path, routes, routes, **settings)
    assert set(hits) == {"/own", "/read", *["/write", "/socket"] * allowed} and not report.findings
    assert report.explorations[0].skipped == [
        "avoided by the config (Burn)",
        "sign-out (Bye)",
        "downloads (List)",
        "links to other sites (Blog)",
        *[f"writing requests, held back ({other})"] * (not allowed),
        f"documents from other origins, not loaded ({other})",
    ]


def test_no_other_way_leads_to_a_sign_out_or_to_what_is_avoided(tmp_path):
    body = f"""<button><img alt="Log out" width=20 height=20></button>
        <button>Sign out of all devices and browsers for ada@example.com</button>
        <div onclick="say('Bye')"><svg width=90 height=20></svg> Log off</div>
        <nav onclick="say('Menu')"><a href=#top>Top</a> <a href=/bye>Sign out</a></nav>
        <select aria-label=Account><option>Profile<option>Sign off<option class=danger>Wipe</select>
        <select aria-label=Day>{"".join(f"<option>{day}" for day in range(13))}</select>
        <form id=far><input aria-label=Outside></form> <button form=far class=danger>Close</button>
        <form><input aria-label=Pictured><input type=image alt=Burn class=danger></form>
        <form action=/logout><input aria-label=Bare></form>
        <form target=_blank><input aria-label=Tabbed><button>Preview</button></form>
        <form><input aria-label=Plain><button>Send</button></form>"""

    async def work(tabs, _):
        async with tabs.paired_play() as paired_play:
            controls = {one.target.name: one for one in paired_play.page_controls.controls}
            assert [name for name, one in controls.items() if "click" in one.uses] == ["Top Sign out", "Top", "Send"]
            assert [name for name, one in controls.items() if one.entry and one.entry.takes_enter] == ["Plain"]
            assert controls["Account"].entry.options == ["Profile"]
            assert {("tab", "Preview"), ("signOut", "Sign off"), ("options", 'drop-down "Day"')} <= paired_play.skipped

    in_lane(tmp_path, app(body), work, explore={"avoid": [".danger"]})


def test_the_same_seed_gives_the_same_scenarios_and_it_ends_early(tmp_path):
    html = app("<button>Roll</button>", '$("button").onclick = () => say(Date.now());')
    first, second = (explore(tmp_path / name, html, html, maxSteps=3)[2] for name in "ab")
    assert first.scenarios == second.scenarios and 1 < len(first.scenarios) < 12 and not first.cases


def test_every_sort_of_control_is_found_and_used(tmp_path):
    body = """<style>.menu a { display: none } .menu:hover a { display: inline }</style>
        <seed-box></seed-box> <div id=card>Card</div> <div class=menu>More <a href=#deep>Deep</a></div>
        <ul><li><span>Row</span></li></ul> <button disabled>Off</button> <button hidden>Hidden</button>
        <label>Size <select><option>S<option>L</select></label> <input type=date aria-label=Day>
        <input id=gift type=checkbox hidden><label for=gift>Gift</label> <input id=word placeholder=Word value=old>
        <div style="position: relative"><button>Under</button><div style="position: absolute; inset: 0"></div></div>
        <button id=far style="margin-top: 2000px">Far</button>"""
    js = """const root = $("seed-box").attachShadow({mode: "open"});
        root.innerHTML = "<button>Inner</button>";
        root.firstChild.onclick = () => say("inner");
        $("#card").addEventListener("click", () => say("card"));
        $("#far").onclick = () => say("far");
        $("ul").addEventListener("dblclick", (event) => say("twice " + event.target.textContent));
        addEventListener("change", ({target}) => say("changed " + (target.checked || target.value)));
        addEventListener("keyup", (event) => event.key === "Escape" && say("escaped"));"""

    async def work(tabs, _):
        async with tabs.paired_play() as paired_play:
            assert [label(control.target) for control in paired_play.page_controls.controls] == [
                *('button "Inner"', 'div "Card"', 'div "More"', 'ul "Row"', 'span "Row"', 'drop-down "Size"'),
                *('text box "Day"', 'label "Gift"', 'text box "Word"', 'button "Far"'),
            ]
            assert ">inner<" in await use(paired_play, "click", "Inner")
            assert ">card<" in await use(paired_play, "click", "Card")
            assert ">twice Row<" in await use(paired_play, "dblclick", 'span "Row"')
            assert ">changed L<" in await use(paired_play, "select", "Size", value="L")
            assert ">changed 2030-01-02<" in await use(paired_play, "type", "Day", value="2030-01-02")
            assert ">changed true<" in await use(paired_play, "toggle", "Gift")
            assert ">changed né w!<" in await use(paired_play, "type", "Word", value="né w!", then_enter=True)
            await use(paired_play, "hover", "More")
            await use(paired_play, "click", 'link "Deep"')
            assert await paired_play.step(GoBack()) and not await paired_play.step(GoBack())
            assert ">far<" in await use(paired_play, "click", "Far")
            await paired_play.step(PressEscape())
            steps = (await paired_play.finish()).pr.steps
            assert ">escaped<" in steps[-1].snapshot.xml and [step.url for step in steps[-4:-2]] == ["/#deep", "/"]

    in_lane(tmp_path, app(body, js), work)


def test_a_row_that_was_hidden_under_the_mouse_does_not_come_back_hovered(tmp_path):
    body = """<style>a { display: none } li:hover a { display: inline }</style>
        <button id=all>All</button><ul><li><button>Done</button><a href=#gone>Remove</a></li></ul>"""
    js = """const row = $("li");
        row.onclick = () => { row.hidden = true; row.innerHTML = row.innerHTML };
        $("#all").onclick = () => { row.hidden = false };"""

    async def work(tabs, _):
        async with tabs.paired_play() as paired_play:
            await use(paired_play, "click", 'button "Done"')
            await use(paired_play, "click", "All")
            assert not [control for control in paired_play.page_controls.controls if control.target.role == "link"]

    in_lane(tmp_path, app(body, js), work)


def test_a_tab_that_is_used_again_holds_nothing(tmp_path):
    js = """indexedDB.databases().then((found) =>
            say([localStorage.length, sessionStorage.length, document.cookie, name, found.length, Math.random()]))
            .then(() => $("h1").id = "ready");
        $("button").onclick = () => {
            localStorage.a = sessionStorage.a = document.cookie = name = "a=b";
            indexedDB.open("a");
            history.pushState(0, "", "?kept");
            console.error("kept");
        };"""

    async def work(tabs, _):
        plays = []
        for _ in range(2):
            async with tabs.paired_play() as paired_play:
                assert not paired_play.page_controls.can_go_back
                await use(paired_play, "click", "Keep")
                plays.append((paired_play.base.visit.page, (await paired_play.finish()).base.steps))
        first, second = ([(step.snapshot, step.messages, len(step.requests)) for step in steps] for _, steps in plays)
        assert plays[0][0] is plays[1][0] and first == second

    in_lane(tmp_path, app("<button>Keep</button>", js), work, pages=[{"url": "/", "waitFor": "#ready"}])


def write_signed_in_app(folder, answer, **settings):
    folder.mkdir(exist_ok=True)
    js = f'$("button").hidden = !localStorage.user; $("button").onclick = () => say("{answer}");'
    (folder / "index.html").write_text(app("<button>Ask</button>", js))
    (folder / "flows.ts").write_text(SIGN_IN)
    settings |= {"static": ".", "viewports": SMALL, "thirdParty": "block", "confirmationRuns": 1}
    settings |= {"timing": False, "follow": False, "interactions": "flows.ts", "setup": "enter"}
    (folder / "behaviordiff.config.yml").write_text(json.dumps(settings))


def behaviordiff(folder, *words):
    command = [sys.executable, "-m", "behaviordiff", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)


def run_report(folder):
    return json.loads(behaviordiff(folder, "run", "--base", "base", "--pr", "pr", "--format", "json").stdout)


@pytest.fixture(scope="module")
def behind_sign_in(tmp_path_factory):
    """The folder of a run that found a witness behind a sign-in, and that finding."""
    folder = tmp_path_factory.mktemp("signed-in")
    for side, answer in (("base", "Yes"), ("pr", "No!")):
        write_signed_in_app(folder / side, answer, explore={"scenarioBudget": 1, "maxSteps": 1})
    (finding,) = (finding for finding in run_report(folder)["findings"] if finding["witness"])
    return folder, finding


def test_a_witness_behind_a_sign_in_is_replayed_from_its_id(behind_sign_in):
    folder, finding = behind_sign_in
    assert behaviordiff(folder, "replay", finding["id"]).stdout.splitlines() == [
        '1. Click button "Ask"',
        "The sides still diverge, after step 1:",
        'base: paragraph reads "Yes"',
        'pr: paragraph reads "No!"',
    ]
    write_signed_in_app(folder / "pr", "Yes")
    assert behaviordiff(folder, "replay", finding["id"]).stdout.splitlines()[-1] == "The sides no longer diverge."
    unknown = behaviordiff(folder, "replay", "none")
    assert unknown.returncode == 2 and finding["id"] in unknown.stderr


def test_a_witness_behind_a_sign_in_runs_as_a_flow(behind_sign_in, tmp_path):
    write_signed_in_app(tmp_path / "base", "Yes")
    write_signed_in_app(tmp_path / "pr", "No!")
    (tmp_path / "pr/flows.ts").write_text(SIGN_IN + behind_sign_in[1]["witness"]["script"])
    pasted = run_report(tmp_path)
    assert {(one["step"], one["after"]) for one in pasted["findings"] if one["category"] == "dom"} == {(1, "No!")}
    assert len(pasted["causes"]) == 1
