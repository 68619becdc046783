"""Finds the changed calls that are made only for what they do inside another package, where no worker looks.

It goes by the text alone. What it finds is listed as not compared, so it errs on the safe side.
"""

import re
import sys
from collections.abc import Iterable

from behaviordiff.model.functions import Library

_PYTHON_IMPORT = re.compile(
    r"(?m)^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+((\w+).*))"
)
_SCRIPT_IMPORT = re.compile(
    r"""\b(?:import|const|let|var)\s+([\w$\s,*]*(?:\{[^{}]*\})?)\s*(?:from\s*|=\s*require\()["']((?:@\w[\w.-]*/)?\w[\w.-]*)[/"']"""
)
_STATEMENT_CALL = re.compile(r"(?:[;{)]\s*|(?<![,(\[=])\n\s*)(?:await\s+|void\s+)?([\w$]+)[\w$.?]*\(")
_OF_NODE = {"assert", "events", "fs", "path", "stream", "timers", "util", "process", "child_process", "crypto"}


def foreign_names(library: Library) -> set[str]:
    """The names that its code imports from other packages."""
    text = "\n".join(library.sources)
    if library.language == "python":
        own = {*sys.stdlib_module_names, *(path.stem for folder in library.search_path for path in folder.iterdir())}
        imports = [(listed or whole, source or first) for source, listed, whole, first in _PYTHON_IMPORT.findall(text)]
    else:
        own, imports = _OF_NODE, _SCRIPT_IMPORT.findall(text)
    return {name for names, package in imports if package not in own for name in re.findall(r"[\w$]+", names)}


def changed_effect(base: str, pr: str, names: Iterable[str]) -> str:
    """The first of these names that the two texts call otherwise, in a statement that drops the result."""
    old, new = (_statement_calls(text, set(names)) for text in (base, pr))
    return min((name for name, _ in old ^ new), default="")


def _statement_calls(text: str, names: set[str]) -> set[tuple[str, str]]:
    calls = set()
    for found in _STATEMENT_CALL.finditer(text):
        if found[1] not in names:
            continue
        depth, end = 1, found.end()
        while depth and end < len(text):
            depth, end = depth + {"(": 1, ")": -1}.get(text[end], 0), end + 1
        # Without what a formatter changes.
        calls.add((found[1], re.sub(r"""\s|,(?=\s*[)\]}])|["'`]""", "", text[found.start(1) : end])))
    return calls
