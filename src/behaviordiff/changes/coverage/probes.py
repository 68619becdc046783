"""Plans the breakpoints that tell whether a default value was used, and whether an entry of a table was read."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tree_sitter import Node

from behaviordiff.changes.coverage.placement import Placement
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.syntax.built import BuiltScript, end_of, read_built_script, start_of, walk_up
from behaviordiff.changes.syntax.lazy import LITERALS, is_default, text_of
from behaviordiff.changes.syntax.scripts import FUNCTIONS
from behaviordiff.changes.syntax.tokens import Laziness

MAX_BREAKPOINTS = 200
_NAME = re.compile(r"[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*)*")
_PLAIN_VALUES = ("number", "string", "true", "false", "null", "undefined")
_STEPS = ("statement_block", "program", "switch_case", "sequence_expression", "variable_declarator", "if_statement")
"""V8 can stop before each of their parts."""
_CONDITIONS = ("ternary_expression", "if_statement", "binary_expression")


@dataclass(frozen=True)
class Breakpoint:
    """A conditional breakpoint. It goes at the first place from here on, in the same function, at which V8 can stop."""

    line: int
    column: int
    condition: str
    """It notes the hits, and is true once the breakpoint is no longer needed."""


@dataclass
class Probes:
    """How each changed default value and entry in one script is measured, by its offset."""

    ids: dict[int, str] = field(default_factory=dict)
    """The probe that speaks for each offset. One that has none, and is not `counted`, cannot be measured."""
    counted: set[int] = field(default_factory=set)
    """Where the build made a branch of a default, or put an entry's value at its use. V8's count is then right."""
    breakpoints: list[Breakpoint] = field(default_factory=list)


@dataclass(frozen=True)
class _Entry:
    table: Node
    keys: tuple[str, ...]


def plan_probes(source: str, placements: Mapping[ChangedFile, Placement]) -> Probes:
    """Plans the breakpoints for the changed default values and entries that lie in a built script."""
    defaults, entries = (_find_lazy_offsets(placements, lazy) for lazy in ("default", "entry"))
    if not defaults and not entries:
        return Probes()
    script, probes = read_built_script(source), Probes()
    checksum = zlib.crc32(source.encode(errors="replace"))
    # By the offset of each breakpoint, and then by id, the arguments for js/probe.js.
    checks: dict[int, dict[str, str]] = defaultdict(dict)
    for offset, node in _find_leaves(script, defaults):
        ancestors = list(_walk_up_to_function(node))
        if not (value := next((one for one, parent in ancestors if is_default(one, parent)), None)):
            if any(parent.type in _CONDITIONS for _, parent in ancestors):
                probes.counted.add(offset)
        elif found := _plan_default_check(value):
            probes.ids[offset] = name = f"{checksum}:default:{start_of(value)}"
            checks[found[0]][name] = f"used: () => {found[1]}"
    for offset, node in _find_leaves(script, entries):
        if not any(parent.type in LITERALS and one.is_named for one, parent in _walk_up_to_function(node)):
            probes.counted.add(offset)
        elif (entry := _find_entry_around(node)) and (found := _plan_entry_check(entry)):
            probes.ids[offset] = name = f"{checksum}:{start_of(entry.table)}:{json.dumps(entry.keys)}"
            checks[found[0]][name] = found[1]
    for offset, own in list(checks.items())[:MAX_BREAKPOINTS]:
        listed = ", ".join(f"{{ id: {json.dumps(name)}, {check} }}" for name, check in own.items())
        probes.breakpoints.append(Breakpoint(*script.place_of(offset), f"({_read_probe_script()})([{listed}])"))
    return probes


def _find_lazy_offsets(placements: Mapping[ChangedFile, Placement], lazy: Laziness) -> list[int]:
    pieces = ((placement, code) for file, placement in placements.items() for code in file.lazy_code.values())
    return sorted({at for placement, code in pieces if code.lazy == lazy for at in placement.find_offsets(code)})


@cache
def _read_probe_script() -> str:
    return (Path(__file__).parent / "js/probe.js").read_text(encoding="utf-8")


def _find_leaves(script: BuiltScript, offsets: Iterable[int]) -> Iterator[tuple[int, Node]]:
    """Yields each offset with its token. A map may also lead to a space or a comment, which are left out."""
    nodes = ((offset, script.node_at(offset)) for offset in offsets)
    return ((offset, node) for offset, node in nodes if node and not node.child_count and node.type != "comment")


def _walk_up_to_function(token: Node) -> Iterator[tuple[Node, Node]]:
    for node, parent in walk_up(token):
        if parent.type in FUNCTIONS:
            return
        yield node, parent


def _plan_default_check(value: Node) -> tuple[int, str] | None:
    """Returns where to stop, and an expression that is true there if the default was used."""
    if value.type in ("call_expression", "new_expression"):
        return start_of(value), "true"
    keys: list[str | None] = []
    for node, parent in walk_up(value):
        if parent.type in ("object_pattern", "array_pattern", "formal_parameters"):
            keys.insert(0, _find_key(node, parent))
        elif parent.type == "variable_declarator":
            given = text_of(parent.child_by_field_name("value"))
            test = _write_absence_test(given, keys) or _write_value_test(value)
            return (end_of(parent), test) if test else None
        elif parent.type in FUNCTIONS and (body := parent.child_by_field_name("body")):
            # An arrow function has no `arguments`.
            given = "" if parent.type == "arrow_function" else "arguments"
            test = _write_absence_test(given, keys) or _write_value_test(value)
            return (start_of(body), test) if test else None
        elif parent.type.endswith("statement"):
            break
    return None


def _write_absence_test(given: str, keys: list[str | None]) -> str | None:
    """Writes an expression that is true if what was `given` has nothing under these keys."""
    if not _NAME.fullmatch(given) or None in keys:
        return None
    return given + "".join(f"?.[{json.dumps(key)}]" for key in keys) + " === undefined"


def _write_value_test(value: Node) -> str | None:
    """Writes an expression that is true if the variable holds its default, for when the given is out of reach."""
    name, text = text_of(value.parent.named_children[0] if value.parent else None), text_of(value)
    if not _NAME.fullmatch(name):
        return None
    if _is_constant(value) and value.type in LITERALS:
        return f"JSON.stringify({name}) === JSON.stringify({text})"
    return f"Object.is({name}, {text})" if _is_constant(value) or _NAME.fullmatch(text) else None


def _is_constant(value: Node) -> bool:
    """Whether it can be evaluated again, with no effect."""
    if value.type in (*LITERALS, "pair", "unary_expression", "binary_expression", "template_string"):
        return all(map(_is_constant, value.named_children))
    return value.type in (*_PLAIN_VALUES, "property_identifier", "string_fragment")


def _find_entry_around(token: Node) -> _Entry | None:
    """Finds the innermost entry that can be reached by keys from the outermost literal."""
    keys: list[str | None] = []
    table = None
    for node, parent in _walk_up_to_function(token):
        if parent.type in LITERALS and node.is_named:
            keys.insert(0, _find_key(node, parent))
            table = parent
        elif parent.type not in ("pair", "parenthesized_expression", *LITERALS):
            if parent.type == "variable_declarator" or parent.type.endswith(("statement", "assignment_expression")):
                break
            if table and parent.type == "subscript_expression":
                break
            # What a call or an operator makes of a literal has other keys.
            keys, table = [], None
    return _Entry(table, tuple(key or "" for key in keys)) if table and None not in keys else None


def _plan_entry_check(entry: _Entry) -> tuple[int, str] | None:
    """Returns where to stop, and the arguments with which js/probe.js watches the entry there."""
    holder = next((parent for _, parent in walk_up(entry.table) if parent.type != "parenthesized_expression"), None)
    if holder and holder.type in ("variable_declarator", "assignment_expression"):
        name = text_of(holder.named_children[0])
        check = f"table: () => {name}, keys: {json.dumps(entry.keys)}"
        return (end_of(holder), check) if _NAME.fullmatch(name) else None
    # A table with no name is read where it stands, as in `{ a: 1 }[key]`.
    index = text_of(holder.child_by_field_name("index")) if holder else ""
    if len(entry.keys) == 1 and _NAME.fullmatch(index):
        for node, parent in walk_up(entry.table):
            if parent.type in ("ternary_expression", "binary_expression") and start_of(node) > start_of(parent):
                break
            if parent.type in _STEPS or parent.type in FUNCTIONS:
                return start_of(node), f"used: () => `${{{index}}}` === {json.dumps(entry.keys[0])}"
    return None


def _find_key(node: Node, parent: Node) -> str | None:
    """Finds the key of an entry, a parameter or a part of a pattern. None if it is computed at run time."""
    if parent.type in ("object", "object_pattern"):
        key = node.child_by_field_name("key") or node.child_by_field_name("left") or node
        if key.type == "string":
            return None if "\\" in text_of(key) else text_of(key)[1:-1]
        return text_of(key) if "property_identifier" in key.type or text_of(key).isdecimal() else None
    before = parent.children[: parent.children.index(node) + 1]
    return None if any(one.type == "spread_element" for one in before) else str(sum(one.type == "," for one in before))
