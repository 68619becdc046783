"""With the real npm and a package on loopback: the cache saves downloads, and a bad one only costs time."""

import asyncio
import base64
import fcntl
import hashlib
import io
import os
import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from runner.projects import CONFIG, SERVER, START, get, sides, write

from behaviordiff.config.settings import Config
from behaviordiff.model.failure import RunError
from behaviordiff.runner.cache import cache_folder
from behaviordiff.runner.stacks.node import cache
from behaviordiff.runner.stacks.node.cache import MAX_STORES, lock_store, open_store
from behaviordiff.runner.stacks.node.node_modules import open_modules
from behaviordiff.runner.stacks.node.recipe import write_recipe

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")]
PACKAGE = {"dependencies": {"word": "1.0.0"}}
COMMANDS = {
    "build": "printf '!' >> node_modules/word/word",
    "start": f"WORD=$(cat node_modules/word/word node_modules/word/motto) {START}",
}


class Installed(NamedTuple):
    words: list[str]
    installs: int
    downloads: int


@pytest.fixture
def install(tmp_path, host):
    """Installs and serves an app that shows a word from its one dependency, whose script appends the app's `motto`."""
    packed = io.BytesIO()
    manifest = {"name": "word", "version": "1.0.0", "scripts": {"postinstall": "cat ../../motto >> motto"}}
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(write(tmp_path / "word", {"package.json": manifest, "word": "fern"}), "package")
    registry = host({"/word.tgz": packed.getvalue()})
    url = f"http://127.0.0.1:{registry.server_port}"
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(packed.getvalue()).digest()).decode()
    locked = {"version": "1.0.0", "resolved": f"{url}/word.tgz", "integrity": integrity, "hasInstallScript": True}
    files = {
        "package.json": PACKAGE,
        "package-lock.json": {"lockfileVersion": 3, "packages": {"": PACKAGE, "node_modules/word": locked}},
        ".npmrc": f"registry={url}\nnoproxy=127.0.0.1\nfetch-retries=0\n",
        "motto": "",
        "server.py": SERVER,
        CONFIG: {"commands": COMMANDS},
    }

    def install(both=None, pr=None):
        registry.asked.clear()
        logs = Path(tempfile.mkdtemp(dir=tmp_path))
        _, answers = get(sides(tmp_path, files | (both or {}), pr=pr), logs)
        installs = sum(log.read_text().count("$ npm ci") for log in logs.glob("*-install.log"))
        return Installed([answer.text.split()[2] for answer in answers.values()], installs, len(registry.asked))

    return install


def test_one_install_serves_both_sides_and_later_runs_with_no_trace_of_a_script_or_build(install):
    assert install({"motto": "sow"}) == Installed(["fern!sow", "fern!sow"], installs=1, downloads=1)
    assert install(pr={"motto": "grow"}) == Installed(["fern!", "fern!grow"], installs=0, downloads=0)


@pytest.mark.parametrize(("mode", "installs"), [(0o755, 1), (0o644, 2)])
def test_each_side_of_a_workspace_keeps_its_own_program(tmp_path, mode, installs):
    root, tool = {"workspaces": ["tool"]}, {"name": "tool", "version": "1.0.0", "bin": {"tool": "cli.sh"}}
    packages = {"": root, "tool": tool, "node_modules/tool": {"resolved": "tool", "link": True}}
    files = {"package.json": root, "package-lock.json": {"lockfileVersion": 3, "packages": packages}}
    files |= {"tool/package.json": tool, "server.py": SERVER, CONFIG: {"commands": {"start": f"WORD=$(tool) {START}"}}}
    checkouts = sides(tmp_path, files, *({"tool/cli.sh": f"#!/bin/sh\necho {word}"} for word in ("fern", "moss")))
    for side in (checkouts.base, checkouts.pr):
        (side.root / "tool/cli.sh").chmod(mode)
    _, answers = get(checkouts, tmp_path / "logs")
    assert [answer.text.split()[2] for answer in answers.values()] == ["fern", "moss"]
    assert sum(log.read_text().count("$ npm ci") for log in tmp_path.glob("logs/*-install.log")) == installs


def test_a_damaged_archive_is_replaced(install):
    install()
    (archive,) = cache_folder("dependencies").glob("*/modules-*.tar")
    archive.write_bytes(archive.read_bytes().replace(b"fern", b"weed"))
    assert install() == Installed(["fern!", "fern!"], installs=1, downloads=0)
    assert install().installs == 0


def test_the_archive_is_not_trusted_after_a_build_has_failed(install):
    with pytest.raises(RunError, match="build exited"):
        install({CONFIG: {"commands": {"build": "exit 1", "start": START}}})
    assert install().installs == 1


