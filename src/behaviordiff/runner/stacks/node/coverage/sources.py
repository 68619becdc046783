"""Finds which of a project's own files went into its build, going by the build's source maps."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from behaviordiff.changes.sourcemaps import BUNDLER_PREFIX, MAX_MAP_BYTES, parse

READ_SECONDS = 10

_SKIPPED_FOLDERS = {"node_modules", ".git", ".yarn"}


def list_files(root: Path) -> set[str]:
    """Lists the files, from the root. Before the install and the build, these are the project's own."""
    return {os.path.relpath(file, root) for file in _walk(root)}


def built_sources(root: Path, folders: list[Path], own: set[str]) -> set[str]:
    """Finds those of `own` that a source map names. `folders` are where a bundler's paths may start."""
    deadline = time.monotonic() + READ_SECONDS
    top, starts = os.path.realpath(root), [os.path.realpath(folder) for folder in folders]
    found: set[str] = set()
    for file in _walk(Path(top)):
        if time.monotonic() > deadline:
            break
        if file.suffix != ".map" or os.path.relpath(file, top) in own or _is_of_inlined_script(file):
            continue
        for source in _list_sources(file):
            prefix = BUNDLER_PREFIX.match(source)
            name = source[prefix.end() if prefix else 0 :].partition("?")[0]
            bases = starts if prefix else [str(file.parent), *starts]
            paths = (os.path.relpath(Path(base, each), top) for base in bases for each in (name, unquote(name)))
            if path := next((path for path in paths if path in own), None):
                found.add(path)
    return found


def _is_of_inlined_script(file: Path) -> bool:
    """Whether a map is one that Astro left behind when it moved a small script into its page."""
    return "astro_type_script" in file.name and not file.with_suffix("").exists()


def _walk(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name not in _SKIPPED_FOLDERS]
        yield from (Path(folder, name) for name in names)


def _list_sources(file: Path) -> set[str]:
    """Lists the sources that a map names, less dependencies. A broken map names nothing."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= MAX_MAP_BYTES and (found := parse(file.read_bytes())):
            return {name for name in found.names if "/node_modules/" not in name and "\0" not in name}
    return set()
