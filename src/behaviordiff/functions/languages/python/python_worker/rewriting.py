"""Adds to a syntax tree the calls that report which of its nodes ran. `probes.py` supplies what they call."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

HIT, KEY, DEFAULTS, GIVEN = (f"__behaviordiff_{name}__" for name in ("hit", "key", "defaults", "given"))
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_FIRST_OPERAND = {"IfExp": "test", "If": "test", "While": "test", "Assert": "test", "BoolOp": "values"}
_FIRST_OPERAND |= {"For": "iter", "AsyncFor": "iter", "Match": "subject"}
"""A node of these kinds has run once this child has a value. Its other children may not run."""
_LAST_OPERAND = {"Assign", "AugAssign", "AnnAssign", "Raise", "NamedExpr", "Call", "BinOp", "UnaryOp", "Compare"}
_LAST_OPERAND |= {"Attribute", "Subscript", "Await", "Yield", "YieldFrom", "List", "Tuple", "Set", "Dict", "JoinedStr"}
"""A node of these kinds has run once all its operands have values, even if it then raises."""
_PARTS_OF_SYNTAX = ("Starred", "Slice", "FormattedValue", "Interpolation")


class Use(NamedTuple):
    """What must happen to a stored value, before a change in it counts as run."""

    marks: tuple[Hashable, ...]
    """One of these must be hit."""
    name: str = ""
    """Of the constant. Empty for a default value."""


class Rewriter:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self._nodes = list(ast.walk(tree))
        self._parents: dict[ast.AST, tuple[Any, str]] = {}
        self._children: dict[ast.AST, list[ast.AST]] = {}
        for parent in self._nodes:
            self._children[parent] = list(ast.iter_child_nodes(parent))
            for name, part in ast.iter_fields(parent):
                for child in part if isinstance(part, list) else [part]:
                    if isinstance(child, ast.AST):
                        self._parents[child] = parent, name
        self._wrappers: dict[ast.AST, ast.expr] = {}
        """What now stands in the place of each expression that was wrapped."""
        self._defaults: dict[ast.AST, Use] = {}

    def add_probe(self, mark: Hashable, index: int, where: str) -> Use | None:
        """Makes a node report `mark` when it runs. For a stored value, returns the use that must follow."""
        node, hit = self._nodes[index], _make_call(HIT, mark)
        if where == "at":
            self._attach_hit(node, hit)
            return self._find_required_use(node)
        parent, name = self._parents[node] if where == "before" else (node, where)
        self._insert_hit(parent, name, node if where == "before" else None, hit)
        return None

    def watch_reads(self, names: set[str]) -> set[str]:
        """Reports each read of a variable or an attribute with one of these names. Gives the names that it found."""
        found = set()
        for node in self._nodes:
            name = node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
            if name not in names or not self._can_wrap(node):
                continue
            found.add(name)
            if key := self._find_lookup_key(node):
                self._wrap(key, lambda inner, name=name: _make_call(KEY, name, inner))  # type: ignore[misc]
            else:
                self._hit_before(node, _make_call(HIT, ("whole", name)))
        return found

    def _attach_hit(self, node: Any, hit: ast.expr) -> None:
        """Puts `hit` where it is evaluated exactly if the node runs."""
        kind = type(node).__name__
        if isinstance(node, ast.Lambda):
            self._hit_before(node.body, hit)
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, _make_hit_then_value(hit, ast.Constant(True)))
        elif kind in ("ExceptHandler", "match_case") or (isinstance(node, _FUNCTIONS) and not _is_stub(node)):
            self._insert_hit(node, "body", node.body[0], hit)
        elif isinstance(node, (ast.Return, ast.Expr)) and node.value:
            self._attach_hit(self._unwrap(node.value), hit)
        elif not isinstance(node, ast.stmt) and not self._can_wrap(node):
            self._attach_hit(self._parents[node][0], hit)
        elif operand := self._find_deciding_operand(node):
            self._wrap(operand, lambda inner: _make_value_then_hit(inner, hit))
        elif isinstance(node, ast.stmt):
            self._insert_hit(*self._parents[node], node, hit)
        else:
            self._hit_before(node, hit)

    def _find_deciding_operand(self, node: ast.AST) -> ast.AST | None:
        """Returns the child after whose evaluation the node has run, if its kind has one."""
        kind = type(node).__name__
        if kind in _FIRST_OPERAND:
            return next(one for one in self._children[node] if self._parents[one][1] == _FIRST_OPERAND[kind])
        return next(reversed(list(self._list_operands(node))), None) if kind in _LAST_OPERAND else None

    def _list_operands(self, node: ast.AST) -> Iterator[ast.AST]:
        for child in self._children[node]:
            if self._can_wrap(child):
                yield child
            elif isinstance(child, ast.keyword) or type(child).__name__ in _PARTS_OF_SYNTAX:
                yield from self._list_operands(child)

    def _can_wrap(self, node: ast.AST) -> bool:
        """Whether it is an expression that is evaluated, and another expression may stand in its place."""
        if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
            return False
        parent, name = self._parents[node]
        if type(node).__name__ in _PARTS_OF_SYNTAX or name == "format_spec":
            return False
        if type(parent).__name__ in ("JoinedStr", "TemplateStr"):
            return False
        return not any(name in ("pattern", "annotation", "returns") for _, _, name in self._walk_to_statement(node))

    def _walk_to_statement(self, node: ast.AST) -> Iterator[tuple[ast.AST, Any, str]]:
        """Yields the node and its ancestors up to its statement, each with its parent and the parent's field."""
        while not isinstance(node, (ast.stmt, ast.Module)):
            parent, name = self._parents[node]
            yield node, parent, name
            node = parent

    def _find_required_use(self, node: ast.AST) -> Use | None:
        """Returns the use that a default or a constant needs, since its evaluation on import shows nothing."""
        statement, value, entry = node, None, None
        for child, parent, name in self._walk_to_statement(node):
            if isinstance(parent, ast.Lambda) and name == "body":
                return None
            if name in ("defaults", "kw_defaults"):
                return self._watch_default(parent, child)
            statement, value, entry = parent, child, value
        if not isinstance(statement, (ast.Assign, ast.AnnAssign)) or not statement.value:
            return None
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        if not isinstance(target, ast.Name) or self._is_in_function(statement):
            return None
        keys = self._find_entry_keys(value, entry) if value and entry else []
        marks: list[Hashable] = [("entry", target.id, key) for key in keys] or [("any", target.id)]
        return Use((("whole", target.id), *marks), target.id)

    def _is_in_function(self, node: ast.AST) -> bool:
        while node in self._parents and not isinstance(node, _FUNCTIONS):
            node = self._parents[node][0]
        return isinstance(node, _FUNCTIONS)

    def _find_entry_keys(self, table: ast.AST, entry: ast.AST) -> list[Any]:
        """Returns the keys or indexes that lead to this child of a table, if the source spells them."""
        parts = [one for one in self._children[table] if isinstance(one, ast.expr)]
        if isinstance(table, (ast.List, ast.Tuple)) and not any(isinstance(one, ast.Starred) for one in parts):
            return [parts.index(entry), parts.index(entry) - len(parts)]  # type: ignore[arg-type]
        if isinstance(table, ast.Dict) and None not in table.keys:
            key = parts[parts.index(entry) % len(table.keys)]  # type: ignore[arg-type]
            if isinstance(key, ast.Constant) and isinstance(key.value, (str, int)):
                return [key.value]
        return []

    def _find_lookup_key(self, table: ast.AST) -> ast.AST | None:
        """Returns the `key` of `table[key]` or of `table.get(key)`."""
        parent, name = self._parents[table]
        key = None
        if isinstance(parent, ast.Subscript) and name == "value":
            key = self._unwrap(parent.slice)
        elif isinstance(parent, ast.Attribute) and parent.attr == "get":
            call, name = self._parents[parent]
            key = self._unwrap(call.args[0]) if name == "func" and call.args else None
        return key if key and self._can_wrap(key) else None

    def _watch_default(self, arguments: ast.arguments, default: ast.AST) -> Use:
        """Rewrites a function so that it reports each call that uses this default value."""
        if default in self._defaults:
            return self._defaults[default]
        by_place = [*arguments.posonlyargs, *arguments.args]
        parameters = [*by_place[len(by_place) - len(arguments.defaults) :], *arguments.kwonlyargs]
        defaults = [one and self._unwrap(one) for one in (*arguments.defaults, *arguments.kw_defaults)]
        name, mark = parameters[defaults.index(default)].arg, ("default", id(default))
        function, given = self._parents[arguments][0], _make_call(GIVEN, ast.Name(name, ast.Load()))
        if isinstance(function, ast.Lambda):
            inner = ast.arguments([], [ast.arg(name)], None, [], [], None, [])
            self._wrap(self._unwrap(function.body), lambda body: ast.Call(ast.Lambda(inner, body), [given], []))
            self._wrap(function, lambda whole: ast.Call(_make_call(DEFAULTS, name, mark), [whole], []))
        else:
            function.decorator_list.append(_make_call(DEFAULTS, name, mark))
            _insert_statement(function.body, 0, ast.Assign([ast.Name(name, ast.Store())], given))
        self._defaults[default] = Use((mark,))
        return self._defaults[default]

    def _insert_hit(self, parent: Any, name: str, following: ast.AST | None, hit: ast.expr) -> None:
        """Adds `hit` to a block, before `following` or at its end. As a handler or a case it matches nothing."""
        block = getattr(parent, name)
        place = block.index(following) if following else len(block)
        if name == "handlers":
            place = min(place, sum(one.type is not None for one in block))
            block.insert(
                place, ast.ExceptHandler(_make_hit_then_value(hit, ast.Tuple([], ast.Load())), None, [ast.Pass()])
            )
        elif name == "cases":
            block.insert(place, ast.match_case(ast.MatchAs(None, None), hit, [ast.Pass()]))
        else:
            _insert_statement(block, place, ast.Expr(hit))

    def _hit_before(self, node: ast.AST, hit: ast.expr) -> None:
        self._wrap(self._unwrap(node), lambda inner: _make_hit_then_value(hit, inner))

    def _unwrap(self, node: ast.AST) -> ast.AST:
        """Returns the node of the source that this one wraps, or else the node itself."""
        original: ast.AST = getattr(node, "wraps", node)
        return original

    def _wrap(self, node: Any, make: Callable[[ast.expr], ast.expr]) -> None:
        """Replaces an expression in its parent by what `make` builds around it."""
        inner = self._wrappers.get(node, node)
        outer = self._wrappers[node] = ast.copy_location(make(inner), node)
        vars(outer)["wraps"] = node
        parent, name = self._parents[node]
        part = getattr(parent, name)
        if isinstance(part, list):
            part[part.index(inner)] = outer
        else:
            setattr(parent, name, outer)


def _insert_statement(block: list[ast.stmt], place: int, statement: ast.stmt) -> None:
    """Inserts a statement, but after a docstring and imports from `__future__`, which must stay first."""
    while place < len(block) and (_is_text(block[place]) or getattr(block[place], "module", "") == "__future__"):
        place += 1
    block.insert(place, statement)


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _is_stub(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether it is an overload or a protocol's method, which nothing calls."""
    return all(map(_is_text, function.body))


def _make_call(name: str, *arguments: Any) -> ast.expr:
    given = [one if isinstance(one, ast.expr) else ast.Constant(one) for one in arguments]
    return ast.Call(ast.Name(name, ast.Load()), given, [])


def _make_hit_then_value(hit: ast.expr, value: ast.expr) -> ast.expr:
    """Builds `hit or value`, which is the value since a hit gives None."""
    return ast.BoolOp(ast.Or(), [hit, value])


def _make_value_then_hit(value: ast.expr, hit: ast.expr) -> ast.expr:
    """Builds `(value, hit)[0]`."""
    return ast.Subscript(ast.Tuple([value, hit], ast.Load()), ast.Constant(0), ast.Load())
