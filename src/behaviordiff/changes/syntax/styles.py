"""Reads CSS, and Sass and Less as far as they are written like it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import tinycss2

from behaviordiff.changes.syntax.tokens import Rule, Text, Token

MOST_SELECTORS = 50
MOST_DEPTH = 20
MOST_FOLLOWING = 30
_UNSELECTED = ("keyframes", "-webkit-keyframes", "font-face", "mixin", "function", "theme", "page", "property")


def style_tokens(source: str, offset: int = 0, preprocessed: bool = False) -> list[Token]:
    """One token for each selector, condition and declaration. A token's text has its rule, so a move is a change."""
    if preprocessed:
        source = re.sub(r"(?<![:(\"'\w])//.*", lambda found: " " * len(found[0]), source)
        source = re.sub(r"#\{([^{}]*)\}", r"#(\1)", source)
    starts = Text(source).starts

    def read(content: Any, rule: Rule, selects: bool, depth: int) -> Iterator[Token]:
        nodes = tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)
        # Of two declarations of one property, the first is a fallback, which the browser drops.
        values = {node.name: _spelling(node.value) for node in nodes if node.type == "declaration"}
        for node in nodes:
            start = offset + starts[min(node.source_line, len(starts)) - 1] + node.source_column - 1
            inner, inner_selects = rule, selects
            if node.type == "declaration":
                text = f"{node.name}:{_spelling(node.value)}{'!' * node.important}"
                inner = _declaring(rule, node.name, values)
            elif node.type == "qualified-rule":
                text = _spelling(node.prelude)
                inner = replace(rule, selectors=_nested(rule.selectors, text)) if selects else rule
            elif node.type == "at-rule":
                text = f"@{node.at_keyword} {_spelling(node.prelude)}"
                inner, inner_selects = _under(rule, node), selects and node.lower_at_keyword not in _UNSELECTED
            else:
                # What CSS cannot parse, such as `$gap: 4px`, is still a line that may change.
                text = source[start - offset :].partition("\n")[0].strip() or _line_of(source, start - offset)
            below = []
            if getattr(node, "content", None) and depth < MOST_DEPTH:
                below = list(read(node.content, inner, inner_selects, depth + 1))
            yield Token(f"{text} in {rule}", start, _with_rules_below(inner, below))
            yield from below

    variables = re.sub(r"(?m)^(\s*)\$(?=[\w-]+\s*:)", r"\1_", source)
    return list(read(variables, Rule(), True, 0))


def _line_of(source: str, offset: int) -> str:
    return source[source.rfind("\n", 0, offset) + 1 : offset].strip()


def _declaring(rule: Rule, name: str, values: dict[str, str]) -> Rule:
    if not rule.selectors:
        return rule
    names = [] if name.startswith("--") else list(values)
    later = tuple(names[names.index(name) + 1 :][:MOST_FOLLOWING]) if names else ()
    return replace(rule, declarations=((name, values[name]),), followed_by=later)


def _with_rules_below(rule: Rule, below: list[Token]) -> Rule:
    """A selector is known by its declarations, and a condition by the selectors under it."""
    proofs = [token.proof for token in below if isinstance(token.proof, Rule)]
    if not rule.selectors:
        selectors = dict.fromkeys(one for proof in proofs for one in proof.selectors)
        return replace(rule, selectors=tuple(selectors)[:MOST_SELECTORS])
    own = (proof for proof in proofs if replace(proof, declarations=(), followed_by=()) == rule)
    declarations = dict.fromkeys(one for proof in own for one in proof.declarations)
    return replace(rule, declarations=tuple(declarations)) if declarations else rule


def _under(rule: Rule, node: Any) -> Rule:
    prelude = _spelling(node.prelude)
    match node.lower_at_keyword:
        case "media":
            return replace(rule, media=(*rule.media, prelude))
        case "container" | "supports" | "scope" | "starting-style":
            return replace(rule, conditions=(*rule.conditions, f"@{node.lower_at_keyword} {prelude}"))
        case "utility":
            return replace(rule, selectors=(f".{prelude}",))
        case "keyframes" | "-webkit-keyframes":
            return _named(rule, prelude)
        case "font-face":
            inside = tinycss2.parse_blocks_contents(node.content or [])
            families = (one.value for one in inside if one.type == "declaration" and one.lower_name == "font-family")
            return _named(rule, _spelling(next(families, [])))
    return rule


def _named(rule: Rule, name: str) -> Rule:
    """A name that a preprocessor works out cannot be looked for."""
    name = name.strip("\"'")
    return Rule(media=rule.media, names=name) if re.fullmatch(r"[\w -]+", name) else rule


def _nested(parents: tuple[str, ...], text: str) -> tuple[str, ...]:
    own = [one.strip() for one in re.split(r",(?![^()]*\)|[^\[\]]*\])", text)]
    joined = (one.replace("&", above) if "&" in one else f"{above} {one}" for above in parents for one in own)
    return tuple(joined if parents else own)[:MOST_SELECTORS]


def _spelling(values: list[Any]) -> str:
    return " ".join(str(tinycss2.serialize(value for value in values if value.type != "comment")).split())
