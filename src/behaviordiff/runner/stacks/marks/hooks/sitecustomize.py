"""Python loads this at its start. It logs the lines that run in the changed files, and in Django and Jinja templates.

The project's own Python runs it, so it uses only the standard library of Python 3.9.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

REPEAT_SECONDS = 0.02

_SETTINGS = json.loads(Path(os.environ["BEHAVIORDIFF_MARKS"]).read_bytes())
_LOG = os.open(_SETTINGS["log"], os.O_WRONLY | os.O_APPEND)
_written: dict[str, float] = {}


@cache
def changed_path(filename: str) -> str:
    """Returns the path in the repository if this is a changed file, and otherwise an empty string."""
    return str(_SETTINGS["paths"].get(os.path.realpath(filename), ""))


def note(path: str, marks: Iterable[object]) -> None:
    now = time.monotonic()
    for line in (f"{path}\t{mark}\n" for mark in marks):
        if now - _written.get(line, 0) >= REPEAT_SECONDS:
            _written[line] = now
            os.write(_LOG, line.encode())


def trace_call(frame: FrameType, event: str, argument: object) -> Any:
    code = frame.f_code
    if code.co_name == "__init__" and code.co_argcount:
        _note_classes(type(frame.f_locals.get(code.co_varnames[0])))
    elif code.co_name == "<module>" and frame.f_globals.get("__name__") in _PATCHES:
        return _patch_when_loaded
    # A compiled template has its source's name too, but other line numbers.
    return trace_line if code.co_filename.endswith(".py") and changed_path(code.co_filename) else None


def trace_line(frame: FrameType, event: str, argument: object) -> Any:
    if event == "line":
        note(changed_path(frame.f_code.co_filename), [frame.f_lineno])
    return trace_line


def _note_classes(kind: type) -> None:
    for path, name in _list_changed_classes(kind):
        note(path, [f"+{name}"])


@cache
def _list_changed_classes(kind: type) -> list[tuple[str, str]]:
    files = ((getattr(sys.modules.get(base.__module__), "__file__", None), base.__name__) for base in kind.__mro__)
    return [(changed_path(file), name) for file, name in files if isinstance(file, str) and changed_path(file)]


def _lines_with_text(first: int, text: str) -> list[int]:
    return [first + offset for offset, line in enumerate(text.split("\n")) if line.strip()]


def _patch_django(module: dict[str, Any]) -> None:
    def wrap(render: Any) -> Any:
        def render_annotated(node: Any, context: Any) -> Any:
            origin, token = getattr(node, "origin", None), getattr(node, "token", None)
            if origin and token and (path := changed_path(str(origin.name))):
                note(path, _lines_with_text(token.lineno, token.contents))
            return render(node, context)

        return render_annotated

    for kind in (module["Node"], module["TextNode"]):
        if "render_annotated" in vars(kind):
            kind.render_annotated = wrap(kind.render_annotated)


def _patch_jinja(module: dict[str, Any]) -> None:
    nodes, parse = module["nodes"], module["Environment"]._parse

    def make_probe(path: str, statement: Any) -> Any:
        lines = [statement.lineno]
        if isinstance(statement, nodes.Output):
            texts = (one for one in statement.nodes if isinstance(one, nodes.TemplateData))
            lines = [line for text in texts for line in _lines_with_text(text.lineno, text.data)]
            lines += [one.lineno for one in statement.find_all(nodes.Expr) if not isinstance(one, nodes.TemplateData)]
        arguments = [nodes.Const(path), nodes.Const(tuple(set(filter(None, lines))))]
        call = nodes.Call(nodes.ImportedName("sitecustomize.note"), arguments, [], None, None)
        return nodes.ExprStmt(call).set_lineno(statement.lineno)

    def parse_with_probes(environment: Any, source: str, name: str, filename: str) -> Any:
        template = parse(environment, source, name, filename)
        if filename and (path := changed_path(filename)):
            for node in [template, *template.find_all(nodes.Stmt)]:
                for field in {"body", "else_"}.intersection(node.fields):
                    setattr(node, field, [one for own in getattr(node, field) for one in (make_probe(path, own), own)])
            template.set_environment(environment)
        return template

    module["Environment"]._parse = parse_with_probes


_PATCHES = {"django.template.base": _patch_django, "jinja2.environment": _patch_jinja}


def _patch_when_loaded(frame: FrameType, event: str, argument: object) -> Any:
    if event == "return":
        _PATCHES[frame.f_globals["__name__"]](frame.f_globals)
    return _patch_when_loaded


note("", [".py"])
threading.settrace(trace_call)
sys.settrace(trace_call)
