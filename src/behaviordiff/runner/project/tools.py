"""Puts a project's package manager and tools on the PATH of its commands."""

import os
import re
import shutil
from pathlib import Path

from behaviordiff.runner.project import managers
from behaviordiff.runner.project.recipe import Project

_LOCK_HEAD_BYTES = 500


def search_path(project: Project, path: str, shims: Path) -> str:
    """The project's own tools come first, as in a package script. `shims` is a folder that may be written."""
    if (wanted := _from_corepack(project, path)) and shutil.which("corepack", path=path):
        shim = shims / project.manager.name
        shims.mkdir(parents=True, exist_ok=True)
        shim.write_text(f'#!/bin/sh\nexec corepack {wanted} "$@"\n')
        shim.chmod(0o755)
    tools = [each / "node_modules" / ".bin" for each in dict.fromkeys((project.folder, project.workspace))]
    return os.pathsep.join(map(str, [shims, *tools, path]))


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
    """For a command of the user's own whose program the shell could not find."""
    missing = set(re.findall(r"\b(\w+)\W?: (?:command not found|not found|No such file)", log))
    if missing & {"node", "npm", "npx"}:
        return managers.NODE_ADVICE
    return next((_advice(manager) for manager in managers.MANAGERS if manager.name in missing), None)


def _from_corepack(project: Project, path: str) -> str | None:
    """What to ask of Corepack, which comes with Node, where the installed manager is absent or may not do."""
    manager = project.manager
    if not manager.versions:
        return None
    head = project.lock.read_bytes()[:_LOCK_HEAD_BYTES].decode(errors="replace") if project.lock else ""
    *marked, (_, usual) = manager.versions
    version = next((version for mark, version in marked if re.search(mark, head)), None)
    if version is None and shutil.which(manager.name, path=path):
        return None
    return manager.name if project.pin and project.pin.name == manager.name else f"{manager.name}@{version or usual}"


def _advice(manager: managers.PackageManager) -> str:
    return f"Install {manager.name} with `{manager.setup}`."
