"""Real Node builds, with stand-ins that are laid out as the frameworks are."""

import asyncio
import json
import shlex

import pytest
from runner.projects import CONFIG, sides, write

from behaviordiff.model.failure import RunError
from behaviordiff.runner.serving.servers import serve

pytestmark = pytest.mark.slow

VITE = {
    "vite/package.json": {"type": "module"},
    "vite/dist/node/chunks/config.js": """
async function resolveConfig(config) {
  for (const plugin of config.plugins ?? []) config = { ...config, ...plugin.config(config) };
  return config;
}
export { resolveConfig as r };
""",
    "vite/bin/vite.js": """
        import fs from "node:fs";
        import { r } from "../dist/node/chunks/config.js";
        const { build } = await r(JSON.parse(process.argv[2]));
        fs.writeFileSync("site/setting", String(build?.sourcemap));
        if (build?.sourcemap) fs.writeFileSync("site/app.js.map", '{"sources": ["../src/app.js"]}');
    """,
}
NEXT = {
    "next/dist/server/config.js": """
        Object.defineProperty(exports, "default", { enumerable: true, get: () => loadConfig });
        const loadConfig = async () => ({ distDir: ".next", experimental: {}, ...JSON.parse(process.argv[2]) });
    """,
    "next/dist/build/worker.js": "exports.exportPages = async (file) => require(file).render();",
    "next/dist/bin/next.js": """
        const fs = require("node:fs");
        require("../server/config.js").default("phase-production-build", process.cwd()).then(async (config) => {
          const maps = config.productionBrowserSourceMaps;
          fs.mkdirSync(".next/static", { recursive: true });
          fs.writeFileSync(".next/static/app.js", `"é";${maps ? "\\n\\n//# sourceMappingURL=hash.js.map" : ""}`);
          fs.writeFileSync(".next/static/copied.js", "1;\\n//# sourceMappingURL=absent.js.map");
          if (maps) fs.writeFileSync(".next/static/hash.js.map", '{"sources": ["turbopack:///[project]/src/app.js"]}');
          fs.writeFileSync(".next/page.js", "exports.render = () => {};");
          await require("../build/worker.js").exportPages(`${process.cwd()}/.next/page.js`);
        });
    """,
}


def build(tmp_path, line, tools=None):
    """The checkouts, and what was running."""
    modules = shlex.quote(str(write(tmp_path / "tools", tools or {})))
    commands = {"install": f"cp -R {modules} node_modules", "build": line}
    files = {CONFIG: {"commands": commands, "static": "site"}, "site/index.html": "Shop", "src/app.js": ""}
    checkouts = sides(tmp_path, files)

    async def run():
        async with serve(checkouts, tmp_path / "logs", lambda line: None, measure=True) as running:
            return running

    return checkouts, asyncio.run(run())


@pytest.mark.parametrize(
    ("before", "config", "setting"),
    [
        ("", {}, "hidden"),
        ("node -e 1 && NODE_OPTIONS=--max-old-space-size=512", {"build": {"sourcemap": False}}, "hidden"),
        ("", {"build": {"sourcemap": True}}, "true"),
    ],
)
def test_vite_gets_hidden_maps_unless_it_has_its_own(tmp_path, before, config, setting):
    checkouts, running = build(tmp_path, f"{before} node node_modules/vite/bin/vite.js '{json.dumps(config)}'", VITE)
    assert [(side.root / "site/setting").read_text() for side in (checkouts.base, checkouts.pr)] == [setting] * 2
    assert running.pr_stack.measurement.built_sources == {"src/app.js"}
    assert running.warnings == []


def test_next_gets_maps_without_comments(tmp_path):
    checkouts, running = build(tmp_path, "node node_modules/next/dist/bin/next.js {}", NEXT)
    for side in (checkouts.base, checkouts.pr):
        assert (side.root / ".next/static/app.js").read_text(encoding="utf-8") == '"é";'
        assert (side.root / ".next/static/app.js.map").is_file()
        assert (side.root / ".next/static/copied.js").read_text().endswith("absent.js.map")
    assert running.pr_stack.measurement.built_sources == {"src/app.js"}
    [script] = running.pr_stack.measurement.server.prerendered()
    assert (script.url, script.functions) == (str(checkouts.pr.root / ".next/page.js"), [[(0, 26, 1)], [(17, 25, 1)]])
    (checkouts.pr.root / ".next/page.js").write_text("// Rewritten.")
    assert running.pr_stack.measurement.server.prerendered() == []


@pytest.mark.parametrize(
    ("config", "commented"), [({"productionBrowserSourceMaps": True}, True), ({"experimental": {"sri": {}}}, False)]
)
def test_next_scripts_that_must_stay_as_they_are(tmp_path, config, commented):
    checkouts, _ = build(tmp_path, f"node node_modules/next/dist/bin/next.js '{json.dumps(config)}'", NEXT)
    assert (b"sourceMappingURL" in (checkouts.pr.root / ".next/static/app.js").read_bytes()) == commented
    assert not (checkouts.pr.root / ".next/static/app.js.map").exists()


def test_docusaurus_gets_hidden_maps_for_the_browser(tmp_path):
    tools = {
        "@docusaurus/core/lib/webpack/base.js": "exports.createBaseConfig = async () => ({ devtool: undefined });",
        "@docusaurus/core/bin.js": """
            const { createBaseConfig } = require("./lib/webpack/base.js");
            Promise.all([false, true].map((isServer) => createBaseConfig({ isServer })))
              .then((configs) => require("node:fs").writeFileSync("site/configs", JSON.stringify(configs)));
        """,
    }
    checkouts, _ = build(tmp_path, "node node_modules/@docusaurus/core/bin.js", tools)
    assert json.loads((checkouts.pr.root / "site/configs").read_text()) == [{"devtool": "hidden-source-map"}, {}]


def test_a_build_that_fails_with_maps_is_made_without(tmp_path):
    _, running = build(tmp_path, 'case "$NODE_OPTIONS" in *build.cjs*) exit 3;; esac')
    assert running.warnings == [
        "With source maps turned on, the build exited with status 3. It was built again without them."
    ]
    assert running.pr_stack.measurement.built_sources == set()


def test_a_build_that_fails_anyway_is_the_projects_failure(tmp_path):
    with pytest.raises(RunError, match="build exited with status 4"):
        build(tmp_path, "exit 4")
