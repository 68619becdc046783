"""Follows how a template's conditions, loops and blocks nest."""

import bisect
import re

from behaviordiff.changes.syntax.tokens import Span

Branch = tuple[int, ...]
"""Where each branch around a place starts, from the outermost. Empty outside all of them."""

_CODE = r"<(?:%|\?(?:php)?)[-_]?\s*"
_NEXT = re.compile(
    r"\{[{%][-+~]?\s*(else\w*|elif|elsif|when|empty)\b|\{\{\^\}\}|\{:"
    rf"|{_CODE}(\}}.*\{{\s*[-_]?[%?]>|(else\w*|elsif|when|case .*:|default\s*:))",
    re.S,
)
_CLOSES = re.compile(rf"\{{[{{%][-+~]?\s*end|\{{\{{?~?/|{_CODE}(\}}|end)")
_OPENS = re.compile(
    r"\{\{~?[#^]|\{#|\{\{-?\s*(if|range|with|block|define)\s"
    rf"|{_CODE}((if|unless|while|for|case)\b[^{{;]*|.*(\{{|:|\bdo\b(\s*\|[^|]*\|)?)\s*[-_]?)[%?]>",
    re.S,
)


class Branches:
    """Takes a template's tags in their order."""

    def __init__(self, source: str) -> None:
        self._paired = set(re.findall(r"\{%[-+~]?\s*end_?(\w+)", source))
        """The tags that have an end tag, in the languages that write `{% if %}` and `{% endif %}`."""
        self._starts = [0]
        self._branches: list[Branch] = [()]

    def add(self, tag: str, span: Span) -> None:
        """The head of a condition runs with what is around it, and that of a later branch with that branch."""
        (start, end), current = span, self._branches[-1]
        named = re.match(r"\{%[-+~]?\s*(\w+)(\s+\w+\s*=)?", tag)
        if _NEXT.match(tag):
            self._begin(start, (*current[:-1], start))
        elif _CLOSES.match(tag):
            self._begin(start, current[:-1])
        elif _OPENS.match(tag) or (named and named[1] in self._paired and not (named[1] == "set" and named[2])):
            self._begin(end, (*current, end))

    def at(self, offset: int) -> Branch:
        return self._branches[bisect.bisect_right(self._starts, offset) - 1]

    def _begin(self, offset: int, branch: Branch) -> None:
        self._starts.append(offset)
        self._branches.append(branch)
