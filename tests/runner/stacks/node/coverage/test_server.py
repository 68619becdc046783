"""Real Node servers: what they tell of their coverage, and that measuring leaves them as they are."""

import asyncio
import time
from pathlib import Path

import pytest
from runner.projects import CONFIG, SERVER, START, sides, write

from behaviordiff.runner.serving.health import connect
from behaviordiff.runner.serving.servers import serve
from behaviordiff.runner.stacks.node.coverage import server

pytestmark = pytest.mark.slow

LISTEN = """
http.createServer((request, response) => {
  response.end(request.url === "/cart" ? "é😀 cart" : `home ${process.pid} ${globalThis.own}`);
}).listen(process.env.PORT, "127.0.0.1");
"""
COMMON = f'const http = require("node:http");{LISTEN}'
MODULE = f'import http from "node:http";{LISTEN}'
CLUSTER = 'const cluster = require("node:cluster"); cluster.isPrimary ? cluster.fork() : require("./app.cjs");'


def app(start, files, **settings):
    return {CONFIG: {"commands": {"install": "", "start": start}, **settings}, **files}


def measured(tmp_path, files, check, measure=True):
    async def run():
        async with serve(sides(tmp_path, files), tmp_path / "logs", lambda line: None, measure=measure) as running:

            async def get(path, side="pr"):
                async with connect(running.servers[side]) as client:
                    return (await client.get(path)).text

            measurements = running.pr_stack.server_lines()
            await check(measurements[0].server if measurements else None, get)

    asyncio.run(run())


def count(scripts, text):
    """How often the code that begins with the text ran."""
    total = 0
    for script in scripts:
        before, found, _ = Path(script.url).read_text(encoding="utf-8").partition(text)
        offset = len(before.encode("utf-16-le")) // 2
        around = [each for ranges in script.functions for each in ranges if each[0] <= offset < each[1]]
        total += min(around, key=lambda each: each[1] - each[0])[2] if found and around else 0
    return total


def names(scripts):
    return {Path(script.url).name for script in scripts}


@pytest.mark.parametrize(
    ("start", "files"),
    [
        ("node app.cjs", {"app.cjs": COMMON}),
        ("node '[the app].mjs'", {"[the app].mjs": MODULE}),
        ("node cluster.cjs", {"cluster.cjs": CLUSTER, "app.cjs": COMMON}),
        ("npm start", {"app.cjs": COMMON, "package.json": {"scripts": {"start": "node app.cjs"}}}),
        ("NODE_OPTIONS=--no-warnings node app.cjs", {"app.cjs": COMMON}),
    ],
)
def test_each_take_has_what_ran_since_the_last(tmp_path, start, files):
    async def check(coverage, get):
        assert coverage.active
        assert count(await coverage.take(), "http.createServer") == 1
        await get("/cart")
        await get("/cart")
        await get("/cart", "base")
        scripts = await coverage.take()
        assert (count(scripts, '"é😀 cart"'), count(scripts, "`home")) == (2, 0)
        assert await coverage.take() == []

    measured(tmp_path, app(start, files), check)


def test_only_own_files_that_run_as_they_are_written(tmp_path):
    files = {
        "own.cjs": """
            globalThis.own = "preloaded";
            require.extensions[".ts"] = (module, file) => module._compile("exports.compiled = true;", file);
        """,
        "app.cjs": f'require("./typed.ts"); require("./made/node_modules/tool.js"); {COMMON}',
        "typed.ts": "export const compiled: boolean = true;",
    }
    start = "mkdir -p made/node_modules && echo 1 > made/node_modules/tool.js && node app.cjs"

    async def check(coverage, get):
        assert (await get("/")).endswith("preloaded")
        assert names(await coverage.take()) == {"own.cjs", "app.cjs"}

    measured(tmp_path, app(start, files, env={"NODE_OPTIONS": "--require ./own.cjs"}), check)


def test_a_process_ends_by_itself_and_leaves_its_coverage(tmp_path):
    async def check(coverage, get):
        assert names(await coverage.take()) == {"seed.cjs", "app.cjs"}
        assert await coverage.take() == []

    measured(tmp_path, app("node seed.cjs && node app.cjs", {"seed.cjs": "let seeded;", "app.cjs": COMMON}), check)


def test_a_blocked_process_is_waited_for_once(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "TAKE_SECONDS", 1)
    files = {"wrapper.cjs": 'require("node:child_process").execSync("node app.cjs");', "app.cjs": COMMON}

    async def check(coverage, get):
        assert names(await coverage.take()) == {"app.cjs"}
        monkeypatch.setattr(server, "TAKE_SECONDS", 60)
        await get("/cart")
        began = time.monotonic()
        assert count(await coverage.take(), '"é😀 cart"') == 1
        assert time.monotonic() - began < 30

    measured(tmp_path, app("node wrapper.cjs", files), check)


def test_a_folder_too_deep_for_a_socket(tmp_path):
    sockets = []

    async def check(coverage, get):
        sockets.append(coverage.socket)
        assert names(await coverage.take()) == {"app.cjs"}

    measured(write(tmp_path / ("deep " * 25), {}), app("node app.cjs", {"app.cjs": COMMON}), check)
    assert not sockets[0].parent.exists()


def test_a_package_manager_is_no_node_server(tmp_path):
    async def check(coverage, get):
        assert not coverage.active
        assert await coverage.take() == coverage.prerendered() == []

    measured(tmp_path, app("npm start", {"server.py": SERVER, "package.json": {"scripts": {"start": START}}}), check)


def test_nothing_is_measured_unless_asked(tmp_path):
    async def check(coverage, get):
        assert coverage is None
        assert (await get("/")).endswith("undefined")

    code = f"globalThis.own = process.env.BEHAVIORDIFF_COVERAGE; {COMMON}"
    measured(tmp_path, app("node app.cjs", {"app.cjs": code}), check, measure=False)
