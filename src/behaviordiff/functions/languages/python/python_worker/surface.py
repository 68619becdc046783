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
from types import ModuleType
from typing import Any

from .annotations import Json, TypeReader, read_scope
from .calls import OPERATORS

MAX_SOURCE = 20_000
_CONSTANTS = (str, bytes, int, float, tuple, list, dict, set, frozenset, re.Pattern)


class LoadedModules:
    def __init__(self, root: str, search_path: list[str], names: list[str]) -> None:
        self._root, self._names = root + "/", names
        self._types = TypeReader(self.is_own)
        self.failures: dict[str, str] = {}
        sys.path[:0] = search_path
        for name in names:
            # The library's own `statistics` or `token` wins over the one that this worker imported.
            if "." not in name and not self.is_own(sys.modules.get(name)):
                sys.modules.pop(name, None)
            try:
                importlib.import_module(name)
            except BaseException as error:
                self.failures[name] = self._describe_load_error(error)

    def is_own(self, thing: Any) -> bool:
        """Whether a module, a class or a function comes from the library's own files."""
        name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
        return isinstance(name, str) and self._find_file(name).startswith(self._root)

    def describe_exports(self) -> list[Json]:
        found: dict[object, Json] = {}
        modules = [sys.modules[name] for name in self._names if name not in self.failures]
        advertising = {one.__name__ for one in modules if "." not in one.__name__ and self._find_public_names(one)}
        for module in sorted(modules, key=lambda module: module.__name__.count(".")):
            package, _, inner = module.__name__.partition(".")
            promised = not inner or hasattr(module, "__all__") or package not in advertising
            for name, value in self._find_public_names(module).items():
                is_constant = not callable(value)
                identity = (name, id(value)) if is_constant else id(value)
                if identity in found and promised:
                    found[identity]["aliases"].append((module.__name__, name))
                elif identity not in found and (promised or not is_constant):
                    # A variable in small letters is compared, but its loss is no broken promise.
                    is_variable = is_constant and not name.isupper() and not hasattr(module, "__all__")
                    about = {"module": module.__name__, "ownName": name, "promised": promised and not is_variable}
                    for key, member in self._describe_with_statics(name, value):
                        found[(identity, key) if key else identity] = member | about | {"aliases": []}
        return list(found.values())

    def name_shape(self, value: Any) -> str:
        """Returns a name that results with the same members share. It is empty if no later step can use the value."""
        if inspect.isfunction(value) and value.__code__.co_filename.startswith(self._root):
            return f"{getattr(value.__code__, 'co_qualname', value.__code__.co_name)}:{value.__code__.co_firstlineno}"
        kind = type(value)
        return kind.__qualname__ if self.is_own(kind) and not isinstance(value, enum.Enum) else ""

    def describe_members(self, value: Any) -> list[Json]:
        if inspect.isfunction(value):
            attached = {name: one for name, one in vars(value).items() if callable(one) and not name.startswith("_")}
            return [
                self._describe_callable("__call__", value),
                *(self._describe_callable(*item) for item in attached.items()),
            ]
        bases = [base for base in reversed(type(value).__mro__) if base.__module__ not in ("builtins", "typing")]
        members = {name: member for base in bases for name, member in vars(base).items()}
        found: list[Json] = []
        for name, member in sorted(members.items()):
            if name.startswith("_") and name not in OPERATORS and name != "__call__":
                continue
            if isinstance(member, (property, functools.cached_property)):
                found.append({"name": name, "kind": "value"})
            elif inspect.isfunction(member):
                operands = OPERATORS[name][1] if name in OPERATORS else None
                found.append(self._describe_callable(name, member, is_method=True) | {"operands": operands})
        return found

    def _find_public_names(self, module: ModuleType) -> dict[str, Any]:
        if hasattr(module, "__all__"):
            listed = {name: getattr(module, name, None) for name in module.__all__ if not name.startswith("_")}
            return {name: one for name, one in listed.items() if one is not None and not inspect.ismodule(one)}
        # What a package's __init__ imports from its modules is offered. What a plain module imports is only used.
        offers = hasattr(module, "__path__")
        defined = read_scope(module.__name__).names

        def is_offered(name: str, value: Any) -> bool:
            if callable(value):
                return self.is_own(value) and (offers or value.__module__ == module.__name__)
            if inspect.ismodule(value) or type(value).__module__ in ("typing", "typing_extensions", "types", "logging"):
                return False
            is_own = isinstance(defined.get(name), ast.expr)
            return (is_own or offers) if name.isupper() else is_own and isinstance(value, _CONSTANTS)

        return {name: one for name, one in list(vars(module).items()) if name[0] != "_" and is_offered(name, one)}

    def _describe_with_statics(self, name: str, value: Any) -> list[tuple[str, Json]]:
        """Describes an export under an empty key, and each static method of a class under its name."""
        if not callable(value) or not self.is_own(value) or isinstance(value, enum.EnumMeta):
            return [("", {"name": name, "kind": "value"})]
        members = vars(value).items() if inspect.isclass(value) else ()
        statics = [key for key, one in members if isinstance(one, (classmethod, staticmethod)) and key[0] != "_"]
        return [
            ("", self._describe_callable(name, value)),
            *((key, self._describe_callable(f"{name}.{key}", getattr(value, key))) for key in statics),
        ]

    def _describe_callable(self, name: str, target: Any, is_method: bool = False) -> Json:
        member: Json = {"name": name, "kind": "class" if inspect.isclass(target) else "function"}
        try:
            member["signatures"] = [self._types.read_parameters(target, is_method)]
        except (ValueError, TypeError, NameError):
            member["signatures"] = [[{"name": "values", "passed": "rest", "optional": True}]]
        with suppress(OSError, TypeError, SyntaxError):
            member["source"] = _read_source(target)[:MAX_SOURCE]
        return member | {"doc": (inspect.getdoc(target) or "")[:MAX_SOURCE]}

    def _find_file(self, module: str) -> str:
        return getattr(sys.modules.get(module), "__file__", None) or ""

    def _describe_load_error(self, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno) for frame in frames if frame.filename.startswith(self._root)]
        places += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
        where = "".join(f"{file.removeprefix(self._root)}:{line}: " for file, line in places[-1:])
        return f"{where}{type(error).__name__}: {getattr(error, 'msg', None) or error}"


def _read_source(target: Any) -> str:
    """Returns the source text. That of a class is its methods', since finding it means parsing its whole file."""
    if not inspect.isclass(target):
        return inspect.getsource(target)
    methods = [one for one in vars(target).values() if inspect.isfunction(one) and one.__code__.co_filename[0] != "<"]
    return "\n".join(map(inspect.getsource, methods))
