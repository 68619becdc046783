"""Writes Python's syntax tree as JSON, without docstrings and types.

The project's own Python runs this file as a script, since ours may not know its syntax. So it uses only the standard
library of Python 3.9.
"""

from __future__ import annotations

import ast
import json
import sys
import warnings
import zlib
from typing import Any

Json = dict[str, Any]
_OPERATORS = (ast.operator, ast.unaryop, ast.boolop, ast.cmpop)
_TYPE_CHECKING = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "t.TYPE_CHECKING")
_WITHOUT_EFFECT = {"ctx", "kind", "simple", "type_comment", "type_ignores", "type_params", "annotation", "returns"}


def read_tree(source: bytes) -> Json:
    """Parses a file. A node's `index` is its place in `ast.walk`, in any tree that has this `checksum`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(source)
    indexes = {node: index for index, node in enumerate(ast.walk(tree))}
    return {"checksum": zlib.crc32(ast.dump(tree).encode()), "root": _write_node(tree, 1, indexes, False)}


def _write_node(node: ast.AST, line: int, indexes: dict[ast.AST, int], in_class: bool) -> Json:
    """Converts a node to JSON. `line` is its parent's, and `in_class` says that it stands directly in a class."""
    line = _find_line(node) or line
    kind, parts = type(node).__name__, _read_fields(node, in_class)
    if isinstance(node, ast.AnnAssign) and not in_class:
        kind = "Assign"
    if isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
        in_class = isinstance(node, ast.ClassDef)
    label, children = [], {}
    for name, part in parts.items():
        items = _drop_idle_statements(part) if isinstance(part, list) else [part]
        if isinstance(node, ast.Constant) or not all(map(_is_child, items)):
            if part is not None:
                label.append(f"{name}={[type(one).__name__ if isinstance(one, ast.AST) else one for one in items]!r}")
        elif items:
            children[name] = [_write_node(one, line, indexes, in_class) for one in items]
    written = {"kind": kind, "label": " ".join(label), "index": indexes[node], "line": line, "children": children}
    if isinstance(node, ast.Dict):
        _pair_entries(node, written, indexes)
    if isinstance(node, ast.arguments):
        _attach_defaults(node, written, indexes)
    return written


def _read_fields(node: ast.AST, in_class: bool) -> Json:
    """Returns the fields that affect what a node does, less those that `_write_node` arranges by itself."""
    parts = {name: part for name, part in ast.iter_fields(node) if name not in _WITHOUT_EFFECT}
    if isinstance(node, ast.AnnAssign) and in_class:
        # Dataclasses and models act on the types of their fields.
        return parts | {"annotation": ast.dump(node.annotation)}
    if isinstance(node, ast.AnnAssign):
        return {"targets": [node.target], "value": node.value}
    if isinstance(node, ast.Dict):
        return {}
    if isinstance(node, ast.arguments):
        del parts["defaults"], parts["kw_defaults"]
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        parts["body"] = [one for one in node.body if not (isinstance(one, ast.AnnAssign) and not one.value)]
    return parts


def _pair_entries(node: ast.Dict, written: Json, indexes: dict[ast.AST, int]) -> None:
    """Writes a dictionary as a list of entries. An entry is probed at its value, and holds its key too."""
    entries = written["children"]["entries"] = []
    for at, value in enumerate(node.values):
        parts = {"key": node.keys[at], "value": value}
        children = {name: [_write_node(one, node.lineno, indexes, False)] for name, one in parts.items() if one}
        place = {"index": indexes[value], "line": (node.keys[at] or value).lineno}
        entries.append({"kind": "Entry", "label": "", "children": children} | place)


def _attach_defaults(node: ast.arguments, written: Json, indexes: dict[ast.AST, int]) -> None:
    children = written["children"]
    by_place = [*children.get("posonlyargs", ()), *children.get("args", ())]
    parameters = [*by_place[len(by_place) - len(node.defaults) :], *children.get("kwonlyargs", ())]
    for at, default in enumerate([*node.defaults, *node.kw_defaults]):
        if default:
            parameters[at]["children"]["default"] = [_write_node(default, default.lineno, indexes, False)]


def _is_child(part: object) -> bool:
    return isinstance(part, ast.AST) and not isinstance(part, _OPERATORS)


def _drop_idle_statements(items: list[Any]) -> list[Any]:
    """Leaves out docstrings, `pass` and what only a type checker runs."""
    kept = []
    for item in items:
        is_text = isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)
        if isinstance(item, ast.If) and ast.unparse(item.test) in _TYPE_CHECKING:
            kept += _drop_idle_statements(item.orelse)
        elif not is_text and not isinstance(item, ast.Pass):
            kept.append(item)
    return kept


def _find_line(node: ast.AST) -> int:
    """Finds a node's line. One that has none, such as a `case`, gets its first child's, and an attribute its name's."""
    if isinstance(node, ast.Attribute):
        return node.end_lineno or node.lineno
    return getattr(node, "lineno", 0) or next(filter(None, map(_find_line, ast.iter_child_nodes(node))), 0)


if __name__ == "__main__":
    json.dump(read_tree(sys.stdin.buffer.read()), sys.stdout)
