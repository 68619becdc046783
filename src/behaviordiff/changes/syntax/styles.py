"""Reads CSS, and Sass and Less as far as they are written like it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import tinycss2

from behaviordiff.changes.syntax.tokens import Rule, Text, Token

MAX_SELECTORS = 50
MAX_DEPTH = 20
MAX_FOLLOWING = 30
_UNSELECTED = ("keyframes", "-webkit-keyframes", "font-face", "mixin", "function", "theme", "page", "property")


def read_styles(source: str, offset: int = 0, preprocessed: bool = False) -> list[Token]:
    """Makes a token of each selector, condition and declaration. Its text has its rule, so a move is a change."""
    if preprocessed:
        source = re.sub(r"(?<![:(\"'\w])//.*", lambda found: " " * len(found[0]), source)
        source = re.sub(r"#\{([^{}]*)\}", r"#(\1)", source)
    starts = Text(source).starts

    def read_block(content: Any, rule: Rule, selects: bool, depth: int) -> Iterator[Token]:
        nodes = tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)
        # Of two declarations of one property, the first is a fallback, which the browser drops.
        values = {node.name: _serialize(node.value) for node in nodes if node.type == "declaration"}
        for node in nodes:
            start = offset + starts[min(node.source_line, len(starts)) - 1] + node.source_column - 1
            inner, inner_selects = rule, selects
            if node.type == "declaration":
                text = f"{node.name}:{_serialize(node.value)}{'!' if node.important else ''}"
                inner = _narrow_to_declaration(rule, node.name, values)
            elif node.type == "qualified-rule":
                text = _serialize(node.prelude)
                inner = replace(rule, selectors=_resolve_nesting(rule.selectors, text)) if selects else rule
            elif node.type == "at-rule":
                text = f"@{node.at_keyword} {_serialize(node.prelude)}"
                inner, inner_selects = _enter_at_rule(rule, node), selects and node.lower_at_keyword not in _UNSELECTED
            else:
                # What CSS cannot parse, such as `$gap: 4px`, is still a line that may change.
                text = source[start - offset :].partition("\n")[0].strip() or _read_line_up_to(source, start - offset)
            below = []
            if getattr(node, "content", None) and depth < MAX_DEPTH:
                below = list(read_block(node.content, inner, inner_selects, depth + 1))
            yield Token(f"{text} in {rule}", start, _describe_by_children(inner, below))
            yield from below

    variables = re.sub(r"(?m)^(\s*)\$(?=[\w-]+\s*:)", r"\1_", source)
    return list(read_block(variables, Rule(), True, 0))


def _read_line_up_to(source: str, offset: int) -> str:
    return source[source.rfind("\n", 0, offset) + 1 : offset].strip()


def _narrow_to_declaration(rule: Rule, name: str, values: dict[str, str]) -> Rule:
    """Returns the rule with one declaration, and the names of those after it, which may overrule it."""
    if not rule.selectors:
        return rule
    names = [] if name.startswith("--") else list(values)
    later = tuple(names[names.index(name) + 1 :][:MAX_FOLLOWING]) if names else ()
    return replace(rule, declarations=((name, values[name]),), followed_by=later)


def _describe_by_children(rule: Rule, below: list[Token]) -> Rule:
    """Gives a selector the declarations in it, and a condition the selectors under it, to be known by."""
    proofs = [token.proof for token in below if isinstance(token.proof, Rule)]
    if not rule.selectors:
        selectors = dict.fromkeys(one for proof in proofs for one in proof.selectors)
        return replace(rule, selectors=tuple(selectors)[:MAX_SELECTORS])
    own = (proof for proof in proofs if replace(proof, declarations=(), followed_by=()) == rule)
    declarations = dict.fromkeys(one for proof in own for one in proof.declarations)
    return replace(rule, declarations=tuple(declarations)) if declarations else rule


def _enter_at_rule(rule: Rule, node: Any) -> Rule:
    """Returns the rule as it holds inside an at-rule, such as `@media`."""
    prelude = _serialize(node.prelude)
    match node.lower_at_keyword:
        case "media":
            return replace(rule, media=(*rule.media, prelude))
        case "container" | "supports" | "scope" | "starting-style":
            return replace(rule, conditions=(*rule.conditions, f"@{node.lower_at_keyword} {prelude}"))
        case "utility":
            return replace(rule, selectors=(f".{prelude}",))
        case "keyframes" | "-webkit-keyframes":
            return _seek_by_name(rule, prelude)
        case "font-face":
            inside = tinycss2.parse_blocks_contents(node.content or [])
            families = (one.value for one in inside if one.type == "declaration" and one.lower_name == "font-family")
            return _seek_by_name(rule, _serialize(next(families, [])))
    return rule


def _seek_by_name(rule: Rule, name: str) -> Rule:
    """Returns a rule that stands for the users of an animation or a font, unless a preprocessor makes the name."""
    name = name.strip("\"'")
    return Rule(media=rule.media, names=name) if re.fullmatch(r"[\w -]+", name) else rule


def _resolve_nesting(parents: tuple[str, ...], text: str) -> tuple[str, ...]:
    own = [one.strip() for one in re.split(r",(?![^()]*\)|[^\[\]]*\])", text)]
    joined = (one.replace("&", above) if "&" in one else f"{above} {one}" for above in parents for one in own)
    return tuple(joined if parents else own)[:MAX_SELECTORS]


def _serialize(values: list[Any]) -> str:
    return " ".join(str(tinycss2.serialize(value for value in values if value.type != "comment")).split())
