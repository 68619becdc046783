"""Puts a project's package manager and tools on the PATH of its commands."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.runner.environment import inherited_environment
from behaviordiff.runner.stacks.node import managers
from behaviordiff.runner.stacks.node.ranges import ANY, overlap
from behaviordiff.runner.stacks.node.recipe import Project

_VERSION_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Node:
    program: str
    """The executable itself, and not a version manager's shim, so it is the same Node in any folder and environment."""
    version: tuple[int, ...]


def search_path(project: Project, path: str, shims: Path) -> str:
    """A PATH with the project's own tools first, as in a package script. A Corepack shim may go into `shims`."""
    if shutil.which("corepack", path=path) and (wanted := _from_corepack(project, path)):
        shim = shims / project.manager.name
        shims.mkdir(parents=True, exist_ok=True)
        shim.write_text(f'#!/bin/sh\nexec corepack {shlex.quote(wanted)} "$@"\n')
        shim.chmod(0o755)
    tools = [each / "node_modules" / ".bin" for each in dict.fromkeys((project.folder, project.workspace))]
    return os.pathsep.join(map(str, [shims, *tools, path]))


def project_node(folder: Path, env: Mapping[str, str]) -> Node | None:
    """The Node that a project's install and build run on, given their folder and variables. None if they have none."""
    if not (program := shutil.which("node", path=env.get("PATH", os.defpath))):
        return None
    try:
        # A version manager chooses by the folder. NODE_OPTIONS could load code that prints.
        answer = subprocess.check_output(
            [program, "--print", "process.versions.node + ' ' + process.execPath"],
            cwd=folder,
            env={**env, "NODE_OPTIONS": ""},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_VERSION_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(r"^(\d+)\.(\d+)\.(\d+)\S* (/.+)$", os.fsdecode(answer), re.MULTILINE)
    return Node(found[4], (int(found[1]), int(found[2]), int(found[3]))) if found else None


def missing_program(project: Project, commands: list[str], path: str) -> tuple[str, str] | None:
    """A program that the commands need and the machine lacks, with the advice on installing it."""
    manager = project.manager
    if not any(command.startswith(f"{manager.name} ") for command in commands):
        return None
    if manager is not managers.BUN and not shutil.which("node", path=path):
        return "Node.js", managers.NODE_ADVICE
    if not shutil.which(manager.name, path=path):
        return manager.name, _advice(manager)
    return None


def install_advice(log: str) -> str | None:
    """How to install the program that, going by a command's log, the shell could not find."""
    missing = set(re.findall(r"\b(\w+)\W?: (?:command not found|not found|No such file)", log))
    if missing & {"node", "npm", "npx"}:
        return managers.NODE_ADVICE
    return next((_advice(manager) for manager in managers.MANAGERS if manager.name in missing), None)


def _from_corepack(project: Project, path: str) -> str | None:
    """What to ask of Corepack, where the installed manager is absent or will not do."""
    manager = project.manager
    if not manager.usual:
        return None
    pin = project.pin if project.pin and project.pin.name == manager.name else None
    versions = managers.choose_versions(manager, project.lock, pin)
    if program := shutil.which(manager.name, path=path):
        if "corepack" in Path(program).resolve().parts:
            # Unless it is told a version, Corepack before 0.36 refuses any range in devEngines.
            will_do = versions == ANY and not (pin and pin.in_dev_engines)
        else:
            will_do = versions == ANY or _has_version_in(program, versions, path)
        if will_do:
            return None
    if pin and not pin.in_dev_engines:
        return manager.name
    return f"{manager.name}@{overlap(manager.usual, versions) or versions}"


def _has_version_in(program: str, versions: str, path: str) -> bool:
    env = inherited_environment() | {"PATH": path}
    try:
        # Inside the project, a manager may refuse to answer, or run the project's code.
        version = subprocess.check_output(
            [program, "--version"], cwd="/", env=env, stderr=subprocess.DEVNULL, timeout=_VERSION_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return overlap(versions, version.decode(errors="replace").strip() or "unknown") is not None


def _advice(manager: managers.PackageManager) -> str:
    return f"Install {manager.name} with `{manager.setup}`."
