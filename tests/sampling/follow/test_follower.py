"""Following the diff in a real browser, from two folders to the report."""

import asyncio
import json
import subprocess
import sys

import pytest
from following import SCRIPT, follow, write_sides
from shop import SMALL, open_shop, page, reply

from behaviordiff.capture.flows.packages import install_packages
from behaviordiff.runner.checkout.sides import check_out
from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.scenarios.actions.table import ACTIONS

pytestmark = pytest.mark.slow


def lines(report):
    return {file.path: (file.ran, file.not_run) for file in report.coverage.files}


def titles(report):
    return "\n".join(f"{finding.page} {finding.viewports}: {finding.title}" for finding in report.findings)


def test_what_ran_is_told_from_what_did_not(tmp_path):
    script = """const fee = (express) => (express ? «9|90» : 4);
const tax = (flat) => (flat ? 1 : «2|1 + 1»);
(async () => {
  await new Promise((done) => setTimeout(done, 30));
  window.later = () => console.log(«1|2»);
  fee(false) + tax(false);
  setTimeout(() => «String|Number»(1), 5000);
})();
debugger;"""
    styles = """h1 { «margin: 0|margin: 0px» }
.absent { top: «1px|2px» }
@media (max-width: 300px) {
  h1 { top: «1px|2px» }
}"""
    home = page(f'{SCRIPT}<p «|id="new"»>Hi</p>', head='<link rel="stylesheet" href="/a.css">', js="«void 0|void 1»")
    other = "<title>Other</title>\n<p>«One|Two»</p>"
    files = {"index.html": home, "app.js": script, "a.css": styles, "other.html": other, "tax.rb": "«1|2»"}
    report = follow(tmp_path, files, follow=False)
    found = lines(report)
    assert (len(found.pop("index.html")[0]), report.coverage.ran_lines) == (2, 5)
    assert found == {"app.js": ([2, 7], [1, 5]), "a.css": ([1], [2, 4]), "other.html": ([], [2])}
    assert [file.path for file in report.coverage.not_measured] == ["tax.rb"]
    assert "follow: false" in report.coverage.files[0].advice


@pytest.mark.parametrize("broken", [False, True], ids=["source map", "broken map"])
def test_a_minified_bundle_is_traced_through_its_map(tmp_path, broken):
    main = """import { LIMIT } from "./limits";
const fee = (express: boolean): number =>
  express
    ? «9|90»
    : «4|Number("4")»;
export function unused() {
  return «1|2»;
}
document.querySelector("p")!.textContent = `${fee(location.hash === "#express")} of ${Math.min(LIMIT, 1)}`;"""

    def build(folder):
        words = ["main.ts", "--bundle", "--minify", "--sourcemap=external", f"--outfile={tmp_path}/app.js"]
        subprocess.run([install_packages() / "node_modules/.bin/esbuild", *words], cwd=folder / "src", check=True)
        text = (tmp_path / "app.js.map").read_text().replace(f'"{folder.name}/', '"')
        return {"/app.js": (tmp_path / "app.js").read_text(), "/app.js.map": text[:50] if broken else text}

    files = {
        "index.html": page(f"<p></p>{SCRIPT}"),
        "src/main.ts": main,
        "src/limits.ts": "export const LIMIT = «5|6»;",
    }
    report = follow(tmp_path, files, build=build, follow=False)
    if broken:
        assert lines(report) == {}
        assert ["no usable source maps" in file.reason for file in report.coverage.not_measured] == [True, True]
    else:
        assert lines(report) == {"src/limits.ts": ([1], []), "src/main.ts": ([5], [4, 7])}


def test_a_handler_that_leaves_the_page_is_seen_to_run(tmp_path):
    script = (
        'document.querySelector("button").onclick = () => {\n  «location.href =|location.assign(» "/b.html"«|)»;\n};'
    )
    files = {"index.html": page(f"<button>Next</button>{SCRIPT}"), "b.html": page(), "app.js": script}
    report = follow(tmp_path, files, follow={"timeLimit": 15})
    assert (lines(report), report.findings) == ({"app.js": ([2], [])}, [])


