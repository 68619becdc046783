"""Reads annotations as text, so that stubs and imports under TYPE_CHECKING count like any other."""

from __future__ import annotations

import ast
import builtins
import enum
import functools
import importlib.util
import inspect
import sys
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .bounds import Json as Json
from .bounds import bounded

ANY: Json = {"kind": "any"}
MOST_DEPTH = 6
_PLAIN = {
    "any": "Any object Hashable AnyStr_co Self",
    "none": "NoneType",
    "bool": "bool",
    "int": "int SupportsInt SupportsIndex Integral",
    "float": "float complex Number Real SupportsFloat",
    "str": "str Text AnyStr LiteralString",
    "bytes": "bytes ByteString Buffer",
    "datetime": "datetime",
    "date": "date",
    "time": "time",
    "duration": "timedelta",
    "timezone": "tzinfo timezone",
    "decimal": "Decimal",
    "fraction": "Fraction",
    "path": "Path PurePath PathLike PurePosixPath",
    "pattern": "Pattern",
    "uuid": "UUID",
    "slice": "slice",
    "stream": "TextIO StringIO TextIOBase",
    "list": "list List Sequence MutableSequence Collection Container Reversible Sized",
    "iterable": "Iterable",
    "iterator": "Iterator Generator",
    "set": "set Set AbstractSet MutableSet",
    "frozenset": "frozenset FrozenSet",
    "map": "dict Dict Mapping MutableMapping",
}
_KIND_OF = {name: kind for kind, names in _PLAIN.items() for name in names.split()}
_WRAPPERS = {"Final", "Required", "NotRequired", "ReadOnly", "InitVar", "ForwardRef"}


class Scope:
    """The definitions at the top of a module's source, and of its stub."""

    def __init__(self, module: str) -> None:
        self.module = module
        self.names: dict[str, ast.AST] = {}
        self.stubs: dict[str, list[ast.FunctionDef | ast.AsyncFunctionDef]] = {}
        file = getattr(sys.modules.get(module), "__file__", None)
        for path in (Path(file), Path(file).with_suffix(".pyi")) if file else ():
            with suppress(OSError, SyntaxError, ValueError):
                self._collect(ast.parse(path.read_bytes()).body, "", path.suffix == ".pyi")

    def _collect(self, body: list[ast.stmt], owner: str, is_stub: bool) -> None:
        for node in body:
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and is_stub:
                self.stubs.setdefault(owner + node.name, []).append(node)
            elif isinstance(node, ast.ClassDef):
                self._collect(node.body, f"{owner}{node.name}.", is_stub)
            elif isinstance(node, (ast.If, ast.Try)):
                self._collect([*node.orelse, *node.body], owner, is_stub)
            elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                self.names |= {owner + one.id: node.value for one in targets if isinstance(one, ast.Name)}
            elif isinstance(node, ast.ImportFrom):
                self.names |= {alias.asname or alias.name: node for alias in node.names}


scope_of = functools.cache(Scope)


def signature_of(target: Any, as_text: bool = True) -> inspect.Signature:
    return inspect.signature(target, **_lazily("annotation_format", as_text))


def _lazily(option: str, as_text: bool) -> Json:
    """Since 3.14 an annotation is evaluated when it is first asked for, and may name what was never imported."""
    if sys.version_info < (3, 14):
        return {}
    formats = importlib.import_module("annotationlib").Format
    return {option: formats.STRING if as_text else formats.FORWARDREF}


