"""A project's commands get the package manager, and the version of it, that its files ask for."""

import os
import shutil
import subprocess

import pytest
from runner.projects import write

from behaviordiff.config.settings import Config
from behaviordiff.runner.stacks.node.recipe import write_recipe
from behaviordiff.runner.stacks.node.tools import project_node, search_path

PATCHED = "patchedDependencies:\n  '@shop/ui@7.0.0':"
RECORDED = """---
lockfileVersion: '9.0'
importers:
  .:
    packageManagerDependencies:
      '@pnpm/exe':
        specifier: '>=11'
        version: 11.2.0
      pnpm:
        specifier: '>=11'
        version: 11.2.0
---
"""


def pnpm_lock(text="", version="'9.0'"):
    return {"pnpm-lock.yaml": f"lockfileVersion: {version}\n\n{text}\n"}


def yarn_lock(version, cache_key="10c0"):
    return {"yarn.lock": f"# generated\n\n__metadata:\n  version: {version}\n  cacheKey: {cache_key}\n"}


def dev_engines(*entries, **keys):
    managers = [dict(zip(("name", "version", "onFail"), entry, strict=False)) for entry in entries]
    return {"package.json": {"devEngines": {"packageManager": managers if managers[1:] else managers[0]}} | keys}


@pytest.fixture
def answer(tmp_path):
    """Who answers to the chosen manager's name. Unless it is installed, that is one of Corepack's commands."""

    def answer(files, app=".", **installed):
        scripts = {name: f"echo {version}" for name, version in installed.items()} | {"corepack": 'echo "$1"'}
        programs = write(tmp_path / "bin", {name: f"#!/bin/sh\n{line}" for name, line in scripts.items()})
        write(tmp_path, {"corepack/default": "#!/bin/sh\necho default"})
        for name in {"pnpm", "yarn"} - installed.keys():
            (programs / name).symlink_to(tmp_path / "corepack/default")
        for program in programs.iterdir():
            program.chmod(0o755)
        root = write(tmp_path / "shop", {"package.json": {}} | files)
        project = write_recipe(root, root / app, Config()).project
        path = search_path(project, str(programs), tmp_path / "shims")
        return subprocess.check_output([project.manager.name], env={"PATH": path}, text=True).strip()

    return answer


@pytest.mark.parametrize(
    ("lock", "expected"),
    [
        (pnpm_lock(), "default"),
        (pnpm_lock(version="5.4"), "pnpm@7"),
        (pnpm_lock(version="'6.0'"), "pnpm@8"),
        (pnpm_lock(f"{PATCHED}\n    hash: {'j' * 26}\n    path: ui.patch"), "pnpm@9"),
        (pnpm_lock(f"packageExtensionsChecksum: {'0' * 32}"), "pnpm@9"),
        (pnpm_lock(f"{PATCHED}\n    hash: {'b' * 64}\n    path: ui.patch"), "pnpm@10"),
        (pnpm_lock("overrides:\n" + "  a: 1.0.0\n" * 99 + f"{PATCHED} {'b' * 64}"), "pnpm@11 || 12"),
        ({"pnpm-lock.yaml": "---\nlockfileVersion: '9.0'\n---\n"}, "pnpm@11 || 12"),
        ({"pnpm-lock.yaml": RECORDED}, "pnpm@11.2.0"),
        ({"yarn.lock": "# yarn lockfile v1"}, "default"),
        (yarn_lock(4, 7), "yarn@2 <=2.4.2"),
        (yarn_lock(4, 8), "yarn@3.0"),
        (yarn_lock(6, 8), "yarn@^3.2"),
        (yarn_lock(8), "yarn@4.0 - 4.13"),
        (yarn_lock(9), "yarn@4.14"),
        (yarn_lock(10), "yarn@>=4.15.0 <5.0.0"),
    ],
)
def test_lock_file_gets_a_manager_that_installs_it_unchanged(answer, lock, expected):
    assert answer(lock) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (dev_engines(("pnpm",)), "pnpm@10"),
        (dev_engines(("pnpm", "^11.1")), "pnpm@^11.1"),
        (dev_engines(("pnpm", ">=8")) | pnpm_lock(), "pnpm@10"),
        (dev_engines(("pnpm", ">=8")) | pnpm_lock(version="'6.0'"), "pnpm@8"),
        (dev_engines(("pnpm", ">=11")) | {"pnpm-lock.yaml": RECORDED}, "pnpm@11.2.0"),
        (dev_engines(("pnpm", "^12")) | {"pnpm-lock.yaml": RECORDED}, "pnpm@^12"),
        (dev_engines(("pnpm", ">=8"), packageManager="pnpm@8.1.0") | pnpm_lock(version="'6.0'"), "pnpm"),
        (dev_engines(("yarn", "^4")), "yarn@4"),
        (dev_engines(("yarn", "^4.9")) | yarn_lock(8), "yarn@>=4.9.0 <4.14.0"),
        (dev_engines(("pnpm", "10"), ("yarn", ">=1")) | {"yarn.lock": ""}, "yarn@1"),
        (dev_engines(("bun", "^1")), "1.5.0"),
        (dev_engines(("npm", ">=9")), "11.3.0"),
        (dev_engines(("npm", "^10.9")), "npm@^10.9"),
        (dev_engines(("npm", "^10.9", "warn")), "11.3.0"),
        ({"package.json": {"devEngines": {"packageManager": "pnpm"}}}, "11.3.0"),
    ],
)
def test_dev_engines_names_the_manager(answer, files, expected):
    assert answer(files, npm="11.3.0", bun="1.5.0") == expected


def test_exact_version_at_the_root_counts_before_an_app_s_range(answer):
    root = {"package.json": {"packageManager": "yarn@4.1.0", "workspaces": ["app"]}}
    assert answer(root | {"app/package.json": dev_engines(("yarn", "^4"))["package.json"]}, "app") == "yarn"


@pytest.mark.parametrize(("installed", "expected"), [("12.1.0", "12.1.0"), ("10.34.0", "pnpm@11 || 12")])
def test_installed_manager_is_used_if_it_will_do(answer, installed, expected):
    assert answer(pnpm_lock(f"{PATCHED} {'b' * 64}"), pnpm=installed) == expected


def test_the_projects_node_is_the_one_that_a_shim_chooses_in_its_folder(tmp_path):
    real = os.path.realpath(shutil.which("node"))
    write(tmp_path, {"shims/node": f'#!/bin/sh\n[ -f .node-version ] && exec {real} "$@"\n', "app/.node-version": "20"})
    (tmp_path / "shims/node").chmod(0o755)
    env = {"PATH": str(tmp_path / "shims")}
    node = project_node(tmp_path / "app", env)
    printed = subprocess.check_output([node.program, "--version"], env={}, text=True)
    assert printed.strip() == "v" + ".".join(map(str, node.version)) and "shims" not in node.program
    assert project_node(tmp_path, env) is None
    assert project_node(tmp_path, {"PATH": str(tmp_path / "app")}) is None
