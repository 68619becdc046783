"""Reads CSS, and Sass and Less as far as they are written like it."""

import re
from collections.abc import Iterator
from typing import Any

import tinycss2

from behaviordiff.changes.syntax.tokens import Rule, Text, Token

MOST_SELECTORS = 50
MOST_DEPTH = 20
_UNSELECTED = ("keyframes", "-webkit-keyframes", "font-face", "mixin", "function", "theme", "page", "property")


def style_tokens(source: str, offset: int = 0, preprocessed: bool = False) -> list[Token]:
    """One token for each selector, condition and declaration. A token's text has its rule, so a move is a change."""
    if preprocessed:
        source = re.sub(r"(?<![:(\"'\w])//.*", lambda found: " " * len(found[0]), source)
        source = re.sub(r"#\{([^{}]*)\}", r"#(\1)", source)
    starts = Text(source).starts

    def read(content: Any, rule: Rule, selects: bool, depth: int) -> Iterator[Token]:
        for node in tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True):
            start = offset + starts[min(node.source_line, len(starts)) - 1] + node.source_column - 1
            inner, inner_selects = rule, selects
            if node.type == "declaration":
                text = f"{node.name}:{_spelling(node.value)}{'!' * node.important}"
            elif node.type == "qualified-rule":
                text = _spelling(node.prelude)
                inner = Rule(_nested(rule.selectors, text), rule.media) if selects else rule
            elif node.type == "at-rule":
                text = f"@{node.at_keyword} {_spelling(node.prelude)}"
                inner, inner_selects = _under(rule, node), selects and node.lower_at_keyword not in _UNSELECTED
            else:
                # What CSS cannot parse, such as `$gap: 4px`, is still a line that may change.
                text = source[start - offset :].partition("\n")[0].strip() or _line_of(source, start - offset)
            below = []
            if getattr(node, "content", None) and depth < MOST_DEPTH:
                below = list(read(node.content, inner, inner_selects, depth + 1))
            proof = inner
            if node.type == "at-rule" and not inner.selectors:
                own = (one for token in below if isinstance(token.proof, Rule) for one in token.proof.selectors)
                proof = Rule(tuple(dict.fromkeys(own))[:MOST_SELECTORS], inner.media)
            yield Token(f"{text} in {rule}", start, proof)
            yield from below

    variables = re.sub(r"(?m)^(\s*)\$(?=[\w-]+\s*:)", r"\1_", source)
    return list(read(variables, Rule(), True, 0))


def _line_of(source: str, offset: int) -> str:
    return source[source.rfind("\n", 0, offset) + 1 : offset].strip()


def _under(rule: Rule, node: Any) -> Rule:
    prelude = _spelling(node.prelude)
    if node.lower_at_keyword == "media":
        return Rule(rule.selectors, (*rule.media, prelude))
    return Rule((f".{prelude}",), rule.media) if node.lower_at_keyword == "utility" else rule


def _nested(parents: tuple[str, ...], text: str) -> tuple[str, ...]:
    own = [one.strip() for one in re.split(r",(?![^()]*\)|[^\[\]]*\])", text)]
    joined = (one.replace("&", above) if "&" in one else f"{above} {one}" for above in parents for one in own)
    return tuple(joined if parents else own)[:MOST_SELECTORS]


def _spelling(values: list[Any]) -> str:
    return " ".join(str(tinycss2.serialize(value for value in values if value.type != "comment")).split())
