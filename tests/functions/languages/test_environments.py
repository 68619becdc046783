"""Functions run on the project's own Python or Node, with the versions that it locked."""

import select
import shutil
import socket
import subprocess
import sys
import zipfile

import pytest
from command_line import behaviordiff, report_in
from packaging.version import Version
from runner.projects import write
from uv import find_uv_bin

from behaviordiff.model.failure import RunError
from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.stacks.python import interpreters

CONFIG = {"behaviordiff.config.yml": "functions: {scenarioBudget: 10}\nconfirmationRuns: 2"}
OURS = "{}.{}".format(*sys.version_info)
ADDON = """
extern int napi_create_int32(void *, int, void **), napi_set_named_property(void *, void *, const char *, void *);
void *napi_register_module_v1(void *env, void *exports) {
  void *rate;
  napi_create_int32(env, 7, &rate);
  napi_set_named_property(env, exports, "rate", rate);
  return exports;
}
"""
EFFECTS = """const fs = require("node:fs"), net = require("node:net"), http = require("node:http");
const { execSync, spawn } = require("node:child_process");
exports.append = () => fs.promises.appendFile("FILE", "x");
exports.open = () => fs.openSync("FILE", "w");
exports.stream = () => fs.createWriteStream("FILE").end("x");
exports.run = () => execSync("touch FILE");
exports.start = () => spawn("touch", ["FILE"]);
exports.connect = () => net.connect(PORT, "127.0.0.1");
exports.request = () => http.get("http://127.0.0.1:PORT/");
exports.download = () => fetch("http://127.0.0.1:PORT/");
exports.read = () => fs.readFileSync(__filename).length > 0;
"""


@pytest.fixture(scope="module")
def installed():
    return {
        Version(one.version).release[:2]
        for one in interpreters._list_installed()
        if Version(one.version) >= interpreters.OLDEST
    }


def compare(folder):
    behaviordiff("functions", "--base", "base", "--pr", "pr", cwd=folder)
    report = report_in(folder / "behaviordiff-out")
    return report, {one["symbol"]: (one["before"], one["after"]) for one in report["findings"]}


def write_wheel(folder, version):
    files = {
        "rates.py": f"RATE = {version}",
        f"rates-{version}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: rates\nVersion: {version}\n",
        f"rates-{version}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"rates-{version}.dist-info/RECORD": "",
    }
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"rates-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)


def choose(folder, **sides):
    for side, files in sides.items():
        write(folder / side, files)
    checkouts = [Checkout(side, side, root=folder / side, folder=folder / side) for side in sides]
    return interpreters.choose_pythons(checkouts, lambda _: None)


@pytest.mark.slow
def test_each_side_gets_the_versions_in_its_lock_file(tmp_path):
    wheels = tmp_path / "wheels"
    project = f"""project = {{ name = "shop", version = "1", requires-python = ">=3.9", dependencies = ["rates"] }}
tool.uv = {{ no-index = true, find-links = ["{wheels}"] }}"""
    for side, version in (("base", 1), ("pr", 2)):
        write_wheel(wheels, version)
        write(
            tmp_path / side,
            CONFIG | {"pyproject.toml": project, "shop.py": "import rates\ndef rate(): return rates.RATE"},
        )
        subprocess.run([find_uv_bin(), "lock", "--quiet", "--python", sys.executable], cwd=tmp_path / side, check=True)
    write_wheel(wheels, 3)
    assert compare(tmp_path)[1] == {"rate": ("returns 1", "returns 2")}


@pytest.mark.slow
@pytest.mark.parametrize("pick", [min, max])
def test_the_worker_runs_on_the_python_that_the_project_asks_for(tmp_path, installed, pick):
    if (version := pick(installed)) == sys.version_info[:2]:
        pytest.skip("The machine has no such Python besides ours.")
    source = """import sys
from typing import TYPE_CHECKING, TypedDict
if TYPE_CHECKING:
    from decimal import Decimal
class Order(TypedDict):
    plants: int
def version(order: Order, tip: TIP = SIDE): return sys.version_info[:2], tip
"""
    source = source.replace("TIP", "Decimal | int" if version >= (3, 14) else '"Decimal | int"')
    if version >= (3, 12):
        source += "def first[T](items: list[T]) -> list[T]: return items[:1]\n"
    project = 'project = {{ name = "shop", version = "1", requires-python = "=={}.{}.*" }}'.format(*version)
    for side in ("base", "pr"):
        text = source.replace("SIDE", str(len(side)))
        write(tmp_path / side, CONFIG | {"pyproject.toml": project, "shop.py": text})
    report, found = compare(tmp_path)
    assert found == {"version": (f"returns ({version}, 4)", f"returns ({version}, 2)")}
    assert (report["coverage"]["changedLines"], report["coverage"]["ranLines"]) == (1, 1)


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": 'project.requires-python = ">=3.38"'},
        {"pyproject.toml": 'tool.poetry.dependencies.python = "^3.38"'},
        {"setup.cfg": "[options]\npython_requires = >=3.38"},
        {".python-version": "3.38.1\n"},
    ],
)
def test_a_python_that_is_not_to_be_had_is_named(tmp_path, monkeypatch, files):
    for name, value in {"PATH": str(tmp_path), "UV_OFFLINE": "1", "UV_PYTHON_DOWNLOADS": "never"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(interpreters, "_VERSION_MANAGERS", {})
    with pytest.raises(RunError, match="The pr side needs Python") as raised:
        choose(tmp_path, pr=files)
    assert "Install Python 3.38" in raised.value.failure.advice


def test_both_sides_get_one_python_if_one_suits_both(tmp_path):
    base = {"pyproject.toml": 'tool.poetry.dependencies.python = "^3.7"', ".python-version": "3.7"}
    chosen = choose(tmp_path, base=base, pr={"pyproject.toml": f'project.requires-python = ">={OURS}"'})
    assert {str(one.program) for one in chosen.values()} == {sys.executable}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc") or sys.platform != "linux", reason="The addon needs a C compiler.")
def test_scripts_run_on_the_projects_node_with_addons_and_their_effects_are_stopped(tmp_path):
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "rate.node"], input=ADDON.encode(), check=True
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        effects = EFFECTS.replace("FILE", str(tmp_path / "outside")).replace("PORT", str(server.getsockname()[1]))
        for side in ("base", "pr"):
            typed = (
                f'export const about = (): string => `${{process.version}} ${{require("./rate.node").rate}} {side}`;'
            )
            write(tmp_path / side, CONFIG | {"about.ts": typed, "effects.cjs": effects})
            shutil.copy(tmp_path / "rate.node", tmp_path / side)
        report, found = compare(tmp_path)
        assert not select.select([server], [], [], 0)[0] and not (tmp_path / "outside").exists()
    version = subprocess.check_output(["node", "--version"], text=True).strip()
    assert found == {"about": (f'returns "{version} 7 base"', f'returns "{version} 7 pr"')}
    assert {one["name"]: one["notTested"] for one in report["exports"] if one["notTested"]} == {
        **dict.fromkeys(["append", "open", "stream"], "it writes a file"),
        **dict.fromkeys(["run", "start"], "it starts a process"),
        **dict.fromkeys(["connect", "request", "download"], "it opens a socket"),
    }
