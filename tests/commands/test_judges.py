"""A pull request cannot switch off the tests and flows that judge it, and both run on the project's Node."""

import subprocess

import pytest
from command_line import behaviordiff, make_sides, report_in
from shop import page

pytestmark = pytest.mark.slow

QUICK = {"follow": False, "confirmationRuns": 1}


def shop(answer):
    js = f"pay.onclick = () => state.textContent = '{answer}'; tip.onclick = () => state.textContent = 'Thanks'"
    return {"index.html": page("<button id=pay>Pay</button> <button id=tip>Tip</button><p id=state></p>", js=js)}


def node_version():
    return subprocess.check_output(["node", "--version"], text=True).strip()


def pays(title, declare="test", expected="'Paid'"):
    return f"""{declare}('{title}', async ({{ page }}) => {{
  await page.goto('/');
  await page.click('#pay');
  await expect(page.locator('#state')).toHaveText({expected}, {{ timeout: 300 }});
}});
"""


def test_no_edit_to_the_suite_hides_a_broken_test(tmp_path):
    head = "import { expect, test } from '@playwright/test';\n"
    two_users = f"""const {{ expect, test }} = require('@playwright/test');
test('two users', async ({{ page, browser }}) => {{
  expect(process.version).toBe('{node_version()}');
  await page.goto('/');
  const other = await browser.newPage();
  await other.goto('/');
  await other.click('#pay');
}});"""
    focused = "test.describe.only('focus', () => { test.extend({}).only('alone', () => {}); });"
    base = shop("Paid") | {
        "e2e/users.spec.cjs": two_users,
        "e2e/pay.spec.mjs": head + pays("skipped") + pays("loosened") + pays("updated"),
        "e2e/gone.spec.mjs": head + pays("deleted") + "test('failing', () => expect(1).toBe(2));",
    }
    edited = pays("skipped", "test.skip") + pays("loosened", expected="/./") + pays("updated", expected="'Due'")
    pr = shop("Due") | {"e2e/users.spec.cjs": f"// Tidied.\n{two_users}", "e2e/pay.spec.mjs": head + edited + focused}
    done = behaviordiff(*make_sides(tmp_path, base, pr, tests="e2e/*.spec.*", **QUICK), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    report = report_in(tmp_path / "behaviordiff-out")
    assert {one["name"] for one in report["flows"] if one["compared"]} == {
        *("two users", "two users (context 2)", "loosened", "updated", "focus › alone"),
        *("skipped (base)", "loosened (base)", "deleted (base)"),
    }
    assert {one["flow"]: one["hiddenBy"] for one in report["findings"] if one["kind"] == "regression"} == {
        "skipped (base)": "skips the test skipped",
        "loosened (base)": "edits e2e/pay.spec.mjs or what it imports",
        "deleted (base)": "drops the test deleted",
    }
    seen = {one["flow"] for one in report["findings"] if one["after"] == "Due"}
    assert ("two users (context 2)" in seen, "two users" in seen, report["notCompared"]) == (True, False, [])


def test_a_flow_that_is_edited_through_its_helper_also_runs_as_the_base_has_it(tmp_path):
    flows = f"""import {{ button }} from './button.js';
import place from 'addon';
export const home = (page) => page.click(button);
export async function tips(page) {{
  if (process.version !== '{node_version()}' || !place.includes('node_modules/addon')) throw new Error(place);
  await page.click('#tip');
}}"""
    # Like the `bindings` package, it finds its own place from a stack.
    addon = {"node_modules/addon/index.js": "module.exports = new Error().stack.split('\\n')[1];"}
    both = addon | {"flows.js": flows, "node_modules/addon/build/addon.node": ""}
    base = both | shop("Paid") | {"button.js": "export const button = '#pay';"}
    pr = both | shop("Due") | {"button.js": "export const button = '#tip';"}
    pages = [{"url": "/", "name": "home"}, {"url": "/index.html", "name": "tips"}]
    done = behaviordiff(*make_sides(tmp_path, base, pr, interactions="flows.js", pages=pages, **QUICK), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    report = report_in(tmp_path / "behaviordiff-out")
    assert [one["name"] for one in report["flows"] if one["compared"]] == ["home", "home (base)", "tips"]
    assert {(one["flow"], one["hiddenBy"]) for one in report["findings"]} == {("home (base)", "edits the flow home")}
