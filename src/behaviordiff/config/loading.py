"""Reads behaviordiff.config.yml, and says where a wrong one is wrong."""

import re
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from behaviordiff.config.settings import Config, SettingError
from behaviordiff.model.failure import RunError

FILE_NAMES = ("behaviordiff.config.yml", "behaviordiff.config.yaml")
MAX_VALUES = 100_000
"""Aliases let a few lines of YAML stand for billions of values."""
MAX_DEPTH = 20
MAX_FAULTS = 10
SELECTOR_KEYS = frozenset(("mask", "selectors", "selector", "waitFor", "avoid"))

KeyPath = tuple[str | int, ...]

_WORDING = {
    "missing": "is missing",
    "model_type": "must hold keys and values",
    "dict_type": "must hold keys and values",
    "list_type": "must be a list, such as [a, b]",
    "string_type": "must be a single piece of text",
    "string_too_short": "must not be empty",
    "string_pattern_mismatch": "holds a character that is not allowed there",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "float_parsing": "must be a number with no unit",
    "float_type": "must be a number",
    "bool_parsing": "must be true or false",
}


def load_config(
    path: Path | None,
    *,
    shown_as: str | None = None,
    only: Collection[str] | None = None,
    warn: Callable[[str], None] = lambda text: None,
) -> Config:
    """The settings in the file, or the defaults. Errors call the file `shown_as`; `only` picks top-level keys."""
    if path is None:
        return Config()
    document = _Document(path, shown_as or str(path), warn)
    values = {key: value for key, value in document.read().items() if only is None or key in only}
    try:
        return Config.model_validate(values, by_alias=True, by_name=False)
    except ValidationError as invalid:
        raise document.error(*map(_explain, invalid.errors())) from None


def find_config(folder: Path) -> Path | None:
    return next((folder / name for name in FILE_NAMES if (folder / name).is_file()), None)


class _Document:
    """A YAML file as plain values, with the line of each."""

    def __init__(self, path: Path, name: str, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._path = path
        self._name = name
        self._lines: dict[KeyPath, int] = {(): 1}
        self._count = 0

    def read(self) -> dict[str, Any]:
        try:
            root = yaml.compose(self._path.read_bytes(), yaml.SafeLoader)
        except OSError as error:
            raise RunError(f"{self._name} cannot be read: {error.strerror}.", step="config") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise RunError(
                f"{self._name}, line {line}: this is not valid YAML: {error.problem}.",
                step="config",
                advice="Use plain spaces, not tabs or no-break spaces, and quote text that holds `: ` or begins "
                "with a symbol.",
            ) from None
        except (yaml.YAMLError, RecursionError):
            raise RunError(f"{self._name} is not YAML text.", step="config", advice="Save it as UTF-8.") from None
        values = (self._value(root, ()) if root else None) or {}
        if not isinstance(values, dict):
            raise self.error(((), "the file must hold keys and values, such as `pages: [/]`"))
        return values

    def error(self, *faults: tuple[KeyPath, str]) -> RunError:
        placed = sorted({(self._line(path), text) for path, text in faults})
        lines = [f"{self._name}, line {line}: {text}." for line, text in placed[:MAX_FAULTS]]
        if len(placed) > MAX_FAULTS:
            lines.append(f"And {len(placed) - MAX_FAULTS} more.")
        return RunError("\n".join(lines), step="config")

    def _line(self, path: KeyPath) -> int:
        return self._lines.get(path) or self._line(path[:-1])

    def _value(self, node: yaml.Node, path: KeyPath) -> Any:
        self._count += 1
        if self._count > MAX_VALUES or len(path) > MAX_DEPTH:
            raise self.error((path[:1], f"`{_dotted(path[:1])}` is too large, or refers to itself"))
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path)
        if isinstance(node, yaml.SequenceNode):
            return self._sequence(node, path)
        self._warn_of_comment(node, path)
        # Scalars stay text until the model says what they are: a page may be called 404, no or 1.10.
        return None if node.tag.endswith(":null") else node.value

    def _warn_of_comment(self, node: yaml.Node, path: KeyPath) -> None:
        """Warns of a selector that YAML took for a comment, as in `mask: #map`."""
        rest = (node.end_mark.buffer or "")[node.end_mark.pointer :]
        is_plain = isinstance(node, yaml.ScalarNode) and not node.style
        if is_plain and SELECTOR_KEYS.intersection(path) and (comment := re.match(r" +(#[A-Za-z_][^\r\n\0]*)", rest)):
            effect = f"is only {node.value}" if node.value else "is empty"
            self._warn(
                f"{self._name}, line {node.end_mark.line + 1}: `{_dotted(path)}` {effect}, since YAML reads "
                f"{comment[1].strip()[:80]} as a comment. Put quotes around a selector that holds #."
            )

    def _sequence(self, node: yaml.SequenceNode, path: KeyPath) -> list[Any]:
        items = []
        for index, item in enumerate(node.value):
            line = self._lines[*path, index] = item.start_mark.line + 1
            if (value := self._value(item, (*path, index))) in (None, ""):
                # Dropping it would hide the usual cause, which is a selector that YAML took for a comment.
                hint = "put quotes around text that begins with #"
                raise RunError(
                    f"{self._name}, line {line}: `{_dotted((*path, index))}` is empty; {hint}.", step="config"
                )
            items.append(value)
        return items

    def _mapping(self, node: yaml.MappingNode, path: KeyPath) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self.error((path, f"`{_dotted(path)}` has a key that is not text"))
            key, here = key_node.value, (*path, key_node.value)
            first, self._lines[here] = self._lines.get(here), key_node.start_mark.line + 1
            if key in own:
                raise self.error((here, f"`{_dotted(here)}` is already set on line {first}"))
            value = self._value(value_node, here)
            sources = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(source, dict) for source in sources):
                for source in sources:
                    merged = source | merged
            else:
                own[key] = _meaning(here, value)
        section = tuple(part for part in path if isinstance(part, str))
        # An unknown key is kept even when it is empty, so that it is reported.
        return {
            key: value
            for key, value in (merged | own).items()
            if value is not None or (*section, key) not in known_keys()
        }


