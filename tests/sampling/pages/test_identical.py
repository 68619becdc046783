"""A page counts as identical only if the base serves all that it loads, in the same way."""

import asyncio

import pytest
from shop import open_shop, page, reply

from behaviordiff.analysis.assembly import build_report
from behaviordiff.model.folder import RunFolder
from behaviordiff.report.content.tables import violations_table
from behaviordiff.sampling.pages.identical import prove_identical

pytestmark = pytest.mark.slow

VIEWPORTS = [{"name": "wide", "width": 640, "height": 400}, {"name": "narrow", "width": 320, "height": 400}]
FETCH = "fetch('/%s.json').then((answer) => answer.text())"
PICTURE = "<picture><source media='(max-width: 400px)' srcset=/narrow.svg><img alt='' src=/wide.svg></picture>"
SVG = "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='9'/>"
PAGES = {
    "same": page("<script src=//ads.example/a.js></script>", js=FETCH % "same"),
    "data": page(js=FETCH % "data"),
    "header": page(js=FETCH % "header"),
    "slow": page(js=FETCH % "slow"),
    "failing": page(js=FETCH % "absent"),
    "late": page(js=f"setTimeout(() => {FETCH % 'data'}, 8000)"),
    "writes": page(js="fetch('/same.json', { method: 'POST' }).then((answer) => answer.text())"),
    "picture": page(PICTURE),
    "shared": page(js="new SharedWorker('/app.js')"),
    "chain": page(js="(async () => { for (let n = 0; n < 8; n++) await (await fetch('/link.json?' + n)).text() })()"),
    "script": page("<script src=/app.js></script>"),
}
BOTH = {f"/{name}": html for name, html in PAGES.items()} | {"/same.json": "1", "/wide.svg": SVG % 9}
BASE = {
    "/data.json": "1",
    "/header.json": "1",
    "/slow.json": "1",
    "/narrow.svg": SVG % 9,
    "/app.js": "1",
    "/link.json": "1",
}
PR = {
    "/data.json": "2",
    "/header.json": reply("1", headers={"Set-Cookie": "a=b"}),
    "/slow.json": reply("1", delay=0.3),
    "/narrow.svg": SVG % 8,
    "/app.js": "2",
    "/link.json": reply("1", delay=0.04),
}


def test_only_what_the_base_serves_alike_is_identical(tmp_path):
    async def prove():
        pages = [f"/{name}" for name in PAGES]
        async with open_shop(tmp_path, BOTH | BASE, BOTH | PR, pages=pages, viewports=VIEWPORTS) as workspace:
            return await prove_identical(workspace, workspace.run.pages), workspace.run

    proved, run = asyncio.run(prove())
    assert proved == {("same", "wide"), ("same", "narrow"), ("picture", "wide")}
    assert violations_table(build_report(RunFolder(tmp_path), run)).rows == []
