"""Scripts as users write them run unchanged, and one that goes wrong takes no other with it."""

import pytest
from capture.flows.played import files_with, flow, left_out, play, told
from shop import page, reply

from behaviordiff.capture.flows import workers
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.steps.flow_runs import FlowRunFolder

pytestmark = pytest.mark.slow

FILES = {
    "e2e/flows.ts": """\
import { expect, test, type Page } from '@playwright/test';
import { Desk } from '@pom/desk';
import greeting from 'greeting';
const ready = await Promise.resolve(true);

export async function frontDesk(page: Page, { emit }) {
  await page.route('**/api/stock', (route) => route.fulfill({ json: { left: 7 } }));
  await test.step('stock', () => new Desk(page).askForStock());
  await expect(page.locator('output')).toHaveText('7');
  await page.waitForResponse('**/api/stock');
  page.once('dialog', (dialog) => dialog.accept(greeting));
  await page.click('#ask');
  await expect(page.locator('output')).toHaveText('hello');
  await page.setInputFiles('#file', Desk.fixture);
  const [popup] = await Promise.all([page.waitForEvent('popup'), page.click('#help')]);
  await popup.getByRole('button').click();
  await popup.close();
  await page.goto('/help');
  emit({ ready, sizes: new Set([1, NaN]) });
}

export async function secrets(page: Page) {
  await page.getByLabel('Name').fill('Ada');
  await page.getByLabel('Word').fill('correct horse battery');
  await page.focus('#pin');
  await page.keyboard.type('q7x9');
  await page.click('button');
  await page.fill('#absent', 'never-typed-anywhere', { timeout: 200 });
}

export async function impatient(page: Page) {
  await page.click('#save');
  await page.click('#undo', { timeout: 1500 });
}

export function spins() { for (;;); }
export function quits() { process.exit(3); }
export async function handler(page: Page) {
  page.on('dialog', (dialog) => { dialog.accept(); expect(dialog.message()).toBe('Sure?'); });
  await page.click('button');
  await page.waitForTimeout(2000);
}
""",
    "tsconfig.json": '{"compilerOptions": {"paths": {"@pom/*": ["./e2e/pom/*"]}}}',
    "e2e/pom/desk.ts": """\
import path from 'node:path';
enum Ids { Stock = '#stock' }
export class Desk {
  static fixture = path.join(__dirname, 'order.txt');
  constructor(private page) {}
  askForStock() { return this.page.locator(Ids.Stock).click(); }
}""",
    "e2e/pom/order.txt": "two notebooks",
    "node_modules/greeting/index.js": "module.exports = require('node:util').format('%s', 'hello');",
}
ROUTES = {
    "/front-desk": page(
        '<button id="stock">Stock</button><button id="ask">Ask</button><output></output>'
        '<input id="file" type="file" aria-label="Order"><a id="help" href="/help" target="_blank">Help</a>',
        js="""$("#stock").onclick = async () => { $("output").value = (await (await fetch("/api/stock")).json()).left };
              $("#ask").onclick = () => { $("output").value = prompt("Say?") };""",
    ),
    "/help": page("<button onclick=\"this.textContent = 'Thanks'\">Useful</button>"),
    "/secrets": page(
        '<label>Name <input></label><label>Word <input id="word" type="password"></label>'
        '<label>Pin <input id="pin" type="password"></label><button>Go</button>',
        js="""$("button").onclick = () => {
                console.log("sending", $("#word").value);
                fetch("/help", {method: "POST", body: JSON.stringify({a: $("#word").value, b: $("#pin").value})});
              };""",
    ),
    "/impatient": page(
        '<button id="save">Save</button><button id="undo" hidden>Undo</button>',
        js='$("#save").onclick = () => { $("#undo").hidden = false; fetch("/slow").then(() => $("#undo").remove()) };',
    ),
    "/slow": reply("saved", delay=3),
    "/spins": page(),
    "/quits": page(),
    "/handler": page("<button onclick=\"confirm('Really?')\">Drop</button>"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("scripts")


@pytest.fixture(scope="module")
def report(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers, "MAX_STEP_SECONDS", 15)
        return play(folder, FILES, ROUTES, ROUTES, ["spins", "quits", "front-desk", "secrets", "impatient", "handler"])


def test_each_action_is_a_step_with_its_line(report):
    assert (told(report, "front-desk"), left_out(report, "front-desk")) == ([], [])
    steps = flow(report, "front-desk").steps
    assert steps[:2] == ["click locator('#stock') (e2e/pom/desk.ts:6)", "click #ask (e2e/flows.ts:12)"]
    assert steps[3:] == [
        "click #help (e2e/flows.ts:15)",
        "click getByRole('button') (e2e/flows.ts:16)",
        "close (e2e/flows.ts:17)",
        'goto "/help" (e2e/flows.ts:18)',
    ]


def test_the_trace_follows_a_popup_and_holds_what_was_emitted(report, folder):
    (only,) = FlowRunFolder(RunFolder(folder / "out"), "front-desk", "small").plays("pr")
    steps = only.trace.steps
    assert [request.url for request in steps[1].requests] == ["/api/stock"]
    assert (steps[3].url, steps[4].url) == ("/front-desk", "/help")
    assert "Thanks" in steps[5].snapshot.xml
    assert steps[7].emitted == ['{"ready":true,"sizes":[1,"NaN"]}']


def test_both_sides_are_filmed(report, folder):
    videos = flow(report, "front-desk").videos
    assert [video.side for video in videos] == ["base", "pr"]
    for video in videos:
        assert (folder / "out" / video.path).read_bytes()[4:8] == b"ftyp"
        assert len(video.step_seconds) == 7


def test_passwords_reach_no_file(report, folder):
    assert "waiting for locator('#absent') (e2e/flows.ts:28)" in left_out(report, "secrets")[0]
    assert files_with(folder, "Ada")
    for secret in ("correct horse", "q7x9", "never-typed"):
        assert not [file for file in files_with(folder, secret) if file.suffix == ".json"]


def test_a_script_that_cannot_bear_pauses_runs_without(report):
    assert flow(report, "impatient").compared
    assert any(note.page == "impatient" and "compared as one" in note.text for note in report.notes)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("spins", "on both sides it hangs: the script got no further in 15 s"),
        ("quits", "on both sides it fails: the script's process exited with status 3"),
        ("handler", 'Expected: "Sure?"; Received: "Really?" (e2e/flows.ts:39)'),
    ],
)
def test_a_script_that_goes_wrong_is_not_compared(report, name, reason):
    assert reason in left_out(report, name)[0]
    assert not flow(report, name).compared
