"""Reads JavaScript and TypeScript, leaving out comments and types."""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from behaviordiff.changes.syntax.lazy import LITERALS, is_default, is_entry, is_table
from behaviordiff.changes.syntax.tokens import Code, Laziness, Span, Token, count_before

_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
WITH_JSX = Language(tree_sitter_typescript.language_tsx())
_ERASED = {
    "comment", "html_comment", "hash_bang_line", "type_annotation",
    "type_alias_declaration", "interface_declaration", "ambient_declaration", "type_arguments", "type_parameters",
    "function_signature", "method_signature", "abstract_method_signature", "index_signature", "implements_clause",
    "accessibility_modifier", "override_modifier", "asserts_annotation", "type_predicate_annotation",
}  # fmt: skip
FUNCTIONS = {
    "function_declaration", "function_expression", "arrow_function", "method_definition", "generator_function",
    "generator_function_declaration", "public_field_definition",
}  # fmt: skip
_BRANCHES = {
    "if_statement", "switch_statement", "ternary_expression", "catch_clause", "while_statement", "for_statement",
    "for_in_statement",
}  # fmt: skip
_WHOLE = {"string", "regex", "jsx_text", "jsx_closing_element", "empty_statement"}
_LINKING_WORDS = ("else", "try", "catch", "finally", "case", "default", "do")
_PUNCTUATION = {*"{}()[],;:?.`<>", "${", "/>", "=>", "jsx_closing_element", "empty_statement", *_LINKING_WORDS}
MAX_SPANS = MAX_ENTRIES = 30
MIN_PHRASE_LENGTH = 8
"""A shorter string could be on a page by chance."""


def parse_script(source: str) -> Node:
    return Parser(_TYPESCRIPT).parse(source.encode(errors="replace")).root_node


def parse_utf16(source: str, jsx: bool) -> Node:
    """Parses with two bytes for each UTF-16 unit, so that a node's place is an offset of V8's, doubled."""
    parser = Parser(WITH_JSX if jsx else _TYPESCRIPT)
    return parser.parse(source.encode("utf-16-le", errors="replace"), encoding="utf16le").root_node


@dataclass(frozen=True)
class _Use:
    """What has to use a node for it to have run."""

    lazy: Laziness = ""
    shows: str = ""
    in_table: bool = False
    depth: int = 1


