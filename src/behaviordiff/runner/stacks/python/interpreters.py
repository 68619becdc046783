"""Finds the Python that a project asks for, and gets it where the machine has none."""

import configparser
import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from uv import find_uv_bin

from behaviordiff.changes.syntax import python as syntax
from behaviordiff.model.failure import RunError
from behaviordiff.model.functions import Interpreter
from behaviordiff.model.record import Side
from behaviordiff.runner.cache import cache_folder
from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.stacks.node.ranges import overlap
from behaviordiff.runner.toolchains.conda import FetchError, fetch, run_outside

OLDEST = Version("3.9")
"""The worker's own code needs it."""
_VERSION_MANAGERS = {
    "PYENV_ROOT": ("~/.pyenv", "versions/*"),
    "RUNNER_TOOL_CACHE": ("/opt/hostedtoolcache", "Python/*/*"),
}
_VERSION_MANAGERS |= {
    "ASDF_DATA_DIR": ("~/.asdf", "installs/python/*"),
    "MISE_DATA_DIR": ("~/.local/share/mise", "installs/python/*"),
}
"""Where version managers keep the Pythons that are not on the PATH: the variable, its default, and the folders."""


def choose_pythons(checkouts: Sequence[Checkout], progress: Callable[[str], None]) -> dict[Side, Interpreter]:
    """The same one for both sides if both allow it, so that no difference comes from Python itself."""
    allowed = {one.side: wanted_versions(one) for one in checkouts}
    shared = SpecifierSet(",".join(map(str, allowed.values())))
    if allowed and _minors_in(shared):
        return dict.fromkeys(allowed, find_or_fetch(shared, checkouts[-1].side, progress))
    return {side: find_or_fetch(wanted, side, progress) for side, wanted in allowed.items()}


def read_tree(python: Path, source: bytes) -> dict[str, Any]:
    """Returns the syntax tree as this Python reads it. Raises SyntaxError if it cannot."""
    if python == Path(sys.executable):
        try:
            return syntax.read_tree(source)
        except ValueError as error:
            raise SyntaxError from error
    done = subprocess.run([python, "-I", syntax.__file__], input=source, capture_output=True, check=False)
    if done.returncode:
        raise SyntaxError
    tree: dict[str, Any] = json.loads(done.stdout)
    return tree


def read_project(checkout: Checkout, folder: Path) -> dict[str, Any]:
    file = folder / "pyproject.toml"
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.is_file() else {}
    except ValueError as error:
        message = f"The {checkout.side} side's pyproject.toml cannot be read: {error}"
        raise RunError(message, side=checkout.side) from None


def folders_upward(checkout: Checkout) -> list[Path]:
    assert checkout.root and checkout.folder
    return [one for one in (checkout.folder, *checkout.folder.parents) if one.is_relative_to(checkout.root)]


def wanted_versions(checkout: Checkout) -> SpecifierSet:
    """What the package requires, narrowed to the minor version that a file pins, if that is among them."""
    if checkout.snippet:
        return SpecifierSet()
    try:
        required = SpecifierSet(_read_requirement(checkout))
    except InvalidSpecifier as error:
        raise RunError(
            f"The {checkout.side} side's requires-python cannot be read: {error}", side=checkout.side
        ) from None
    if not _minors_in(required):
        message = f"The {checkout.side} side needs Python {required}, and the run works with {OLDEST} or newer."
        raise RunError(message, side=checkout.side, step="install")
    files = [folder / name for folder in folders_upward(checkout) for name in (".python-version", "runtime.txt")]
    text = next((file.read_text(errors="replace") for file in files if file.is_file()), "")
    pin = re.search(r"^(?:c?python[-@]?)?(3\.\d+)", text, re.MULTILINE)
    pinned = required & f"=={pin[1]}.*" if pin else required
    return pinned if _minors_in(pinned) else required


def _read_requirement(checkout: Checkout) -> str:
    folder = checkout.folder
    assert folder
    project = read_project(checkout, folder)
    if declared := project.get("project", {}).get("requires-python"):
        return str(declared)
    if declared := project.get("tool", {}).get("poetry", {}).get("dependencies", {}).get("python"):
        # Poetry also has npm's carets and tildes. To overlap a range spells those out.
        spelt = overlap(str(declared).replace(",", " "), f">={OLDEST}.0", "<3.99.0") or ""
        return str(declared) if "~=" in declared else spelt.partition(" || ")[0].replace(" ", ",").strip("^~")
    setup = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error, ValueError):
        setup.read(folder / "setup.cfg", encoding="utf-8")
    stated = [setup.get("options", "python_requires", fallback="")]
    if (folder / "setup.py").is_file():
        stated += re.findall(
            r"""python_requires\s*=\s*["']([^"']+)""", (folder / "setup.py").read_text(errors="replace")
        )
    stated += [
        line for one in distributions(path=[str(folder)]) for line in one.metadata.get_all("Requires-Python", [])
    ]
    return next(filter(None, stated), "")


def _minors_in(wanted: SpecifierSet) -> list[str]:
    """Those that can run the worker, the oldest first."""
    minors = (f"3.{minor}" for minor in range(OLDEST.minor, 40))
    return [minor for minor in minors if any(f"{minor}.{patch}" in wanted for patch in range(30))]


def find_or_fetch(wanted: SpecifierSet, side: Side, progress: Callable[[str], None]) -> Interpreter:
    if found := _find_installed(wanted):
        return found
    minor = _minors_in(wanted)[0]
    patches = [patch for patch in range(30) if f"{minor}.{patch}" in wanted]
    spec = f"python >={minor}.{patches[0]},<={minor}.{patches[-1]}"
    try:
        prefix = fetch(spec, lambda: progress(f"{side}: fetching Python {minor}"))
    except FetchError as error:
        raise RunError(
            f"The {side} side needs Python {wanted}, which is not installed and could not be fetched.",
            side=side,
            step="install",
            log_tail=str(error),
            advice=f"Install Python {minor} and put it on the PATH, for example with `uv python install {minor}`.",
        ) from None
    return next(_ask_versions([prefix / "bin/python3"]))


def _find_installed(wanted: SpecifierSet) -> Interpreter | None:
    for python in _list_installed():
        with suppress(InvalidVersion):
            if (version := Version(python.version)) >= OLDEST and version.base_version in wanted:
                return python
    return None


def _list_installed() -> Iterator[Interpreter]:
    """Ours, those of version managers and of our cache, and then, since it is slowest to ask, those that uv finds."""
    yield Interpreter(Path(sys.executable), ".".join(map(str, sys.version_info[:3])))
    for variable, (default, pattern) in _VERSION_MANAGERS.items():
        yield from _ask_versions(Path(os.environ.get(variable) or default).expanduser().glob(f"{pattern}/bin/python3"))
    yield from _ask_versions(cache_folder("toolchains").glob("python-*/bin/python3"))
    listed = run_outside(
        [find_uv_bin(), "python", "list", "--only-installed", "--no-config", "--output-format", "json"]
    )
    found = json.loads(listed.stdout or "[]")
    yield from _ask_versions(Path(one["path"]) for one in found if one["implementation"] == "cpython")


def _ask_versions(programs: Iterable[Path]) -> Iterator[Interpreter]:
    for program in sorted(programs):
        # A version manager's shim would choose again in the project's folder.
        answer = run_outside(
            [str(program), "-I", "-c", "import platform, sys; print(platform.python_version(), sys.executable)"]
        )
        version, _, executable = answer.stdout.strip().partition(" ")
        yield Interpreter(Path(executable), version)
