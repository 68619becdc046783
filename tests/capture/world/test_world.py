"""What a page can observe of the world that both sides share."""

import asyncio
import json

import pytest
from shop import compare, open_shop, page, serving

from behaviordiff.capture.driver.visit import open_visit

pytestmark = pytest.mark.slow

LOOK = "[Math.random(), crypto.randomUUID(), location.origin, navigator.language, new Date().getTimezoneOffset()]"


def test_sides_share_a_world_that_a_reload_does_not_rewind(tmp_path):
    async def look():
        seen = []
        async with open_shop(tmp_path, page(), page()) as workspace:
            for browser_side in workspace.sides.values():
                async with open_visit(browser_side, workspace.config.viewports[0], 1) as visit:
                    await visit.page.goto("/")
                    first, before = await visit.page.evaluate(LOOK), await visit.page.evaluate("Date.now()")
                    await visit.page.reload()
                    seen.append((first, await visit.page.evaluate(LOOK)))
                    assert 0 <= before - workspace.run.clock_start.timestamp() * 1000 < 30_000
                    assert await visit.page.evaluate("Date.now()") > before
                    assert await visit.page.evaluate("sessionStorage.length") == 0
                    assert await visit.page.evaluate("new (class extends Date {})() instanceof Date")
        return seen

    base, pr = asyncio.run(look())
    assert base == pr
    assert base[0][0] != base[1][0]
    assert base[0][2:] == ["http://localhost:3000", "en-US", 0]


def test_a_backend_on_loopback_is_reached_and_another_host_is_only_recorded(tmp_path):
    with serving({"/stock": "3"}) as port:
        script = f'for (const host of ["localhost:{port}", "ads.example"]) new Image().src = `http://${{host}}/stock`;'
        report = compare(tmp_path, page(), page(js=script), confirmationRuns=1)
    assert sorted((finding.kind, finding.title) for finding in report.findings) == [
        ("change", "New request: GET http://ads.example/stock, blocked"),
        ("change", f"New request: GET http://localhost:{port}/stock"),
    ]


def test_an_error_is_traced_through_its_source_map(tmp_path):
    # The third line of the built file is line 12, column 5 of the original.
    source_map = {"version": 3, "sources": ["../src/basket.ts"], "mappings": "AAAA;;AAWI"}
    built = "\n\nnull.total;\n//# sourceMappingURL=app.js.map"
    pr = {"/": page(head='<script src="/app.js"></script>'), "/app.js": built, "/app.js.map": json.dumps(source_map)}
    report = compare(tmp_path, pr | {"/app.js": "0;"}, pr, confirmationRuns=1)
    (finding,) = report.findings
    assert (finding.source.file, finding.source.line, finding.source.column) == ("src/basket.ts", 12, 5)


def test_a_page_that_sleeps_after_input_is_not_taken_for_a_busy_one(tmp_path):
    async def look():
        busy = []
        async with (
            open_shop(tmp_path, page("<input aria-label=Name>"), page()) as workspace,
            open_visit(workspace.sides["base"], workspace.config.viewports[0], 1) as visit,
        ):
            await visit.page.goto("/")
            for _ in range(20):
                await visit.page.press("input", "a")
                busy.append((await visit.inspect("idle", {}))["busy"])
        return busy

    assert sum(asyncio.run(look())) < 10