def test_pages_and_conditions_are_found_from_the_diff(tmp_path):
    styles = """@media (min-width: 800px) and (max-width: 900px) { h1 { font-size: «30|10»px } }
@media print { h1 { color: «red|blue» } }"""
    links = '<a href="/care.html">Care</a> <a href="/broken.html">Broken</a> <a href="/logout">Leave</a>'
    files = {
        "index.html": page(links, head='<link rel="stylesheet" href="/a.css">'),
        "a.css": styles,
        "care.html": page(f"<p id=tip></p>{SCRIPT}"),
        "app.js": 'document.querySelector("#tip").textContent = "Every " + «7|window.days» + " days";',
        "old.html": (page("<p>Old</p>"), None),
    }
    signed_out = []
    routes = {"/broken.html": reply("No", 500), "/logout": lambda hits: signed_out.append(hits) or "Bye"}
    report = follow(tmp_path, files, routes)
    said = titles(report)
    assert "home ['850px']: " in said and "font-size 30px → 10px" in said and "['print']: " in said
    assert "Every undefined days" in said and "old.html ['small']: The page is gone" in said
    assert (report.coverage.complete, report.not_compared, signed_out) == (True, [], [])
    assert sorted(report.coverage.added_pages) == ["care.html", "old.html"]
    care = next(finding for finding in report.findings if finding.page == "care.html")
    assert [(one.path, one.first) for one in care.changed_lines] == [("app.js", 1)]


def test_a_write_is_compared_and_held_but_the_load_and_a_query_are_sent(tmp_path):
    script = """fetch("/visit", { method: "POST" });
document.querySelector("#order").onclick = async () => {
  await fetch("/graphql", { method: "POST", body: JSON.stringify({ query: "query Stock { stock }" }) });
  await fetch("/order", { method: "POST", body: JSON.stringify({ count: «1|11» }) });
  console.log("«Ordered|Done»");
};"""
    sent = []
    routes = {path: lambda hits, path=path: sent.append(path) or "{}" for path in ("/visit", "/graphql", "/order")}
    files = {"index.html": page(f'<button id="order">Order</button>{SCRIPT}'), "app.js": script}
    report = follow(tmp_path, files, routes, follow={"timeLimit": 20})
    (finding,) = report.findings
    assert (finding.witness.steps, "count: 1 → 11" in finding.title) == (['Click button "Order"'], True)
    assert set(sent) == {"/visit", "/graphql"}
    assert lines(report) == {"app.js": ([4], [5])}
    assert "held back" in report.coverage.files[0].advice


def test_a_number_in_the_changed_code_is_typed_and_a_state_rule_is_compared(tmp_path):
    script = """document.querySelector("input").oninput = ({ target }) => {
  if (target.value === "4711")
    document.querySelector("p[id]").textContent = «"Coupon"|"Cupon"» + 4711;
};"""
    files = {
        "index.html": page(
            f'<input aria-label="Code"><p id="note"></p>{SCRIPT}', css="input:focus { padding: «2|9»px }"
        ),
        "app.js": script,
    }
    report = follow(tmp_path, files, confirmationRuns=1)
    assert "Cupon4711" in titles(report) and "padding 2px → 9px" in titles(report)
    assert report.coverage.complete


def test_what_changed_code_stores_is_compared_without_its_secrets(tmp_path):
    script = """localStorage.basket = JSON.stringify({ count: «1|2», at: Date.now(), token: "tiny" });
document.querySelector("#dark").onclick = () => {
  «document.cookie = "theme=dark";|»
};"""
    report = follow(tmp_path, {"index.html": page(f'<button id="dark">Dark</button>{SCRIPT}'), "app.js": script})
    assert sorted(finding.title for finding in report.findings) == [
        'Click button "Dark": cookie theme: "dark" removed',
        'localStorage basket.count: "1" → "2"',
    ]
    assert not any("tiny" in file.read_text() for file in (tmp_path / "out/samples").rglob("*.json"))