def test_a_package_json_that_no_longer_fits_the_lock_file_fails_as_it_does_with_no_cache(install):
    install()
    with pytest.raises(RunError, match="pr side's install"):
        install(pr={"package.json": {"dependencies": {"word": "2.0.0"}}})


def test_the_projects_own_install_scripts_run_once_on_each_side(install):
    scripts = {name: f"printf {name[1]} >> node_modules/word/word" for name in ("postinstall", "prepare")}
    own = {"package.json": PACKAGE | {"scripts": scripts}}
    assert install(own) == Installed(["fernor!", "fernor!"], installs=1, downloads=1)


def test_an_install_that_is_not_archived_uses_the_store_and_a_damaged_one_is_replaced(install):
    own = {CONFIG: {"commands": COMMANDS | {"install": "npm ci && printf '+' >> node_modules/word/word"}}}
    assert install(own).downloads > 0
    assert install(own) == Installed(["fern+!", "fern+!"], installs=2, downloads=0)
    (store,) = cache_folder("dependencies").iterdir()
    shutil.rmtree(store / "_cacache")
    (store / "_cacache").write_text("not a folder")
    assert install(own).words == ["fern+!", "fern+!"]
    install(own)
    assert (store / "_cacache").is_dir()


@pytest.mark.parametrize(
    ("files", "env", "outcome"),
    [
        ({"README.md": "new"}, {"TERM": "dumb"}, "same"),
        ({".npmrc": "omit=dev"}, {}, "other"),
        ({}, {"NODE_ENV": "production"}, "other"),
        ({}, {"NPM_CONFIG_OMIT": "dev"}, "other"),
        ({CONFIG: {"commands": {"install": "npm ci --omit=dev"}}}, {}, "none"),
        ({"package-lock.json": {"packages": {"node_modules/ui": {"link": True}}}}, {}, "none"),
        ({"package-lock.json": {"packages": {"node_modules/ui": {"resolved": "file:ui.tgz"}}}}, {}, "none"),
        ({"package-lock.json": {"packages": {"node_modules/ui": {"resolved": "git+ssh://host/ui#1"}}}}, {}, "none"),
        ({"packages/ui/package.json": {}}, {}, "other"),
        ({"packages/ui/package.json": {}, "packages/ui/node_modules/word/word": "weed"}, {}, "none"),
        ({"package.json": PACKAGE | {"scripts": {"prepare": "husky"}}, ".npmrc": "ignore-scripts=true"}, {}, "none"),
        ({"package-lock.json": {"lockfileVersion": 1}}, {}, "none"),
        ({"package-lock.json": "<<<<<<< HEAD"}, {}, "none"),
    ],
)
def test_an_archive_is_shared_only_by_installs_that_read_the_same(tmp_path, files, env, outcome):
    plain = {"package.json": PACKAGE, "package-lock.json": {"packages": {"node_modules/word": {}}}}
    checkouts = sides(tmp_path, plain, pr=files)
    base, pr = (
        open_modules(write_recipe(side.root, side.folder, side.config), side.root, tmp_path, variables)
        for side, variables in ((checkouts.base, {}), (checkouts.pr, env))
    )
    assert ("none" if pr is None else "same" if pr.archives.key == base.archives.key else "other") == outcome


def test_cache_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "cache").touch()
    assert store_for(tmp_path, "a") is None


def test_each_lock_file_has_a_store_and_old_ones_go(tmp_path):
    stores = [store_for(tmp_path, str(index)) for index in range(MAX_STORES)]
    for age, store in enumerate(stores):
        os.utime(store, (age, age))
    assert store_for(tmp_path, "0") == stores[0]
    newest = store_for(tmp_path, "new")
    assert set(cache_folder("dependencies").iterdir()) == {newest, *stores} - {stores[1]}


def test_installs_take_turns(tmp_path):
    events = []

    async def install():
        async with lock_store(tmp_path):
            events.append("begin")
            await asyncio.sleep(0.01)
            events.append("end")

    async def both():
        await asyncio.gather(install(), install())

    asyncio.run(both())
    assert events == ["begin", "end", "begin", "end"]


def test_a_run_that_keeps_its_turn_is_not_waited_for_without_end(install, monkeypatch):
    monkeypatch.setattr(cache, "MAX_WAIT_SECONDS", 0)
    install()
    (archive,) = cache_folder("dependencies").glob("*/modules-*.tar")
    archive.unlink()
    held = os.open(archive.parent, os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    assert install() == Installed(["fern!", "fern!"], installs=2, downloads=2)
    os.close(held)


def store_for(tmp_path, lock):
    folder = write(tmp_path / "app", {"package.json": {}, "package-lock.json": lock})
    return open_store(write_recipe(folder, folder, Config()).project, dict(os.environ))
