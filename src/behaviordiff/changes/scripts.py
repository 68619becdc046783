"""Reads JavaScript and TypeScript, leaving out comments and types."""

from collections.abc import Iterator
from functools import cached_property

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from behaviordiff.changes.tokens import Code, Span, Token

_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_WITH_JSX = Language(tree_sitter_typescript.language_tsx())
_ERASED = {
    "comment", "html_comment", "hash_bang_line", "jsx_closing_element", "empty_statement", "type_annotation",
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
_WHOLE = {"string", "regex", "jsx_text"}
_PUNCTUATION = {*"{}()[],;:?.`<>", "${", "/>", "=>", "else", "try", "catch", "finally", "case", "default", "do"}
_DISSOLVED = {
    "return_statement",
    "break_statement",
    "continue_statement",
    "lexical_declaration",
    "variable_declaration",
}
"""Statements that a minifier may fold into their surroundings."""


class Script:
    """A script that starts at `offset` in its file."""

    def __init__(self, source: str, offset: int = 0, jsx: bool = True) -> None:
        self._source, self.start, self.end = source, offset, offset + len(source)
        parser = Parser(_WITH_JSX if jsx else _TYPESCRIPT)
        self._root = parser.parse(source.encode("utf-16-le"), encoding="utf16le").root_node

    @cached_property
    def tokens(self) -> list[Token]:
        found = []
        pending = [(self._root, tuple[Span, ...](), True, "")]
        while pending:
            node, around, at_top, declares = pending.pop()
            span, kind = self._span(node), node.type
            if kind in _FUNCTIONS or kind in _BRANCHES:
                at_top = False
            ends_search = kind in _FUNCTIONS or (kind.endswith("statement") and not self._may_dissolve(node))
            spans = (span,) if ends_search else (span, *around[:6])
            if at_top and kind == "variable_declarator" and (name := node.child_by_field_name("name")):
                declares = self._text(name)
            if node.child_count and kind not in _WHOLE:
                pending += ((child, spans, at_top, declares) for child in reversed(list(_running_children(node))))
            elif node is not self._root and (text := self._spelling(node)):
                minor = kind in _PUNCTUATION and not (node.parent and node.parent.type == "binary_expression")
                start = span[0] + (len(self._text(node)) - len(self._text(node).lstrip())) * (kind == "jsx_text")
                found.append(Token(text, start, Code(spans, at_top, declares * at_top), minor))
        return found

    def place_of_gap(self, offset: int) -> Token | None:
        """What stands for the place that removed code left: the start of a neighbour within the same block."""
        at = 2 * (offset - self.start)
        holder = self._root
        while inner := next((child for child in holder.children if child.start_byte < at < child.end_byte), None):
            holder = inner
        if holder == self._root:
            return Token("", min(offset, max(self.start, self.end - 1)), Code((), at_top=True))
        beside = [child for child in _running_children(holder) if child.is_named and child.type not in _FUNCTIONS]
        after = [child for child in beside if child.start_byte >= at]
        start = self._span((after[:1] or beside[-1:] or [holder])[0])[0]
        return (
            next((token for token in self.tokens if token.start >= start and not token.minor), None)
            if beside
            else (Token("", offset, Code((self._span(holder),))))
        )

    def _may_dissolve(self, statement: Node) -> bool:
        return statement.type in _DISSOLVED and (statement.type != "return_statement" or not statement.named_children)

    def _spelling(self, node: Node) -> str:
        """Without what a formatter changes: the sort of quotes, semicolons, and where text wraps."""
        text = self._text(node)
        if node.type == "string":
            return f'"{text[1:-1]}"'
        return " ".join(text.split()) if node.type == "jsx_text" else "" if text in (";", ",") else text

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte // 2 : node.end_byte // 2]

    def _span(self, node: Node) -> Span:
        return self.start + node.start_byte // 2, self.start + node.end_byte // 2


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