@pytest.mark.parametrize("add", ["style.sheet.insertRule", "style.append"])
def test_a_rule_that_a_script_writes_after_a_click_is_compared(tmp_path, add):
    script = f"""const style = document.head.appendChild(document.createElement("style"));
document.querySelector("button").onclick = () => {{
  {add}(".css-«1x7k2ab|9q3m8zz» {{ color: «#123456|#ffffff» }}");
  document.querySelector("#box").innerHTML = '<p class="css-«1x7k2ab|9q3m8zz»">Water weekly</p>';
}};"""
    report = follow(
        tmp_path, {"index.html": page(f'<button>More</button><div id="box"></div>{SCRIPT}'), "app.js": script}
    )
    assert "color" in titles(report) and 'Click button "More"' in titles(report)


def test_a_sign_in_page_and_the_time_limit_are_named(tmp_path):
    files = {
        "index.html": page('<a href="/orders.html">Orders</a>'),
        "orders.html": page(SCRIPT),
        "login.html": page('<input type="password" aria-label="Password">'),
        "app.js": "«one|two»()",
    }
    routes = {"/orders.html": reply(status=302, headers={"Location": "/login.html"})}
    report = follow(tmp_path / "guarded", files, routes)
    assert "sign-in page stopped the search at /orders.html" in report.coverage.files[0].advice
    assert (report.verdict, report.coverage.time_limit_hit) == ("equivalent", False)
    assert follow(tmp_path / "hurried", files, routes, follow={"timeLimit": 0.001}).coverage.time_limit_hit


SERVER = """const price = (url) => (url === "/b" ? «5|6» : url === "/never" ? «1|2» : 3);
require("node:http").createServer((request, response) => {
  response.setHeader("content-type", "text/html");
  response.end(`<title>Shop</title><link rel=icon href=data:,><p>${price(request.url)}</p>`);
  if (request.url === "/a") «String|Number»(1);
  if (request.url === "/b") «String|Number»(2);
}).listen(process.env.PORT);
"""


def test_shards_merge_what_their_node_servers_ran_and_min_coverage_gates(tmp_path):
    config = {"pages": ["/a", "/b"], "viewports": SMALL, "commands": {"start": "node server.js"}, "minCoverage": 80}
    config |= {"follow": False, "confirmationRuns": 1, "timing": False}
    write_sides(tmp_path, {"server.js": SERVER, "behaviordiff.config.yml": json.dumps(config)})

    def run(*words):
        command = [sys.executable, "-m", "behaviordiff", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)

    for index in "12":
        assert run("run", "--base", "base", "--pr", "pr", "--shard", f"{index}/2", "--out", index).returncode == 0
    merged = run("merge", "1", "2", "--out", "whole")
    (file,) = json.loads((tmp_path / "whole/report.json").read_text())["coverage"]["files"]
    assert (file["ran"], file["notRun"]) == ([5, 6], [1])
    assert (merged.returncode, "minCoverage" in merged.stdout) == (1, True)


def test_a_page_that_only_a_scenario_arrives_at_has_its_pixels_compared(tmp_path):
    script = """const button = document.querySelector("button");
function route() {
  if (!location.hash) return;
  const canvas = document.createElement("canvas");
  canvas.getContext("2d").fillRect(0, 0, «20|200», 100);
  canvas.toBlob((blob) => (document.querySelector("#chart").src = URL.createObjectURL(blob)));
}
button.onclick = () => (location.hash = String.fromCharCode(47) + button.textContent.toLowerCase());
onhashchange = onload = route;"""
    # A step compares the pixels of a canvas, but not those of a picture.
    home = page(f'<button>Chart</button><img id="chart" alt="Sales" width=300 height=150>{SCRIPT}')
    report = follow(tmp_path, {"index.html": home, "app.js": script})
    assert {(finding.page, finding.category) for finding in report.findings} == {("chart", "visual")}


def test_what_a_dialog_asks_for_is_typed_and_the_styles_that_the_diff_names_are_read(tmp_path):
    dialog = """<dialog open><p>Type <b>fern-7</b> to go on.</p><input aria-label="Name">
        <button>Cancel</button><button id="go" disabled>Remove</button></dialog>"""
    script = """const go = document.querySelector("#go");
document.querySelector("input").oninput = ({ target }) => {
  go.disabled = target.value !== document.querySelector("dialog b").textContent;
};
go.onclick = () => {
  go.textContent = "«Removed|Kept»";
};"""
    styles = "body::-webkit-scrollbar-track { background: «red|blue» }\nh1 { scroll-margin-top: «4|40»px }"
    home = page(dialog + SCRIPT, head='<link rel="stylesheet" href="/a.css">')
    said = titles(follow(tmp_path, {"index.html": home, "app.js": script, "a.css": styles}, confirmationRuns=1))
    assert '"Removed" → "Kept"' in said and "scroll-margin-top 4px → 40px" in said
    assert "::-webkit-scrollbar-track background: red → background: blue" in said


