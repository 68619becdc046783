"""An app with a database, a recording of its API, and the team's own tests, through the command."""

import json
import sys

import pytest
from command_line import behaviordiff, make_sides, report_in
from shop import page, reply, serving

pytestmark = pytest.mark.slow

SERVER = """import http.server, os, sqlite3
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        with sqlite3.connect("shop.db") as db:
            (left,) = db.execute("UPDATE stock SET n = n - STEP RETURNING n").fetchone()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"%d left" % left)
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
SEED = """import sqlite3
sqlite3.connect("shop.db").executescript("DROP TABLE IF EXISTS stock; CREATE TABLE stock AS SELECT 100 AS n")
"""
QUICK = {"follow": False, "confirmationRuns": 2}


def run_shop(folder, **commands):
    js = '$("button").onclick = async () => $("h1").textContent = await (await fetch("/sell", {method: "POST"})).text()'
    files = {
        "index.html": page("<button>Sell</button>", js=js),
        "seed.py": SEED,
        "flows.js": "export const home = (page) => page.click('button');",
    }
    base, pr = (files | {"server.py": SERVER.replace("STEP", step)} for step in "12")
    commands |= {"build": f"{sys.executable} seed.py", "start": f"{sys.executable} server.py"}
    return behaviordiff(*make_sides(folder, base, pr, commands=commands, interactions="flows.js", **QUICK), cwd=folder)


def test_a_reset_brings_out_what_drifting_data_hides(tmp_path):
    drifting = run_shop(tmp_path).stdout
    assert drifting.startswith("❓") and '"… left" drifts with every play (98, 96, 94, 92)' in drifting
    assert '1. 🔍 heading: "99 left" → "98 left"' in run_shop(tmp_path, reset=f"{sys.executable} seed.py").stdout
    assert len(report_in(tmp_path / "behaviordiff-out")["causes"]) == 1


def test_a_reset_that_fails_shows_its_log(tmp_path):
    done = run_shop(tmp_path, reset="echo no such table; exit 3")
    assert (done.returncode, "reset exited with status 3" in done.stderr, "| no such table" in done.stderr) == (
        2,
        True,
        True,
    )


def test_a_recording_stands_in_for_the_server_and_holds_no_secret(tmp_path):
    headers = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "authorization"}
    routes = {
        "/login": reply('{"accessToken": "tok-8812-real"}', headers=headers),
        "/price": reply('{"pence": 1250}', headers=headers),
    }
    with serving(routes) as port:
        js = """(async (api) => {
            const {accessToken} = await (await fetch(api + "/login", {method: "POST", body: "{}"})).json();
            const headers = {Authorization: "Bearer " + accessToken};
            const {pence} = await (await fetch(api + "/price", {headers})).json();
            $("h1").textContent = SHOWN;
        })("http://127.0.0.1:PORT")""".replace("PORT", str(port))
        shown = ("pence / 100", 'pence / 10; fetch(api + "/new").catch(() => 0)')
        sides = ({"index.html": page(js=js.replace("SHOWN", text))} for text in shown)
        run = make_sides(tmp_path, *sides, api={"har": "api.har"}, **QUICK)
        assert "Wrote 2 answers" in behaviordiff("record", cwd=tmp_path / "base").stdout
    recording = (tmp_path / "base/api.har").read_text()
    assert "8812" not in recording and len(json.loads(recording)["log"]["entries"]) == 2
    (tmp_path / "pr/api.har").write_text(recording)
    printed = behaviordiff(*run, cwd=tmp_path).stdout
    assert '"12.5" → "125"' in printed and f"api.har lacks GET http://127.0.0.1:{port}/new." in printed


SUITE = {
    "package.json": '{"type": "module"}',
    "playwright.config.ts": """import { defineConfig, devices } from '@playwright/test';
export default defineConfig({
  testDir: 'e2e',
  use: { baseURL: 'http://localhost:5173', viewport: { width: 500, height: 400 } },
  webServer: { command: 'exit 1', port: 5173 },
  projects: [
    { name: 'setup', testMatch: /setup\\.ts/ },
    { name: 'chrome', use: { storageState: 'user.json', locale: 'de-DE' }, dependencies: ['setup'] },
    { name: 'safari', use: devices['Desktop Safari'] },
  ],
});""",
    "e2e/auth.setup.ts": """import { test } from '@playwright/test';
test('signs in', async ({ page }) => {
  await page.goto('http://localhost:5173/');
  await page.evaluate((name) => { localStorage.user = name }, `Ada ${Math.random()}`);
  await page.context().storageState({ path: 'user.json' });
});""",
    "e2e/shop.spec.ts": """import { expect, test as plain } from '@playwright/test';
const test = plain.extend({ shop: async ({ page }, use) => { await page.goto('/'); await use(page); } });
test('adds up', async ({ shop }) => {
  await shop.getByRole('button', { name: 'Add' }).click();
  await expect(shop.locator('h1')).toContainText(/Ada.*de-DE/);
  await expect(shop).toHaveScreenshot();
});
test('pays', async ({ shop }) => {
  await shop.getByRole('button', { name: 'Pay' }).click();
  await expect(shop.locator('h1')).toHaveText('Paid', { timeout: 300 });
});
test.skip('later', () => {});""",
}


def suite_page(total, paid):
    js = f"""add.onclick = () => {{ $("h1").textContent = localStorage.user + navigator.language;
            sum.textContent = {total} }};
        pay.onclick = () => $("h1").textContent = "{paid}";"""
    return {"index.html": page("<button id=add>Add</button> <button id=pay>Pay</button><p id=sum></p>", js=js)}


def test_the_teams_suite_shows_what_it_does_not_assert(tmp_path):
    base = SUITE | suite_page(36, "Paid") | {"e2e/shop.spec.ts": SUITE["e2e/shop.spec.ts"].replace("300", "400")}
    run = make_sides(
        tmp_path,
        base,
        SUITE | suite_page(4, "Due"),
        tests="playwright.config.ts",
        static=".",
        commands={"install": ""},
        **QUICK,
    )
    done = behaviordiff(*run, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    report = report_in(tmp_path / "behaviordiff-out")
    assert [(one["name"], one["compared"]) for one in report["flows"]] == [
        ("signs in", True),
        ("adds up", True),
        ("pays", True),
        ("adds up (base)", True),
    ]
    found = {one["flow"]: one for one in report["findings"] if one["category"] == "interaction"}
    assert found.keys() == {"adds up", "pays"}
    assert (found["adds up"]["after"], found["adds up"]["step"], found["adds up"]["details"]) == ("4", 2, [])
    broken = found["pays"]
    assert (broken["kind"], broken["source"]["line"], "edits this test" in broken["details"][0]) == (
        "regression",
        10,
        True,
    )
    assert not list((tmp_path / "pr").rglob("user.json"))


def test_a_suite_that_does_not_load_names_the_file(tmp_path):
    files = {"index.html": page(), "e2e/a.spec.js": "const { test } = require('@playwright/test');\nrequire('./gone');"}
    done = behaviordiff(*make_sides(tmp_path, files, files, tests="e2e/*.spec.js", **QUICK), cwd=tmp_path)
    assert (done.returncode, "e2e/a.spec.js" in done.stderr, "./gone" in done.stderr) == (2, True, True), done.stderr
