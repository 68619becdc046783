"""Installs a Python app or site into a virtual environment of the side's own."""

import asyncio
import re
import shlex
from pathlib import Path
from string import Template

from packaging.specifiers import SpecifierSet
from uv import find_uv_bin

from behaviordiff.runner.cache import cache_folder
from behaviordiff.runner.stacks.files import read_text
from behaviordiff.runner.stacks.interface import Stack
from behaviordiff.runner.stacks.python.environments import REQUIREMENTS, plan_environment
from behaviordiff.runner.stacks.python.interpreters import find_or_fetch, wanted_versions

OLDER_PYTHON = SpecifierSet("==3.10.*")
"""Packages that were pinned some years ago have wheels for it, and newer ones still do."""
_OPTIONAL_TABLE = re.compile(r"^\[(project\.optional-dependencies|dependency-groups)\].*?(?=^\[|\Z)", re.M | re.S)


def read_dependencies(folder: Path) -> str:
    """Returns the text of the files that name a project's packages, in lower case and without the optional ones."""
    project = _OPTIONAL_TABLE.sub("", read_text(folder / "pyproject.toml"))
    return "\n".join([project, *(read_text(folder / name) for name in (*REQUIREMENTS, "Pipfile", "setup.py"))]).lower()


def is_package(folder: Path) -> bool:
    project = read_text(folder / "pyproject.toml")
    return ("[build-system]" in project and "package-mode = false" not in project) or (folder / "setup.py").is_file()


async def install_packages(stack: Stack, needed: list[str]) -> None:
    """Installs what the project names, and then the `needed` packages unless they are among that."""
    wanted = wanted_versions(stack.checkout)
    status = await _try_install(stack, wanted, needed)
    if status and "3.10.0" in wanted and "3.11.0" in wanted and stack.config.commands.install is None:
        stack.shell.say("the install failed, and is tried again with Python 3.10")
        status = await _try_install(stack, wanted & OLDER_PYTHON, needed)
    stack.shell.require_success("install", status)


async def _try_install(stack: Stack, wanted: SpecifierSet, needed: list[str]) -> int:
    shell, side = stack.shell, stack.checkout.side
    python = await asyncio.to_thread(find_or_fetch, wanted, side, lambda line: shell.say(line.partition(": ")[2]))
    line, variables = await asyncio.to_thread(plan_environment, stack.checkout, python.program)
    shell.env.setdefault("UV_CACHE_DIR", str(cache_folder("dependencies") / "uv"))
    shell.env |= {name: Template(value).safe_substitute(shell.env) for name, value in variables.items()}
    shell.env["PYTHONUNBUFFERED"] = "1"
    if needed:
        line += f" && {shlex.join([find_uv_bin(), 'pip', 'install', *needed])}"
    shell.say(f"install: {stack.config.commands.install or 'its packages'}, for Python {python.version}")
    return await shell.attempt("install", line, stack.folder)