class Types:
    """Turns annotations into the protocol's types."""

    def __init__(self, is_own: Callable[[Any], bool]) -> None:
        self._is_own = is_own
        self._open: list[type] = []

    def parameters(self, target: Any, skip_first: bool = False) -> list[Json]:
        """Raises ValueError or TypeError for what has no signature."""
        function = inspect.unwrap(_constructor(target) if inspect.isclass(target) else target)
        module = getattr(function, "__module__", None)
        scope = scope_of(module if module in sys.modules else getattr(target, "__module__", None) or "")
        stubs = scope.stubs.get(getattr(function, "__qualname__", ""), [])
        found = []
        for one in list(signature_of(target).parameters.values())[skip_first:]:
            if one.kind is one.VAR_KEYWORD:
                continue
            given = [one.annotation] * (one.annotation is not one.empty)
            choices = [self._read(node, scope, 0) for node in _declared(stubs, one.name)]
            choices = choices or [self.of(annotation, scope) for annotation in given]
            passed = ("position", "either", "rest", "name")[one.kind]
            has_default = one.default is not one.empty
            parameter: Json = {"name": one.name, "type": _union(choices), "passed": passed}
            if type(one.default).__name__ == "FieldInfo":
                parameter["type"] = bounded(parameter["type"], [one.default])
            default = repr(one.default)[:200] if has_default and _is_plain(one.default) else ""
            default = default or "lambda" * (has_default and callable(one.default))
            found.append(parameter | {"optional": has_default or passed == "rest", "default": default})
        return found

    def of(self, annotation: Any, scope: Scope) -> Json:
        if inspect.isclass(annotation) and not typing.get_args(annotation):
            return self._of_class(annotation, annotation.__name__, [])
        return self._read(_node_of(annotation), scope, 0)

    def _read(self, node: ast.AST, scope: Scope, depth: int) -> Json:
        read = functools.partial(self._read, scope=scope, depth=depth + 1)
        if depth > 3 * MOST_DEPTH:
            return {"kind": "opaque", "name": "deeply nested value"}
        if isinstance(node, ast.Constant) and node.value is None:
            return {"kind": "none"}
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            with suppress(SyntaxError, ValueError):
                return read(ast.parse(node.value.strip(), mode="eval").body)
            return {"kind": "opaque", "name": node.value[:60]}
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return _union([read(node.left), read(node.right)])
        if isinstance(node, ast.UnaryOp):
            # How a type variable prints.
            return found if (found := read(node.operand))["kind"] != "opaque" else ANY
        if isinstance(node, ast.Call):
            return self._called(node, scope, depth)
        if isinstance(node, ast.Subscript):
            inside = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            return self._named(node.value, inside, scope, depth)
        return self._named(node, [], scope, depth) if isinstance(node, (ast.Name, ast.Attribute)) else ANY

    def _called(self, node: ast.Call, scope: Scope, depth: int) -> Json:
        """Such as `TypeVar(…)`, `NewType(…)` or pydantic's `conint(…)`."""
        callee = _look_up(ast.unparse(node.func), scope.module)
        if getattr(callee, "__module__", "").startswith("pydantic"):
            choices = [_node_of(_evaluated(node, scope) or Any)]
        elif _last_name(node.func) in _WRAPPERS:
            choices = node.args[:1]
        else:
            choices = [*node.args[1:], *(one.value for one in node.keywords if one.arg == "bound")]
        return _union([self._read(one, scope, depth + 1) for one in choices])

    def _named(self, node: ast.expr, inside: list[ast.expr], scope: Scope, depth: int) -> Json:
        name, target = _last_name(node), _look_up(ast.unparse(node), scope.module)
        read = functools.partial(self._read, scope=scope, depth=depth + 1)
        if _has_metadata(target) and not inside:
            return read(_node_of(target))
        if type(target).__name__ == "TypeAliasType":
            with suppress(NameError):
                return self._read(_node_of(target.__value__), scope_of(target.__module__), depth + 3)
        if _has_metadata(target):
            # A generic alias, as in `LowerCase[str]`.
            with suppress(TypeError):
                return read(_node_of(target[tuple(_evaluated(one, scope) or Any for one in inside)]))
        defined = scope.names.get(name) if isinstance(node, ast.Name) and not inspect.isclass(target) else None
        if isinstance(defined, ast.ImportFrom):
            package = getattr(sys.modules[scope.module], "__package__", "")
            source = importlib.util.resolve_name("." * defined.level + (defined.module or ""), package)
            name = next(alias.name for alias in defined.names if (alias.asname or alias.name) == name)
            if source != scope.module and self._is_own(sys.modules.get(source)):
                return self._read(ast.Name(name), scope_of(source), depth + 1)
        elif defined:
            return self._read(defined, scope, depth + 3)
        if name == "Literal":
            return _union([self._literal(one, scope) for one in inside])
        if name == "Annotated" and inside:
            return bounded(read(inside[0]), [_evaluated(one, scope) for one in inside[1:]])
        if name in _WRAPPERS and inside:
            return read(inside[0])
        if name in ("Union", "Optional"):
            return _union([*map(read, inside), *[{"kind": "none"}] * (name == "Optional")])
        if name == "Callable":
            return {"kind": "callback", "of": [read(inside[-1]) if inside else ANY]}
        if name in ("tuple", "Tuple"):
            if not inside or ast.unparse(inside[-1]) == "...":
                return {"kind": "tuples", "of": [read(inside[0]) if inside else ANY]}
            return {"kind": "tuple", "of": list(map(read, inside))}
        return self._of_class(target, name, list(map(read, inside)))

    def _of_class(self, target: Any, name: str, inside: list[Json]) -> Json:
        is_own = inspect.isclass(target) and self._is_own(target)
        if not is_own and name in _KIND_OF:
            return {"kind": _KIND_OF[name], "of": inside}
        if target is tuple:
            return {"kind": "tuples"}
        opaque = {"kind": "opaque", "name": name}
        if inspect.isclass(target) and issubclass(target, enum.Enum):
            return _union(list(map(_member, target))) if len(target) else opaque
        if not is_own or target in self._open or len(self._open) > 2 or inspect.isabstract(target):
            return opaque
        if getattr(target, "_is_protocol", False) or "<locals>" in target.__qualname__:
            return opaque
        self._open.append(target)
        try:
            if hasattr(target, "__optional_keys__"):
                scope, keys = scope_of(target.__module__), _annotations_of(target)
                fields = [
                    {"name": key, "type": self.of(keys[key], scope), "optional": key in target.__optional_keys__}
                    for key in keys
                ]
                return {"kind": "object", "fields": fields}
            place = {"module": target.__module__, "name": target.__qualname__}
            return {"kind": "instance", "fields": self.parameters(target)} | place
        except (ValueError, TypeError):
            return opaque
        finally:
            self._open.pop()

    def _literal(self, node: ast.expr, scope: Scope) -> Json:
        with suppress(ValueError):
            if isinstance(value := ast.literal_eval(node), (str, int, type(None))):
                return {"kind": "literal", "value": value}
        member = _look_up(ast.unparse(node), scope.module)
        return _member(member) if isinstance(member, enum.Enum) else {"kind": "opaque", "name": ast.unparse(node)}


