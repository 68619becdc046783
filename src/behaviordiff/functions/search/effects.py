"""Finds the calls in changed code that are made only for what they do inside another package, where no worker looks.

It goes by the text alone. What it finds is listed as not compared, so it errs on the safe side.
"""

import re
from collections.abc import Iterator, Mapping

from behaviordiff.functions.search.definitions import words_in

_STATEMENT_CALL = re.compile(r"(?:[;{)]\s*|(?<![,(\[=])\n\s*)(?:await\s+|void\s+)?([\w$]+)[\w$.?]*\(")


def changed_effect(definitions: Mapping[str, tuple[str, str]], foreign: set[str]) -> str:
    """A foreign name that is called for its effect by a changed definition, or with one among its arguments.

    `definitions` has both sides' text of each.
    """
    changed = {name for name, (base, pr) in definitions.items() if _unformatted(base) != _unformatted(pr)}
    for name, texts in definitions.items():
        for callee, arguments in _statement_calls("\n".join(texts), foreign):
            if name in changed or not changed.isdisjoint(words_in(arguments)):
                return callee
    return ""


def _statement_calls(text: str, names: set[str]) -> Iterator[tuple[str, str]]:
    """The calls of these names whose result is dropped, each with the text of its arguments."""
    for found in _STATEMENT_CALL.finditer(text):
        if found[1] not in names:
            continue
        depth, end = 1, found.end()
        while depth and end < len(text):
            depth, end = depth + {"(": 1, ")": -1}.get(text[end], 0), end + 1
        yield found[1], text[found.end() : end]


def _unformatted(text: str) -> str:
    """Without the quotes, last commas and line breaks that a formatter changes."""
    return re.sub(r"""\s*\n\s*|,(?=\s*[)\]}])|["']""", "", text)