def _meaning(path: KeyPath, value: Any) -> Any:
    """What an empty value or a switch stands for. None leaves the key to its default."""
    empty = value in (None, "", [], {})
    switch = value.lower() if isinstance(value, str) else None
    match path:
        case ("commands", _):
            return "" if empty or switch == "false" else value
        case ("env", _, *_):
            return "" if empty else value
        case ("explore",) | ("discover",) | ("follow",) | ("timing",) if empty or switch in ("true", "on", "yes"):
            return {}
        case ("explore",) | ("discover",) if switch in ("false", "off", "no"):
            return None
        case ("follow",) | ("timing",) if switch in ("false", "off", "no"):
            return False
    return None if empty else value


def _explain(error: ErrorDetails) -> tuple[KeyPath, str]:
    path, kind, given = error["loc"], error["type"], error["input"]
    if path[:1] == ("env",) and len(path) > 2:
        name_is_wrong = path[2] == "[key]"
        wanted = "is not a variable's name" if name_is_wrong else "must be a value, or { base: a value, pr: a value }"
        return path[:2], f"`{_dotted(path[:2])}` {wanted}"
    if kind == "extra_forbidden":
        return path, f"unknown key `{_dotted(path)}`. The nearest known key is `{_nearest_key(path)}`"
    if cause := error.get("ctx", {}).get("error"):
        path += cause.path if isinstance(cause, SettingError) else ()
        return path, f"`{_dotted(path)}` {cause}"
    text = _WORDING.get(kind) or error["msg"].replace("Input should", "must")
    if isinstance(given, str) and given.strip() and path[0] not in ("httpCredentials", "extraHTTPHeaders"):
        text += f", not {given[:80]!r}"
    return path, f"`{_dotted(path)}` {text}"


def _nearest_key(path: KeyPath) -> str:
    """The likeliest key of the same section, or the same key in another section when it is only misplaced."""
    from rapidfuzz.fuzz import ratio

    *section, typed = (str(part) for part in path if isinstance(part, str))

    def likeness(known: tuple[str, ...]) -> float:
        return ratio(typed.lower(), known[-1].lower()) + (25 if list(known[:-1]) == section else 0)

    return ".".join(max(known_keys(), key=likeness))


@cache
def known_keys(model: type[BaseModel] = Config) -> list[tuple[str, ...]]:
    """The path of every key that the file may hold."""
    keys: list[tuple[str, ...]] = []
    for name, field in model.model_fields.items():
        key = field.alias or name
        keys.append((key,))
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys += ((key, *inner) for inner in known_keys(kind))
    return keys


def _dotted(path: KeyPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
