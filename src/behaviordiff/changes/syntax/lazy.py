"""Tells the code that shows only if something asks for it: a default value, and an entry of a table.

V8 counts both with the block that they stand in. The nodes here are those of a script that was parsed as UTF-16.
"""

import re

from tree_sitter import Node

LITERALS = ("object", "array")
_DEFAULTS = {
    "required_parameter": "value",
    "optional_parameter": "value",
    "assignment_pattern": "right",
    "object_assignment_pattern": "right",
}
_TRANSPARENT = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "class")
_COLLECTIONS = ("Object.freeze", "Object.seal", "Object.fromEntries", "Map")


def is_default(node: Node, parent: Node) -> bool:
    return parent.type in _DEFAULTS and parent.child_by_field_name(_DEFAULTS[parent.type]) == node


def is_entry(node: Node) -> bool:
    """Whether a literal's child is data. A function has a count of its own, and a spread is read at once."""
    value = node.child_by_field_name("value") if node.type == "pair" else node
    is_data = value is not None and value.type not in (*_FUNCTION_VALUES, "method_definition", "spread_element")
    return node.is_named and is_data


def is_table(literal: Node, at_top: bool) -> bool:
    """Whether an object or an array is kept to be looked into. One that is passed or returned is used as a whole."""
    node = literal
    while (parent := node.parent) and (parent.type in _TRANSPARENT or _wraps_a_collection(parent)):
        node = parent.parent if parent.type == "arguments" and parent.parent else parent
    if not parent:
        return False
    if parent.type == "subscript_expression":
        return parent.child_by_field_name("object") == node
    if parent.type == "public_field_definition":
        return True
    if at_top:
        return parent.type in ("variable_declarator", "assignment_expression", "export_statement")
    name = parent.child_by_field_name("name") if parent.type == "variable_declarator" else None
    block = parent.parent.parent if parent.parent else None
    lookup = rf"(?<![\w$.]){re.escape(text_of(name))}\s*((\?\.)?\[|\??\.(find|get|at)\()"
    return bool(name and re.search(lookup, text_of(block)))


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-16-le", errors="replace") if node else ""


def _wraps_a_collection(node: Node) -> bool:
    if node.type != "arguments" or not (call := node.parent):
        return False
    return text_of(call.child_by_field_name("function") or call.child_by_field_name("constructor")) in _COLLECTIONS
