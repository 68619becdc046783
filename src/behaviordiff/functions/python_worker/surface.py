"""Imports a library's modules, and describes their exports and the members of what those return."""

from __future__ import annotations

import ast
import enum
import functools
import importlib
import inspect
import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from .annotations import Json, Types, scope_of

MOST_SOURCE = 20_000
_OPERATORS = "call getitem setitem delitem contains len iter next reversed bool str int float eq lt le gt ge"
_OPERATORS += " add sub mul truediv floordiv mod and or xor neg abs"
_SPECIAL = {f"__{name}__" for name in _OPERATORS.split()}
_CONSTANTS = (str, bytes, int, float, tuple, list, dict, set, frozenset, re.Pattern)


class Library:
    def __init__(self, root: str, search_path: list[str], names: list[str]) -> None:
        self._root, self._names = root + "/", names
        self._types = Types(self.is_own)
        self.failures: dict[str, str] = {}
        sys.path[:0] = search_path
        for name in names:
            # The library's own `statistics` or `token` wins over the one that this worker imported.
            if "." not in name and not self.is_own(sys.modules.get(name)):
                sys.modules.pop(name, None)
            try:
                importlib.import_module(name)
            except BaseException as error:
                self.failures[name] = self._explain(error)

    def is_own(self, thing: Any) -> bool:
        """Whether a module, a class or a function comes from the library's own files."""
        name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
        return isinstance(name, str) and self._file_of(name).startswith(self._root)

    def exports(self) -> list[Json]:
        found: dict[object, Json] = {}
        modules = [sys.modules[name] for name in self._names if name not in self.failures]
        advertising = {one.__name__ for one in modules if "." not in one.__name__ and self._public(one)}
        for module in sorted(modules, key=lambda module: module.__name__.count(".")):
            package, _, inner = module.__name__.partition(".")
            promised = not inner or hasattr(module, "__all__") or package not in advertising
            for name, value in self._public(module).items():
                is_constant = not callable(value)
                identity = (name, id(value)) if is_constant else id(value)
                if identity in found:
                    found[identity]["aliases"] += [(module.__name__, name)] * promised
                elif promised or not is_constant:
                    for key, member in self._with_statics(name, value):
                        home = self._file_of(getattr(value, "__module__", None) or module.__name__)
                        place = {"module": module.__name__, "file": home.removeprefix(self._root)}
                        # A variable in small letters is compared, but its loss is no broken promise.
                        is_variable = is_constant and not name.isupper() and not hasattr(module, "__all__")
                        promises = {"promised": promised and not is_variable, "aliases": []}
                        found[(identity, key) if key else identity] = member | place | promises
        return list(found.values())

    def shape_of(self, value: Any) -> str:
        """Equal for results that have the same members. Empty if later steps can do nothing with it."""
        if inspect.isfunction(value) and value.__code__.co_filename.startswith(self._root):
            return f"{getattr(value.__code__, 'co_qualname', value.__code__.co_name)}:{value.__code__.co_firstlineno}"
        kind = type(value)
        return kind.__qualname__ if self.is_own(kind) and not isinstance(value, enum.Enum) else ""

    def members(self, value: Any) -> list[Json]:
        if inspect.isfunction(value):
            attached = {name: one for name, one in vars(value).items() if callable(one) and not name.startswith("_")}
            return [self._describe("__call__", value), *(self._describe(*item) for item in attached.items())]
        bases = [base for base in reversed(type(value).__mro__) if base.__module__ not in ("builtins", "typing")]
        members = {name: member for base in bases for name, member in vars(base).items()}
        found = []
        for name, member in sorted(members.items()):
            if name.startswith("_") and name not in _SPECIAL:
                continue
            if isinstance(member, (property, functools.cached_property)):
                found.append({"name": name, "kind": "value"})
            elif inspect.isfunction(member):
                found.append(self._describe(name, member, is_method=True))
        return found

    def _public(self, module: ModuleType) -> dict[str, Any]:
        if hasattr(module, "__all__"):
            listed = {name: getattr(module, name, None) for name in module.__all__ if not name.startswith("_")}
            return {name: one for name, one in listed.items() if one is not None and not inspect.ismodule(one)}
        # What a package's __init__ imports from its modules is offered. What a plain module imports is only used.
        offers = hasattr(module, "__path__")
        defined = scope_of(module.__name__).names

        def is_offered(name: str, value: Any) -> bool:
            if callable(value):
                return self.is_own(value) and (offers or value.__module__ == module.__name__)
            if inspect.ismodule(value) or type(value).__module__ in ("typing", "typing_extensions", "types", "logging"):
                return False
            is_own = isinstance(defined.get(name), ast.expr)
            return (is_own or offers) if name.isupper() else is_own and isinstance(value, _CONSTANTS)

        return {name: one for name, one in list(vars(module).items()) if name[0] != "_" and is_offered(name, one)}

    def _with_statics(self, name: str, value: Any) -> list[tuple[str, Json]]:
        if not callable(value) or not self.is_own(value) or isinstance(value, enum.EnumMeta):
            return [("", {"name": name, "kind": "value"})]
        members = vars(value).items() if inspect.isclass(value) else ()
        statics = [key for key, one in members if isinstance(one, (classmethod, staticmethod)) and key[0] != "_"]
        return [
            ("", self._describe(name, value)),
            *((key, self._describe(f"{name}.{key}", getattr(value, key))) for key in statics),
        ]

    def _describe(self, name: str, target: Any, is_method: bool = False) -> Json:
        member: Json = {"name": name, "kind": "class" if inspect.isclass(target) else "function"}
        try:
            member["signatures"] = [self._types.parameters(target, is_method)]
        except (ValueError, TypeError, NameError):
            member["signatures"] = [[{"name": "values", "passed": "rest", "optional": True}]]
        with suppress(OSError, TypeError, SyntaxError):
            member["source"] = _source(target)[:MOST_SOURCE]
        return member | {"doc": (inspect.getdoc(target) or "")[:MOST_SOURCE]}

    def _file_of(self, module: str) -> str:
        return getattr(sys.modules.get(module), "__file__", None) or ""

    def _explain(self, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno) for frame in frames if frame.filename.startswith(self._root)]
        places += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
        where = "".join(f"{Path(file.removeprefix(self._root))}:{line}: " for file, line in places[-1:])
        return f"{where}{type(error).__name__}: {getattr(error, 'msg', None) or error}"


def _source(target: Any) -> str:
    """A class is put together from its methods, since finding its text means parsing its whole file."""
    if not inspect.isclass(target):
        return inspect.getsource(target)
    methods = [one for one in vars(target).values() if inspect.isfunction(one) and one.__code__.co_filename[0] != "<"]
    return "\n".join(map(inspect.getsource, methods))
