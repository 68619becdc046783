"""With the real npm and a package on loopback: the cache saves downloads, and a bad one only costs time."""

import asyncio
import base64
import hashlib
import io
import os
import shutil
import tarfile

import pytest
from runner.projects import CONFIG, SERVER, START, get, sides, write

from behaviordiff.model.settings import Config
from behaviordiff.runner.cache import MAX_STORES, dependencies_folder, open_store, turn_at
from behaviordiff.runner.recipe import write_recipe

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")


@pytest.fixture
def downloads(tmp_path, host):
    """Installs and serves an app that shows a word from its one dependency, and counts the downloads."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(
            write(tmp_path / "word", {"package.json": {"name": "word", "version": "1.0.0"}, "word": "fern"}), "package"
        )
    registry = host({"/word.tgz": packed.getvalue()})
    url = f"http://127.0.0.1:{registry.server_port}"
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(packed.getvalue()).digest()).decode()
    package = {"dependencies": {"word": "1.0.0"}}
    locked = {"version": "1.0.0", "resolved": f"{url}/word.tgz", "integrity": integrity}
    files = {
        "package.json": package,
        "package-lock.json": {"lockfileVersion": 3, "packages": {"": package, "node_modules/word": locked}},
        ".npmrc": f"registry={url}\nnoproxy=127.0.0.1\nfetch-retries=0\n",
        "server.py": SERVER,
        CONFIG: {"commands": {"start": f"WORD=$(cat node_modules/word/word) {START}"}},
    }

    def downloads():
        registry.asked.clear()
        _, answers = get(sides(tmp_path, files), tmp_path)
        assert [answer.text.split()[2] for answer in answers.values()] == ["fern", "fern"]
        return len(registry.asked)

    return downloads


def test_warm_install_downloads_nothing_and_a_damaged_store_is_replaced(downloads):
    assert downloads() > 0
    assert downloads() == 0
    (store,) = dependencies_folder().iterdir()
    shutil.rmtree(store / "_cacache")
    (store / "_cacache").write_text("not a folder")
    assert downloads() > 0
    downloads()
    assert (store / "_cacache").is_dir()


def test_cache_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "cache").touch()
    assert store_for(tmp_path, "a") is None


def test_each_lock_file_has_a_store_and_old_ones_go(tmp_path):
    stores = [store_for(tmp_path, str(index)) for index in range(MAX_STORES)]
    for age, store in enumerate(stores):
        os.utime(store, (age, age))
    assert store_for(tmp_path, "0") == stores[0]
    newest = store_for(tmp_path, "new")
    assert set(dependencies_folder().iterdir()) == {newest, *stores} - {stores[1]}


def test_installs_take_turns(tmp_path):
    events = []

    async def install():
        async with turn_at(tmp_path):
            events.append("begin")
            await asyncio.sleep(0.01)
            events.append("end")

    async def both():
        await asyncio.gather(install(), install())

    asyncio.run(both())
    assert events == ["begin", "end", "begin", "end"]


def store_for(tmp_path, lock):
    folder = write(tmp_path / "app", {"package.json": {}, "package-lock.json": lock})
    return open_store(write_recipe(folder, folder, Config()).project, dict(os.environ))
