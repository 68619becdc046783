import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from behaviordiff.action.comparing import node
from behaviordiff.action.comparing.node import read_wanted_version


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({}, ""),
        ({"app/.nvmrc": "\ufeff# why\r\nv20.1.0 # pinned\r\n", "app/.node-version": "22"}, "v20.1.0"),
        ({"app/.node-version": "22\n", "app/package.json": '{"engines": {"node": ">=18"}}'}, "22"),
        ({"app/package.json": '{"engines": {"node": ">=18 <21"}}', ".nvmrc": "22"}, ">=18 <21"),
        ({"app/package.json": '{"engines": []}', ".nvmrc": "lts/*"}, "lts/*"),
        ({"app/package.json": '{"devEngines": {"runtime": [{"name": "node", "version": "^22"}]}}'}, "^22"),
        ({"app/package.json": '{"devEngines": {"runtime": {"name": "bun", "version": "1"}}}', ".nvmrc": "20"}, "20"),
        ({"app/package.json": "{", "../.nvmrc": "22"}, ""),
    ],
)
def test_the_nearest_statement_in_the_checkout_counts(tmp_path, files, wanted):
    checkout = tmp_path / "checkout"
    (checkout / "app").mkdir(parents=True)
    for name, text in files.items():
        (checkout / name).write_text(text, encoding="utf-8")
    assert read_wanted_version(checkout / "app", checkout) == wanted


def test_a_link_out_of_the_checkout_is_not_read(tmp_path):
    (tmp_path / "secret").write_text("secret")
    (checkout := tmp_path / "checkout").mkdir()
    (checkout / ".nvmrc").symlink_to(tmp_path / "secret")
    assert read_wanted_version(checkout, checkout) == ""


@pytest.mark.parametrize(("ending", "status"), [("exit 3", 3), ("kill $$", -signal.SIGTERM)])
def test_corepack_runs_under_the_images_node_and_the_manager_under_the_projects(tmp_path, ending, status):
    (tmp_path / "node").write_text(f'#!/bin/sh\necho "Node 16: $@"; {ending}')
    (tmp_path / "node").chmod(0o755)
    (tmp_path / "yarn.cjs").write_text("""
        process.argv = [process.execPath, "yarn.js", ...process.argv.slice(2)];
        process.nextTick(require("module").runMain, "yarn.js");
    """)
    words = [shutil.which("node"), Path(node.__file__).parents[1] / "js/corepack.cjs", tmp_path / "yarn.cjs", "install"]
    done = subprocess.run(words, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("Node 16: yarn.js install\n", status)
