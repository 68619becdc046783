"""With the real npm and Node: the base is built once, unless its build may come out differently the next time."""

import os
import shutil
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from runner.projects import CONFIG, commit, get, sides, write

from behaviordiff.config.settings import Config
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.model.run import Build, Run
from behaviordiff.runner.cache import cache_folder
from behaviordiff.runner.checkout.sides import check_out
from behaviordiff.runner.stacks.node.builds import BuildCache
from behaviordiff.runner.stacks.node.recipe import write_recipe
from behaviordiff.runner.stacks.node.scripts import programs

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")]
SHA = "9f8e7d6c5b4a39281706f5e4d3c2b1a098765432"


def app(expression="'fern'", build="node build.mjs"):
    script = f"""import fs from "node:fs";
        fs.mkdirSync("dist");
        fs.writeFileSync("dist/index.html", String({expression}));"""
    commands = {"install": "true", "build": build}
    return {"package.json": {}, "package-lock.json": {}, "build.mjs": script, CONFIG: {"commands": commands}}


@pytest.fixture
def build(tmp_path):
    """Returns the page that the base serves, where its checkout is, and when a cached build was made."""

    def build(files):
        checkouts = sides(tmp_path, files, pr={"README.md": "new"})
        running, answers = get(checkouts, Path(tempfile.mkdtemp(dir=tmp_path)))
        return answers["base"].text, checkouts.base.root, running.cached_builds

    return build


def test_the_next_run_gets_the_bases_build_with_its_own_paths_and_knows_when_it_was_made(build, monkeypatch):
    monkeypatch.setenv("RUNNER_NAME", "GitHub Actions 1000")
    files = app("['Our GitHub page', Math.random(), process.cwd()].join(' ')")
    first, root, cached = build(files)
    assert not cached
    second, other, ((began, ended),) = build(files)
    assert second == first.replace(str(root), str(other)) != first

    later = ended + timedelta(hours=3)
    sides = {"base": Build(label="old"), "pr": Build(label="new")}
    run = Run(tool_version="", config=Config(), started=later, clock_start=later, **sides)
    texts = f"Built at {began:%H:%M:%S}", f"Built at {later:%H:%M:%S}"
    assert not BuildNoise.of(run).same(*texts)
    assert BuildNoise.of(run.model_copy(update={"cached_builds": [(began, ended)]})).same(*texts)


def test_a_damaged_build_is_made_again(build):
    build(app())
    (archive,) = cache_folder("builds").iterdir()
    archive.write_bytes(archive.read_bytes().replace(b"fern", b"weed"))
    text, _, cached = build(app())
    assert (text, cached) == ("fern", [])


@pytest.mark.parametrize(
    ("expression", "line"),
    [
        ("await (await fetch(process.env.CMS)).text()", "node build.mjs"),
        ("new Date().toISOString().slice(0, 16)", "node build.mjs"),
        ("process.env['GITHUB_' + 'SHA'].slice(0, 7)", "node build.mjs"),
        ("fs.rmSync('package-lock.json')", "node build.mjs"),
        ("(await import('node:child_process')).execSync('git fetch --dry-run none || true')", "node build.mjs"),
        ("process.env.DATABASE_URL", "node build.mjs"),
        ("'Posted ' + 3 + ' hours ago'", "node build.mjs"),
        ("fs.symlinkSync(process.cwd() + '/dist', 'out')", "node build.mjs"),
        ("'fern'", "uname && node build.mjs"),
    ],
)
def test_a_build_that_uses_what_no_key_can_hold_is_not_kept(build, host, monkeypatch, expression, line):
    monkeypatch.setenv("CMS", f"http://127.0.0.1:{host({'/': 'fern'}).server_port}/")
    monkeypatch.setenv("GITHUB_SHA", SHA)
    build(app(expression, line))
    assert not list(cache_folder("builds").glob("*"))


def test_a_build_whose_processes_only_talk_to_each_other_is_kept(build):
    talk = """await import("node:http").then(({ createServer }) => new Promise((resolve) => {
        const server = createServer((_, answer) => answer.end("fern")).listen(0, "127.0.0.1", async () => {
          resolve(await (await fetch(`http://127.0.0.1:${server.address().port}`)).text());
          server.closeAllConnections();
          server.close();
        });
    }))"""
    assert build(app(talk))[0] == "fern"
    assert len(list(cache_folder("builds").iterdir())) == 1


@pytest.mark.parametrize(
    ("both", "files", "env", "is_same"),
    [
        ({}, {}, {"GITHUB_RUN_NUMBER": "8", "SHLVL": "3"}, True),
        ({".github/ci.yml": "$GITHUB_RUN_NUMBER"}, {}, {"GITHUB_RUN_NUMBER": "8"}, True),
        ({"about.js": "process.env.GITHUB_RUN_NUMBER"}, {}, {"GITHUB_RUN_NUMBER": "8"}, False),
        ({}, {}, {"VITE_API": "/v2"}, False),
        ({}, {"src/a.js": ""}, {}, False),
        ({}, {"package-lock.json": {"packages": {}}}, {}, False),
        ({}, {CONFIG: {"commands": {"install": "true", "build": "node other.mjs"}}}, {}, False),
    ],
)
def test_the_key_holds_what_a_build_can_read(tmp_path, both, files, env, is_same):
    checkouts = sides(tmp_path, app() | both, pr=files)
    plain = {"PATH": str(Path(shutil.which("node")).parent), "GITHUB_RUN_NUMBER": "7"}
    base, pr = (
        BuildCache(side, write_recipe(side.root, side.folder, side.config), variables, write(tmp_path / "x", {}), False)
        for side, variables in ((checkouts.base, plain), (checkouts.pr, plain | env))
    )
    assert (base.archives.key == pr.archives.key) == is_same


def test_the_key_does_not_hold_where_a_shallow_clone_cuts_other_commits_off(tmp_path):
    base = commit(tmp_path / "app", app())
    keys = set()
    for push in ("one", "two"):
        (tmp_path / "app/.git/shallow").write_text(f"{base}\n{commit(tmp_path / 'app', {push: ''})}\n")
        side = check_out(base, base, tmp_path / "app", write(tmp_path / push, {}), None).base
        recipe = write_recipe(side.root, side.folder, side.config)
        keys.add(BuildCache(side, recipe, dict(os.environ), tmp_path, False).archives.key)
    assert len(keys) == 1


def test_the_programs_of_a_build_include_those_of_its_hooks():
    scripts = {"prebuild": "curl -O $CMS", "build": "tsc && npm run pack", "pack": "vite build", "test": "jest"}
    assert programs("npm run build", scripts) - {"", "npm"} == {"curl", "tsc", "vite"}