def _annotations_of(kind: Any) -> Json:
    if options := _lazily("format", as_text=True):
        return dict(importlib.import_module("annotationlib").get_annotations(kind, **options))
    return dict(kind.__annotations__)


def _node_of(annotation: Any) -> ast.expr:
    """An annotation as text. The constraints in an `Annotated` stay objects, since their text cannot be read back."""
    if not _has_metadata(annotation):
        if isinstance(annotation, typing.ForwardRef):
            return ast.Constant(annotation.__forward_arg__)
        is_spelt = isinstance(annotation, str) or annotation is ...
        return ast.Constant(annotation if is_spelt else inspect.formatannotation(annotation))
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if hasattr(annotation, "__metadata__"):
        name, inside = "Annotated", [_node_of(arguments[0]), *map(ast.Constant, arguments[1:])]
    else:
        name = getattr(origin, "__name__", None) or getattr(origin, "_name", "")
        name, inside = "Union" if name == "UnionType" else name, list(map(_node_of, arguments))
    return ast.Subscript(ast.Name(name, ast.Load()), ast.Tuple(inside, ast.Load()), ast.Load())


def _has_metadata(annotation: Any) -> bool:
    arguments = typing.get_args(annotation)
    return bool(arguments) and (hasattr(annotation, "__metadata__") or any(map(_has_metadata, arguments)))


def _evaluated(node: ast.expr, scope: Scope) -> Any:
    """None if it fails. The names of constraints are also known where only a type checker imports them."""
    if isinstance(node, ast.Constant):
        return node.value
    names: Json = {}
    with suppress(ImportError):
        names |= vars(importlib.import_module("annotated_types"))
    with suppress(Exception):
        return eval(ast.unparse(node), names | vars(sys.modules[scope.module]))
    return None


def _constructor(kind: Any) -> Any:
    return next((one for one in (kind.__init__, kind.__new__) if inspect.isfunction(one)), kind)


def _declared(stubs: list[ast.FunctionDef | ast.AsyncFunctionDef], name: str) -> Iterator[ast.expr]:
    for stub in stubs:
        for one in (*stub.args.posonlyargs, *stub.args.args, *stub.args.kwonlyargs, stub.args.vararg):
            if one and one.annotation and one.arg.lstrip("_") == name.lstrip("_"):
                yield one.annotation


def _member(member: enum.Enum) -> Json:
    return {"kind": "member", "module": type(member).__module__, "name": f"{type(member).__qualname__}.{member.name}"}


def _union(choices: list[Json]) -> Json:
    flat = [one for choice in choices for one in (choice["of"] if choice["kind"] == "union" else [choice])]
    distinct = [one for index, one in enumerate(flat) if one not in flat[:index]]
    return {"kind": "union", "of": distinct} if len(distinct) > 1 else next(iter(distinct), ANY)


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]


def _look_up(dotted: str, module: str) -> Any:
    first, *rest = dotted.split(".")
    found = getattr(sys.modules.get(module), first, None)
    # An annotation that is printed starts with its module, which the file need not have imported by that name.
    if rest and not hasattr(found, rest[0]):
        found = sys.modules.get(first)
    return functools.reduce(lambda holder, name: getattr(holder, name, None), rest, found or vars(builtins).get(first))


def _is_plain(value: Any) -> bool:
    return isinstance(value, (str, bytes, int, float, tuple, list, dict, type(None)))
