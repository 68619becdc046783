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
_DIRECTIVE = re.compile(r"\s(v-(if|else-if|else|for)|x-(if|for)|\*ng(If|For))(?![\w-])")
_VOID = ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr")


class Branches:
    """Takes a template's tags in their order, and then says which branches an offset lies in."""

    def __init__(self, source: str) -> None:
        self._paired = set(re.findall(r"\{%[-+~]?\s*end_?(\w+)", source))
        """The tags that have an end tag, in the languages that write `{% if %}` and `{% endif %}`."""
        self._starts = [0]
        self._branches: list[Branch] = [()]
        self._open: list[tuple[str, int | None]] = []
        """The name of each open element, with its start if it is a branch."""
        self._elements: list[Span] = []

    def add_template_tag(self, tag: str, span: Span) -> None:
        """Opens, switches or closes a branch. The first head runs with what is around it, and `else` with its own."""
        (start, end), current = span, self._branches[-1]
        named = re.match(r"\{%[-+~]?\s*(\w+)(\s+\w+\s*=)?", tag)
        if _NEXT.match(tag):
            self._switch_branch(start, (*current[:-1], start))
        elif _CLOSES.match(tag):
            self._switch_branch(start, current[:-1])
        elif _OPENS.match(tag) or (named and named[1] in self._paired and not (named[1] == "set" and named[2])):
            self._switch_branch(end, (*current, end))

    def add_element(self, tag: str, span: Span) -> None:
        """Takes a start tag or an end tag. An element with a directive such as `v-if` is a branch."""
        if not (named := re.match(r"</?([\w.:-]+)", tag)):
            return
        name = named[1].lower()
        if not tag.startswith("</"):
            self._open.append((name, span[0] if _DIRECTIVE.search(tag) else None))
        ends = tag.startswith("</") or tag.endswith("/>") or name in _VOID
        if ends and any(name == other for other, _ in reversed(self._open)):
            closed = None
            # Elements within it may have no end tag.
            while closed != name:
                closed, start = self._open.pop()
                if start is not None:
                    self._elements.append((start, span[1]))

    def find_at(self, offset: int) -> Branch:
        elements = (start for start, end in self._elements if start <= offset < end)
        return tuple(sorted((*self._branches[bisect.bisect_right(self._starts, offset) - 1], *elements)))

    def _switch_branch(self, offset: int, branch: Branch) -> None:
        self._starts.append(offset)
        self._branches.append(branch)