class Script:
    """A script that starts at `offset` in its file."""

    def __init__(self, source: str, offset: int = 0, jsx: bool = True) -> None:
        self._source, self.start, self.end = source, offset, offset + len(source)
        self._neighbours: dict[int, list[int]] = {}
        self._root = parse_utf16(source, jsx)

    @cached_property
    def tokens(self) -> list[Token]:
        """The leaves of the tree that can run, in order, each with the spans around it and what must use it."""
        found: list[Token] = []
        pending = [(self._root, tuple[Span, ...](), True, "", False, _Use())]
        while pending:
            node, around, at_top, declares, is_branch, use = pending.pop()
            span, kind = self._span(node), node.type
            if kind in FUNCTIONS or kind in _BRANCHES:
                at_top = False
            ends_search = kind in FUNCTIONS or (kind.endswith("statement") and not _may_dissolve(node))
            # That the code around a branch ran says nothing of the branch.
            ends_search |= is_branch
            spans = (span,) if ends_search else (span, *around[:MAX_SPANS])
            at_top &= not is_branch
            if at_top and kind == "variable_declarator" and (name := node.child_by_field_name("name")):
                declares = self._text(name)
            if kind in LITERALS and not use.lazy and is_table(node, at_top):
                use = _Use(in_table=True)
            if node.child_count and kind not in _WHOLE:
                pending += (
                    (child, spans, at_top, declares, _is_branch(child, node), self._find_use(child, node, use))
                    for child in reversed(list(_list_running_children(node)))
                )
            elif node is not self._root:
                minor = kind in _PUNCTUATION and not (node.parent and node.parent.type == "binary_expression")
                proof = Code(spans, at_top, declares if at_top else "", use.lazy, use.depth, use.shows)
                found += (Token(text, span[0] + shift, proof, minor) for shift, text in self._spell(node))
        return found

    def mark_gap(self, offset: int) -> list[Token]:
        """Returns the tokens that stand for code removed at an offset: the start of a neighbour in its block."""
        at = 2 * (offset - self.start)
        holder = self._root.descendant_for_byte_range(max(0, at - 1), at + 1) or self._root
        if holder == self._root:
            return [Token("", min(offset, max(self.start, self.end - 1)), Code((), at_top=True))]
        if holder.id not in self._neighbours:
            beside = (one for one in _list_running_children(holder) if one.is_named and one.type not in FUNCTIONS)
            self._neighbours[holder.id] = [self._span(one)[0] for one in beside if one.type not in _PUNCTUATION]
        starts = self._neighbours[holder.id]
        if holder.type in LITERALS:
            # That an entry is gone shows only to what reads all the others, and not to what looks one of them up.
            entries = starts[:MAX_ENTRIES] or self._span(holder)[:1]
            firsts = (one for start in entries for one in self._take_tokens(start, 1))
            if lazy := [one for one in firsts if isinstance(one.proof, Code) and one.proof.lazy]:
                return [Token(one.text, offset, one.proof) for one in lazy]
        if not starts:
            return [Token("", offset, Code((self._span(holder),)))]
        start = starts[min(bisect.bisect_left(starts, offset), len(starts) - 1)]
        return [token for token in self._take_tokens(start, 50) if not token.minor][:1]

    def _take_tokens(self, offset: int, count: int) -> list[Token]:
        first = count_before(self.tokens, offset)
        return self.tokens[first : first + count]

    def _find_use(self, node: Node, parent: Node, around: _Use) -> _Use:
        """Works out what has to use a node, from what has to use its parent."""
        if parent.type in FUNCTIONS:
            return _Use()
        if is_default(node, parent) and node.type not in FUNCTIONS:
            return _Use("default")
        if around.in_table and parent.type in LITERALS and is_entry(node):
            value = node.child_by_field_name("value") or node
            phrase = " ".join(self._text(value)[1:-1].split()) if value.type == "string" else ""
            return _Use("entry", phrase if len(phrase) >= MIN_PHRASE_LENGTH else "", in_table=True)
        return replace(around, depth=around.depth + 1) if around.lazy else around

    def _spell(self, node: Node) -> list[tuple[int, str]]:
        """Splits a leaf into texts, each with its offset. Quotes, semicolons, last commas and wraps do not count."""
        text, after = self._text(node), node.next_sibling
        match node.type:
            case "string":
                return [(0, f'"{text[1:-1]}"')]
            case "jsx_text":
                # A space beside a tag shows, unless the line ends there.
                return [
                    (word.start(), word[0].strip() or " ") for word in re.finditer(r"\S+|^ (?=\S)|(?<=\S) \Z", text)
                ]
            case "string_fragment":
                return [(line.start(), line[0]) for line in re.finditer(r".+\n?|\n", text)]
            case "," if after and after.type in ")]}" and node.prev_sibling and node.prev_sibling.is_named:
                return []
            case "empty_statement" if node.parent and node.parent.type in ("program", "statement_block"):
                return []
        return [] if node.type == ";" or not text else [(0, text)]

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte // 2 : node.end_byte // 2]

    def _span(self, node: Node) -> Span:
        return self.start + node.start_byte // 2, self.start + node.end_byte // 2


def _may_dissolve(statement: Node) -> bool:
    """Whether a minifier may fold the statement into its surroundings."""
    if statement.type == "return_statement":
        return not statement.named_children
    return statement.type in ("break_statement", "continue_statement")


def _is_branch(node: Node, parent: Node) -> bool:
    """Whether it is the part of an expression that runs only sometimes."""
    if not node.is_named or node.start_byte == parent.start_byte:
        return False
    operator = parent.child_by_field_name("operator") if parent.type == "binary_expression" else None
    return parent.type == "ternary_expression" or bool(operator and operator.type in ("&&", "||", "??"))


def _list_running_children(node: Node) -> Iterator[Node]:
    children = node.children
    if node.type in ("as_expression", "satisfies_expression", "non_null_expression"):
        children = children[:1]
    return (child for child in children if not _is_erased(child))


def _is_erased(node: Node) -> bool:
    if node.type in ("import_statement", "export_statement", "import_specifier", "export_specifier"):
        return any(child.type in ("type", "type_alias_declaration", "interface_declaration") for child in node.children)
    if node.type == "jsx_expression":
        return all(child.type == "comment" for child in node.named_children)
    return node.type in _ERASED
