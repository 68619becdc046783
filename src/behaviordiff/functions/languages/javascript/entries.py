"""Finds the modules that a package.json offers, as Node resolves them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from behaviordiff.changes.kinds import SCRIPTS
from behaviordiff.model.functions import Module

_CONDITIONS = ("node", "import", "require", "module-sync", "default")
_OUTPUT = re.compile(r"^(?:\./)?(?:(?:dist|lib|build|out|esm?|cjs)/)*|(?:\.(?:min|esm?|cjs|umd|common))*\.[cm]?js$")


def find_entry_modules(folder: Path, package: dict[str, Any], from_source: bool = False) -> list[Module] | None:
    """None if a file that it names is missing. With `from_source`, the source of such a file takes its place."""
    name, modules = str(package.get("name") or folder.name), []
    for subpath, target in _entries(folder, package):
        path = _resolve(target, _CONDITIONS)
        if not path or (subpath != "." and not path.endswith(SCRIPTS)):
            continue
        if file := _script(folder, path):
            typed = _resolve(target, ("types", *_CONDITIONS)) or ""
            named = typed if ".d." in typed else subpath == "." and (package.get("types") or package.get("typings"))
            types = [folder / named] if isinstance(named, str) else []
            types += [file.with_suffix(f".d{file.suffix.replace('js', 'ts')}"), file.with_suffix(".d.ts")]
            is_plain = file.suffix in (".js", ".mjs", ".cjs")
            modules.append(
                Module(name + subpath[1:], file, next(filter(Path.is_file, types), None) if is_plain else None)
            )
        elif from_source and (file := _source_of(folder, path, package if subpath == "." else {})):
            modules.append(Module(name + subpath[1:], file))
        elif subpath == ".":
            return None
    return sorted(modules, key=lambda module: module.name != name) or None


def _entries(folder: Path, package: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    exports = package.get("exports") or package.get("main") or package.get("module") or "index.js"
    if not isinstance(exports, dict) or not any(key.startswith(".") for key in exports):
        exports = {".": exports}
    for subpath, target in exports.items():
        before, star, after = (_resolve(target, _CONDITIONS) or "").removeprefix("./").partition("*")
        if not star:
            yield subpath, target
            continue
        for file in sorted((folder / before.rpartition("/")[0]).rglob("*")):
            path = file.relative_to(folder).as_posix()
            if path.startswith(before) and path.endswith(after) and not re.search(r"node_modules/|\.d\.[cm]?ts$", path):
                yield subpath.replace("*", path[len(before) :].removesuffix(after)), path


def _resolve(target: Any, conditions: tuple[str, ...]) -> str | None:
    """The first condition that holds wins, in the order of the file."""
    if isinstance(target, dict):
        target = [value for key, value in target.items() if key in conditions]
    if isinstance(target, list):
        return next(filter(None, (_resolve(one, conditions) for one in target)), None)
    return target if isinstance(target, str) else None


def _script(folder: Path, path: str, suffixes: tuple[str, ...] = (".js",)) -> Path | None:
    for spelling in (path, *(stem + suffix for stem in (path, f"{path}/index") for suffix in suffixes)):
        with suppress(OSError, ValueError):
            file = (folder / spelling).resolve()
            if file.is_relative_to(folder) and file.is_file() and file.suffix in SCRIPTS:
                return file
    return None


def _source_of(folder: Path, path: str, package: dict[str, Any]) -> Path | None:
    stem = _OUTPUT.sub("", path)
    guesses = [
        package.get("source"),
        f"src/{stem}",
        f"source/{stem}",
        stem,
        *(["src/index", "index"] if package else []),
    ]
    return next(filter(None, (_script(folder, one, SCRIPTS) for one in guesses if isinstance(one, str))), None)
