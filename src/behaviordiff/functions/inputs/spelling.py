"""Writes calls as Python or as JavaScript."""

import builtins
import json
import keyword
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from behaviordiff.functions.inputs.terms import Argument, Step, Term
from behaviordiff.functions.literals import literal
from behaviordiff.model.functions import Language

Place = tuple[str, str]
"""A module, and the name of one of its exports."""
Names = dict[str, Place]
IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)

_PYTHON = {
    "none": "None",
    "undefined": "None",
    "list": "[{}]",
    "iterator": "iter([{}])",
    "frozenset": "frozenset([{}])",
    "bigint": "{}",
    "bytes": "{}.encode()",
    "datetime": "datetime.datetime.fromisoformat({})",
    "date": "datetime.date.fromisoformat({})",
    "time": "datetime.time.fromisoformat({})",
    "duration": "datetime.timedelta(seconds={})",
    "timezone": "datetime.timezone(datetime.timedelta(hours={}))",
    "decimal": "decimal.Decimal({})",
    "fraction": "fractions.Fraction({})",
    "path": "pathlib.Path({})",
    "pattern": "re.compile({})",
    "uuid": "uuid.UUID(int={})",
    "slice": "slice({})",
    "stream": "io.StringIO({})",
    "constant": "lambda *_: {}",
    "identity": "lambda x=None, *_: x",
    "truth": "lambda x=None, *_: bool(x)",
    "length": "lambda x=None, *_: len(str(x))",
    "order": "lambda a=0, b=0, *_: (a > b) - (a < b)",
}
_JAVASCRIPT = {
    "none": "null",
    "undefined": "undefined",
    **dict.fromkeys(("list", "tuple", "tuples"), "[{}]"),
    **dict.fromkeys(("set", "frozenset"), "new Set([{}])"),
    "iterator": "[{}].values()",
    "map": "new Map([{}])",
    "bigint": "{}n",
    "bytes": "Buffer.from({})",
    "datetime": "new Date({})",
    "pattern": "new RegExp({})",
    "url": "new URL({})",
    "error": "new Error({})",
    "promise": "Promise.resolve({})",
    "constant": "() => ({})",
    "identity": "(x) => x",
    "truth": "(x) => Boolean(x)",
    "length": "(x) => String(x).length",
    "order": "(a, b) => (a > b) - (a < b)",
}
_BINARY = {"eq": "==", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+", "sub": "-", "mul": "*"}
_BINARY |= {"truediv": "/", "floordiv": "//", "mod": "%", "and": "&", "or": "|", "xor": "^"}
_OPERATORS = {
    "__getitem__": "{0}[{1}]",
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
    "__contains__": "{1} in {0}",
    "__neg__": "-{0}",
    **{f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in _BINARY.items()},
    **{
        f"__{name}__": f"{name}({{0}})"
        for name in ("len", "iter", "next", "reversed", "bool", "str", "int", "float", "abs")
    },
}
_TAKEN = {
    "python": re.compile(
        "|".join([*keyword.kwlist, *dir(builtins), "datetime|decimal|fractions|pathlib|re|uuid|io|time|spy|asyncio"])
    ),
    "javascript": re.compile(
        "assert|await|break|case|catch|class|const|continue|default|delete|do|else|enum|eval|export|extends|false|for"
        "|function|if|import|in|instanceof|let|new|null|return|spy|static|super|switch|this|throw|true|try|typeof|var"
        "|void|while|with|yield|setTimeout|Boolean|Buffer|Date|Error|Map|Promise|RegExp|Set|String|URL"
    ),
}


def free_name(name: str, language: Language) -> str:
    """A name that shadows nothing which a call may need."""
    return f"{name}_" if _TAKEN[language].fullmatch(name) else name


def operands_of(member: str) -> int | None:
    """How many arguments the operator of this name takes."""
    return _OPERATORS[member].count("{") - 1 if member in _OPERATORS else None


@dataclass(frozen=True)
class Speller:
    """Spells for one side."""

    language: Language
    export: Place
    """The one under test. Its name may have a dot, as that of a static method has."""
    locate: Callable[[Place], tuple[str, Place]]
    """Gives this side's name and place of a class, or of the export."""

    def call(self, step: Step, spies: bool = True) -> dict[str, Any]:
        """The step as a worker takes it."""
        names: Names = {}
        arguments = [self._term(argument.term, names, spies) for argument in step.arguments]
        code = self._code(step, [f"_{index}" for index in range(len(arguments))], names)
        return {"code": code, "arguments": arguments, "names": names, "label": step.label, "receiver": step.receiver}

    def source(self, step: Step, names: Names, bound: dict[int, str] | None = None) -> str:
        """The step as a reader gets it. `bound` has the names of arguments that stand in a variable."""
        arguments = [self.value(argument.term, names) for argument in step.arguments]
        return self._code(step, [(bound or {}).get(index, text) for index, text in enumerate(arguments)], names)

    def value(self, term: Term, names: Names) -> str:
        return self._term(term, names, spies=False)

    def _code(self, step: Step, texts: list[str], names: Names) -> str:
        is_python = self.language == "python"
        if step.kind == "wait":
            names |= {"time": ("time", "")} if is_python else {}
            return (
                f"time.sleep({texts[0]} / 1000)"
                if is_python
                else f"new Promise((done) => setTimeout(done, {texts[0]}))"
            )
        if is_python and step.receiver and step.member in _OPERATORS:
            return _OPERATORS[step.member].format(step.receiver, *texts)
        target = step.receiver or self._name(self.export, names)
        if step.receiver and step.member != "__call__":
            target += f".{step.member}"
        if step.kind == "value":
            return target
        return f"{'new ' * (step.kind == 'class' and not is_python)}{target}({self._passed(step.arguments, texts)})"

    def _name(self, place: Place, names: Names) -> str:
        first, dot, rest = place[1].partition(".")
        local, names[local] = self.locate((place[0], first))
        return local + dot + rest

    def _passed(self, arguments: tuple[Argument, ...], texts: list[str]) -> str:
        return ", ".join(f"{one.name}={text}" if one.name else text for one, text in zip(arguments, texts, strict=True))

    def _term(self, term: Term, names: Names, spies: bool) -> str:
        is_python, kind = self.language == "python", term.kind
        if kind in ("str", "int", "bool"):
            return literal(term.value, self.language)
        texts = [self._term(item.term, names, spies) for item in term.items if kind != "map" or not is_python]
        match kind:
            case "earlier":
                return str(term.value)
            case "float":
                return literal(float(term.value), self.language)
            case "literal":
                return literal(json.loads(term.value), self.language)
            case "member":
                return self._name(term.value, names)
            case "instance":
                name = self._name(term.value or self.export, names)
                return f"{'new ' * (not is_python)}{name}({self._passed(term.items, texts)})"
            case "object":
                fields = (
                    f"{_key(one.name, self.language)}: {text}" for one, text in zip(term.items, texts, strict=True)
                )
                return f"{{{', '.join(fields)}}}"
            case "callback":
                return f"spy({texts[0]})" if spies else texts[0]
            case "map" if is_python:
                pairs = ([self._term(one.term, names, spies) for one in item.term.items] for item in term.items)
                return f"{{{', '.join(map(': '.join, pairs))}}}"
            case "set" if is_python:
                return f"{{{', '.join(texts)}}}" if texts else "set()"
            case "tuple" | "tuples" if is_python:
                return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
        form = (_PYTHON if is_python else _JAVASCRIPT).get(kind, "{}")
        if is_python and (module := re.match(r"(\w+)\.", form)):
            names[module[1]] = module[1], ""
        return form.format(", ".join(texts))


def _key(name: str, language: Language) -> str:
    if language == "javascript" and name == "__proto__":
        return '["__proto__"]'
    return name if language == "javascript" and IDENTIFIER.fullmatch(name) else literal(name, language)