def test_faults_reach_the_error_empty_and_loading_branches(tmp_path):
    files = {
        "index.html": page(
            "<p id=a></p><p id=b></p><p id=c></p>" + "".join(f"<script src=/{n}.js></script>" for n in "abc")
        ),
        "a.js": """const load = (tries) => fetch("/stock").then((answer) => {
  if (answer.ok) return;
  if (tries) return setTimeout(load, 4000, tries - 1);
  a.textContent = «"Stock is unknown"|answer.error.message»;
});
load(2);""",
        "b.js": """fetch("/offers").then((r) => r.json())
  .then(({ all }) => b.textContent = «all.length && all[0].x|all[0].x»);""",
        "c.js": """c.textContent = «"Loading"|"undefined"»;
fetch("/news").then(() => c.textContent = "News");""",
    }
    routes = {"/stock": "1", "/offers": '{"all": [{"x": 1}]}', "/news": "1"}
    report = follow(tmp_path, files, routes, confirmationRuns=1)
    assert sorted((one.kind, *one.witness.steps) for one in report.findings) == [
        ("change", "GET /news answers slowly"),
        ("regression", "GET /offers answers with empty lists"),
        ("regression", "GET /stock answers 500", "Wait for the page's retries"),
    ]
    assert report.coverage.complete


def test_two_sides_that_fail_alike_in_other_words_give_no_finding(tmp_path):
    script = (
        'fetch("/all").then((r) => r.json()).then((all) => { «const { name } = all[0]|const name = all[0].name»; });'
    )
    report = follow(tmp_path, {"index.html": page(SCRIPT), "app.js": script}, {"/all": '[{"name": "Fig"}]'})
    assert not report.findings and report.explorations[0].scenarios


def test_a_changed_step_is_taken_again_once_other_steps_have_changed_what_it_works_on(tmp_path):
    body = f"<button id=reset>Reset</button><button id=bold>Bold</button><p id=weight>400</p>{SCRIPT}"
    script = """let chosen = false;
const atLoad = chosen;
bold.onclick = () => { chosen = true; weight.textContent = 700 };
reset.onclick = () => {
  if («chosen|atLoad») weight.textContent = 400;
};"""
    base, pr = write_sides(tmp_path, {"index.html": page(body), "app.js": script})
    (tmp_path / "work").mkdir()
    checkouts = check_out("base", "pr", tmp_path, tmp_path / "work", None)

    async def play_and_return():
        opening = open_shop(tmp_path / "out", base, pr, checkouts=checkouts)
        async with opening as workspace, workspace.guarded(None) as guard:
            tabs = TabPair(workspace, workspace.run.pages[0], workspace.config.viewports[0], guard)
            async with tabs.paired_play(1) as play:
                for name in ("Reset", "Bold"):
                    target = next(one.target for one in play.page_controls.controls if one.target.name == name)
                    await play.step(ACTIONS["click"](target=target))
                await play.return_to_change()
                await play.return_to_change()
                return await play.finish()

    played = asyncio.run(play_and_return())
    assert [action.target.name for action in played.actions] == ["Reset", "Bold", "Reset"]
    assert played.base.steps[-1].snapshot.xml != played.pr.steps[-1].snapshot.xml


def test_a_key_that_a_removed_condition_ruled_out_is_pressed(tmp_path):
    body = f"<textarea id=note aria-label=Note></textarea><p id=state></p>{SCRIPT}"
    script = """note.addEventListener("keydown", (event) => {
  if (event.key === "F2" && event.shiftKey« && !event.altKey|») state.textContent = "Saved";
});"""
    report = follow(tmp_path, {"index.html": page(body), "app.js": script})
    assert [one.witness.steps for one in report.findings] == [['Press Shift+Alt+F2 on text box "Note"']]
