"""Measures changed code below the line, by adding calls to the syntax tree of a module as it is imported.

Only changed code gets such calls, and a difference is confirmed in workers that have none.
"""

from __future__ import annotations

import ast
import builtins
import zlib
from collections.abc import Hashable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from .annotations import Json, read_signature
from .rewriting import DEFAULTS, GIVEN, HIT, KEY, Rewriter, Use


class _Default:
    """Stands in a function for a default value, which could not be told from an equal argument otherwise."""

    def __init__(self, value: object, mark: Hashable) -> None:
        self.value, self.mark = value, mark


class Probes:
    """The probes that have run. Each is known by its file and its place in that file's list."""

    def __init__(self, root: str, wanted: Json) -> None:
        self._root = root + "/"
        self._hits: set[Any] = set()
        self._kept: set[Any] = set()
        self._uses: dict[Hashable, Use] = {}
        """For each probe in a stored value, the use without which it does not count."""
        self._evaluated: set[Hashable] = set()
        self._read_somewhere: set[str] = set()
        self._changed: dict[str, Rewriter] = {}
        for path, file in wanted.items():
            with suppress(OSError, SyntaxError, ValueError, RecursionError):
                self._add_probes(path, file)
        self._names = {use.name for use in self._uses.values() if use.name}
        if self._changed:
            self._install_import_hook()

    def resume(self) -> None:
        """Starts counting hits. What ran since `pause`, such as the making of arguments, is not compared."""
        self._hits.clear()

    def pause(self) -> None:
        self._kept |= self._hits

    def take_hits(self) -> dict[str, list[int]]:
        """Returns the probes that have run since the last take, by file."""
        hits, self._kept = self._kept, set()
        self._evaluated |= hits & self._uses.keys()
        ran = {one for one in hits if one[0] == "probe" and one not in self._uses}
        for probe in self._evaluated:
            use = self._uses[probe]
            # A constant that the library never reads is there for its users, and is compared as an export.
            is_unread = bool(use.name) and use.name not in self._read_somewhere
            if not hits.isdisjoint([probe] if is_unread else use.marks):
                ran.add(probe)
        taken: dict[str, list[int]] = {}
        for _, path, number in ran:
            taken.setdefault(path, []).append(number)
        return taken

    def _add_probes(self, path: str, file: Json) -> None:
        tree = ast.parse(Path(self._root, path).read_bytes())
        # A build may have rewritten the file. Then its changes stay listed as not run.
        if zlib.crc32(ast.dump(tree).encode()) != file["checksum"]:
            return
        rewriter = self._changed[self._root + path] = Rewriter(tree)
        for number, (node, where) in enumerate(file["probes"]):
            if use := rewriter.add_probe(("probe", path, number), node, where):
                self._uses["probe", path, number] = use

    def _install_import_hook(self) -> None:
        vars(builtins).update(
            {HIT: self._hits.add, KEY: self._record_lookup, DEFAULTS: _watch_defaults, GIVEN: self._unwrap_default}
        )
        plain = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if loader.path.startswith(self._root):
                # A tree that does not compile leaves its changes listed as not run.
                with suppress(SyntaxError, ValueError, TypeError, RecursionError):
                    return self._compile_with_probes(loader.path) or plain(loader, name)
            return plain(loader, name)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def _compile_with_probes(self, file: str) -> CodeType | None:
        """Compiles a file that changed or reads a changed constant. Returns None for any other."""
        rewriter = self._changed.get(file)
        if not rewriter:
            source = Path(file).read_bytes()
            if not any(name.encode() in source for name in self._names):
                return None
            rewriter = Rewriter(ast.parse(source))
        self._read_somewhere |= rewriter.watch_reads(self._names)
        code: CodeType = compile(ast.fix_missing_locations(rewriter.tree), file, "exec", dont_inherit=True)
        return code

    def _record_lookup(self, name: str, key: object) -> object:
        self._hits.add(("any", name))
        if isinstance(key, (str, int)):
            self._hits.add(("entry", name, key))
        elif isinstance(key, slice):
            self._hits.add(("whole", name))
        return key

    def _unwrap_default(self, value: object) -> object:
        if type(value) is not _Default:
            return value
        self._hits.add(value.mark)
        return value.value


def _watch_defaults(name: str, mark: Hashable) -> Any:
    """Returns a decorator that wraps one default value. The function's first statement unwraps it again."""

    def watch(function: Any) -> Any:
        # Whoever inspects the function still finds the real value.
        function.__signature__ = read_signature(function, as_text=False)
        code, defaults = function.__code__, list(function.__defaults__ or ())
        optional = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
        if name in optional:
            defaults[optional.index(name)] = _Default(defaults[optional.index(name)], mark)
            function.__defaults__ = tuple(defaults)
        elif name in (function.__kwdefaults__ or ()):
            function.__kwdefaults__[name] = _Default(function.__kwdefaults__[name], mark)
        return function

    return watch
