"""Reads JavaScript and TypeScript, leaving out comments and types."""

import bisect
import re
from collections.abc import Iterator
from functools import cached_property

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from behaviordiff.changes.syntax.tokens import Code, Span, Token

_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_WITH_JSX = Language(tree_sitter_typescript.language_tsx())
_ERASED = {
    "comment", "html_comment", "hash_bang_line", "type_annotation",
    "type_alias_declaration", "interface_declaration", "ambient_declaration", "type_arguments", "type_parameters",
    "function_signature", "method_signature", "abstract_method_signature", "index_signature", "implements_clause",
    "accessibility_modifier", "override_modifier", "asserts_annotation", "type_predicate_annotation",
}  # fmt: skip
_FUNCTIONS = {
    "function_declaration", "function_expression", "arrow_function", "method_definition", "generator_function",
    "generator_function_declaration", "public_field_definition",
}  # fmt: skip
_BRANCHES = {
    "if_statement", "switch_statement", "ternary_expression", "catch_clause", "while_statement", "for_statement",
    "for_in_statement",
}  # fmt: skip
_WHOLE = {"string", "regex", "jsx_text", "jsx_closing_element", "empty_statement"}
_PUNCTUATION = {
    *"{}()[],;:?.`<>",
    "jsx_closing_element",
    "empty_statement",
    "${",
    "/>",
    "=>",
    "else",
    "try",
    "catch",
    "finally",
    "case",
    "default",
    "do",
}
MOST_SPANS = 30
_DISSOLVED = {
    "return_statement",
    "break_statement",
    "continue_statement",
    "lexical_declaration",
    "variable_declaration",
}
"""Statements that a minifier may fold into their surroundings."""


def parse_script(source: str) -> Node:
    return Parser(_TYPESCRIPT).parse(source.encode(errors="replace")).root_node


class Script:
    """A script that starts at `offset` in its file."""

    def __init__(self, source: str, offset: int = 0, jsx: bool = True) -> None:
        self._source, self.start, self.end = source, offset, offset + len(source)
        self._neighbours: dict[int, list[int]] = {}
        parser = Parser(_WITH_JSX if jsx else _TYPESCRIPT)
        self._root = parser.parse(source.encode("utf-16-le"), encoding="utf16le").root_node

    @cached_property
    def tokens(self) -> list[Token]:
        found: list[Token] = []
        pending = [(self._root, tuple[Span, ...](), True, "", False)]
        while pending:
            node, around, at_top, declares, is_branch = pending.pop()
            span, kind = self._span(node), node.type
            if kind in _FUNCTIONS or kind in _BRANCHES:
                at_top = False
            ends_search = kind in _FUNCTIONS or (kind.endswith("statement") and not self._may_dissolve(node))
            # That the code around a branch ran says nothing of the branch.
            ends_search |= is_branch
            spans = (span,) if ends_search else (span, *around[:MOST_SPANS])
            at_top &= not is_branch
            if at_top and kind == "variable_declarator" and (name := node.child_by_field_name("name")):
                declares = self._text(name)
            if node.child_count and kind not in _WHOLE:
                pending += (
                    (child, spans, at_top, declares, _is_branch(child, node))
                    for child in reversed(list(_running_children(node)))
                )
            elif node is not self._root:
                minor = kind in _PUNCTUATION and not (node.parent and node.parent.type == "binary_expression")
                proof = Code(spans, at_top, declares * at_top)
                found += (Token(text, span[0] + shift, proof, minor) for shift, text in self._spellings(node))
        return found

    def place_of_gap(self, offset: int) -> Token | None:
        """What stands for the place that removed code left: the start of a neighbour within the same block."""
        at = 2 * (offset - self.start)
        holder = self._root.descendant_for_byte_range(max(0, at - 1), at + 1) or self._root
        if holder == self._root:
            return Token("", min(offset, max(self.start, self.end - 1)), Code((), at_top=True))
        if holder.id not in self._neighbours:
            beside = (child for child in _running_children(holder) if child.is_named and child.type not in _FUNCTIONS)
            self._neighbours[holder.id] = [self._span(one)[0] for one in beside if one.type not in _PUNCTUATION]
        if not (starts := self._neighbours[holder.id]):
            return Token("", offset, Code((self._span(holder),)))
        start = starts[min(bisect.bisect_left(starts, offset), len(starts) - 1)]
        first = bisect.bisect_left(self.tokens, start, key=lambda token: token.start)
        return next((token for token in self.tokens[first : first + 50] if not token.minor), None)

    def _may_dissolve(self, statement: Node) -> bool:
        return statement.type in _DISSOLVED and (statement.type != "return_statement" or not statement.named_children)

    def _spellings(self, node: Node) -> list[tuple[int, str]]:
        """Each with its offset in the node. The sort of quotes, semicolons, last commas and line wraps do not count."""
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


def _is_branch(node: Node, parent: Node) -> bool:
    """Whether it is the part of an expression that runs only sometimes."""
    if not node.is_named or node.start_byte == parent.start_byte:
        return False
    operator = parent.child_by_field_name("operator") if parent.type == "binary_expression" else None
    return parent.type == "ternary_expression" or bool(operator and operator.type in ("&&", "||", "??"))


def _running_children(node: Node) -> Iterator[Node]:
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
