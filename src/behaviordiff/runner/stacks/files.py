"""Reads a project's files, to tell what kind it is."""

import re
from collections.abc import Iterator
from pathlib import Path

from behaviordiff.runner.stacks.node.recipe import read_package

MAX_BYTES = 1_000_000
MAX_DEPTH = 4
_NOT_THE_APP = re.compile(r"\..*|_.*|node_modules|vendor|venv|(test|spec|example|demo|doc)s?|testdata|scripts|tools")


def read_text(file: Path) -> str:
    """Returns the start of a file, or an empty string if there is none."""
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return stream.read(MAX_BYTES).decode("utf-8-sig", errors="replace")


def list_sources(folder: Path, suffix: str, depth: int = MAX_DEPTH) -> Iterator[Path]:
    """Yields the app's own files with this suffix, those of a folder before those of the folders in it."""
    entries = sorted(entry for entry in folder.iterdir() if not entry.is_symlink())
    yield from (entry for entry in entries if entry.suffix == suffix and entry.is_file())
    for entry in entries if depth else ():
        if entry.is_dir() and not _NOT_THE_APP.fullmatch(entry.name):
            yield from list_sources(entry, suffix, depth - 1)


def has_script(folder: Path, name: str) -> bool:
    scripts = read_package(folder).get("scripts")
    return isinstance(scripts, dict) and name in scripts


def is_node_app(folder: Path) -> bool:
    """Whether Node starts the app, or bundles its index.html. Server code beside that is only its API."""
    return has_script(folder, "start") or (has_script(folder, "build") and (folder / "index.html").is_file())


def is_for_node(folder: Path) -> bool:
    """Whether package.json or an index.html says how to get pages, whatever else the folder has."""
    return has_script(folder, "build") or has_script(folder, "start") or (folder / "index.html").is_file()


def read_pinned_version(folder: Path, tool: str, *files: str) -> str:
    """Returns the major and minor version in `.tool-versions` or in one of these files, or an empty string."""
    lines = re.findall(rf"^{tool}\s.*", read_text(folder / ".tool-versions"), re.MULTILINE)
    found = re.search(r"\d+\.\d+", " ".join([*(read_text(folder / name) for name in files), *lines]))
    return found[0] if found else ""
