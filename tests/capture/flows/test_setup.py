"""The session that `setup` makes."""

import pytest
from capture.flows.played import files_with, play, told
from shop import page

pytestmark = pytest.mark.slow

SCRIPT = """\
import { expect } from 'playwright/test';
export async function enter(page) {
  await page.click('button');
  await page.waitForSelector('text=Welcome', { timeout: 3000 });
}
export async function account(page) {
  await expect(page.locator('output')).toHaveText('cookie local tab database');
  await page.click('button');
  await page.reload();
  await expect(page.locator('output')).toHaveText('cookie local database');
}
export async function visitor(page) {
  await expect(page.locator('output')).toHaveText('nothing');
}
"""
DATABASE = """const opened = indexedDB.open("app");
opened.onupgradeneeded = () => opened.result.createObjectStore("kept");
const store = new Promise((resolve) => { opened.onsuccess = resolve })
  .then(() => () => opened.result.transaction("kept", "readwrite").objectStore("kept"));"""
DOOR = page(
    "<button>Enter</button>",
    js=DATABASE
    + """$("button").onclick = async () => {
      document.cookie = "sid=cookie-value-0451";
      localStorage.user = JSON.stringify({ name: "Ada", proof: "local-value-0451" });
      sessionStorage.tab = "tab-value-0451";
      (await store)().put({ proof: "database-value-0451" }, "me").onsuccess = () => { $("h1").textContent = "Welcome" };
    };""",
)
ROOM = page(
    "<output></output><pre></pre><button onclick='sessionStorage.clear()'>Forget</button>",
    js=DATABASE
    + """store.then((kept) => { kept().get("me").onsuccess = ({ target }) => {
      const [cookie, local, tab] = [document.cookie, localStorage.user, sessionStorage.tab];
      const held = { cookie, local, tab, database: target.result };
      $("pre").textContent = JSON.stringify(held);
      $("output").value = Object.keys(held).filter((name) => held[name]).join(" ") || "nothing";
    } });""",
)
ROUTES = {"/": DOOR, "/account": ROOM, "/visitor": ROOM}
PAGES = ["account", {"url": "/visitor", "name": "visitor", "signedIn": False}]


def test_every_store_is_carried_over_and_none_of_its_values_is_written(tmp_path):
    report = play(tmp_path, {"flows.mjs": SCRIPT}, ROUTES, ROUTES, PAGES, setup="enter", captured=["account"])
    assert [(one.name, one.compared) for one in report.flows] == [("account", True), ("visitor", True)]
    assert not report.findings
    assert files_with(tmp_path, "Ada")
    assert not files_with(tmp_path, "value-0451")


@pytest.mark.parametrize("base_works", [True, False])
def test_pages_that_need_a_session_are_not_compared_without_one(tmp_path, base_works):
    shut = ROUTES | {"/": page("<button>Enter</button>")}
    settings = {"setup": "enter", "confirmationRuns": 1}
    report = play(tmp_path, {"flows.mjs": SCRIPT}, ROUTES if base_works else shut, shut, PAGES[:1], **settings)
    assert report.verdict == ("regressed" if base_works else "inconclusive")
    assert len(told(report, "account")) == base_works
    (remark,) = report.not_compared
    assert "needs the session that enter makes" in remark.text
    assert "Welcome" in remark.text
