"""Each way to use a page is offered, does its work in a real browser, and does the same when pasted into a flow."""

import asyncio
import re

import pytest
from shop import compare, open_shop

from behaviordiff.config.settings import Page
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.steps.flow_runs import FlowRunFolder
from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.script import as_script

pytestmark = pytest.mark.slow

PAGE = """<!doctype html><html lang=en><title>Widgets</title><link rel=icon href=data:,>
<p id=note>Nothing has been done</p>
<ul><li draggable=true>Fern<li draggable=true>Fig</ul><canvas title=Pad width=200 height=80></canvas>
<span id=row>Order</span>
<input type=file accept=.csv aria-label=Orders><button id=pick>Import</button><input id=code aria-label=Code>
<div id=list tabindex=0 style="height:30px;width:90px;overflow:auto"><p style="height:900px">Rows</div>
<div class=CodeMirror><textarea style="position:absolute;left:-99px;width:1px"></textarea><pre>Text</pre></div>
<button id=hold>Hold</button><button id=pay>Pay</button><iframe title=Size height=40 src=/inner.html></iframe>
<script>const $ = (s) => document.querySelector(s), say = window.say = (text) => { $("#note").textContent = text };
let held;
for (const li of $("ul").children) {
  li.ondragstart = () => { held = li }; li.ondragover = (e) => e.preventDefault();
  li.ondrop = () => say(`${held.textContent.trim()} on ${li.textContent.trim()}`);
}
$("canvas").onpointerdown = (e) => { held = e.offsetX };
$("canvas").onpointermove = (e) => { if (e.buttons) say(`Drew ${Math.round(e.offsetX - held)}`) };
$("#row").oncontextmenu = () => say("Menu");
const read = async ({ target: { files: [file] } }) => say(`Read ${file.name} ${(await file.text()).slice(0, 4)}`);
$("[type=file]").onchange = read;
$("#pick").onclick = () => Object.assign(document.createElement("input"),
  { type: "file", accept: ".md", onchange: read }).click();
$("#code").onpaste = (e) => say(`Pasted ${e.clipboardData.getData("text")}`);
$("#code").addEventListener("blur", (e) => { if (e.target.value === "Apple") say("Left Apple") });
$("#list").onscroll = () => say("Scrolled");
$("#list").onkeydown = (e) => { if (e.key === "Delete") say("Deleted") };
$(".CodeMirror").onclick = () => $("textarea").focus();
$("textarea").oninput = (e) => say(`Edited ${e.target.value}`);
$("#hold").onclick = () => { const start = Date.now();
  setTimeout(() => say(`${Math.round((Date.now() - start) / 6e4)} later`), 6e5) };
$("#pay").onclick = () => open("/inner.html");
addEventListener("keydown", (e) => { if (e.ctrlKey && e.key === "k") say("Palette") });
addEventListener("resize", () => { if (innerWidth === 700) say("Wide") });
</script>"""
INNER = """<!doctype html><title>Inner</title><link rel=icon href=data:,>
<button onclick="(opener ?? parent).say(opener ? 'Paid' : 'Bigger'); if (opener) window.close()">Go on</button>"""
SITE = {"/": PAGE, "/inner.html": INNER}
STEPS = [
    ('Drag li "Fern" onto li "Fig"', "Fern on Fig"),
    ('Drag canvas "Pad" 60 px right and 35 px down', "Drew 60"),
    ('Right-click span "Order"', "Menu"),
    ('Upload "sample.csv" with button "Orders"', "Read sample.csv name"),
    ('Click button "Import"', "Read sample.csv name"),
    ('Upload "sample.md" with button "Import"', "Read sample.md # Ap"),
    ('Click button "Import"', "Read sample.md # Ap"),
    ('Paste "123456" into text box "Code"', "Pasted 123456"),
    ('Type "Apple" into text box "Code" and leave it', "Left Apple"),
    ('Turn the mouse wheel over div "Rows"', "Scrolled"),
    ('Press Delete on div "Rows"', "Deleted"),
    ('Type "Apple" into div "Text"', "Edited Apple"),
    ("Press Control+k", "Palette"),
    ('Click button "Go on"', "Bigger"),
    ("Resize the window to 700×500", "Wide"),
    ('Click button "Hold"', "Wide"),
    ("Wait 10 minutes", "10 later"),
    ('Click button "Pay"', None),
    ('Click button "Go on"', "Paid"),
]


def note_in(step):
    found = re.search(r'v="note"/><t[^>]*>([^<]*)', step.snapshot.xml)
    return found and found[1]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    async def play():
        async with open_shop(tmp_path_factory.mktemp("run"), SITE, SITE) as workspace, workspace.guarded(None) as guard:
            tabs = TabPair(workspace, workspace.run.pages[0], workspace.config.viewports[0], guard)
            explorer = Explorer("1", 1)
            async with tabs.paired_play(1) as paired:
                for words, _ in STEPS:
                    moves = explorer.list_moves(paired.page_controls)
                    move = next((one for one in moves if one.action.describe() == words), None)
                    assert move, (words, [one.action.describe() for one in moves])
                    assert await paired.step(move.action), words
                    explorer.follow_ups.note(move, paired.page_controls)
                return await paired.finish()

    return asyncio.run(play())


def test_each_action_is_offered_and_does_its_work(played):
    assert [(step.action, note_in(step)) for step in played.pr.steps[1:]] == STEPS


def test_the_script_of_a_witness_does_the_same(played, tmp_path):
    # A flow would really wait for the ten minutes.
    count = [words for words, _ in STEPS].index('Click button "Hold"')
    (tmp_path / "flows.ts").write_text(as_script(played.actions[:count], Page(url="/", name="home")))
    report = compare(tmp_path, SITE, SITE, interactions="flows.ts", confirmationRuns=1)
    assert not report.not_compared
    (run,) = FlowRunFolder(RunFolder(tmp_path), "home", "small").plays("pr")
    assert {note for _, note in STEPS[:count]} <= {note_in(step) for step in run.trace.steps if step.snapshot}
