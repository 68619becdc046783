"""Compares the JSON in a script tag as data: JSON-LD, an import map, or an app's own."""

import json
import re
from typing import NamedTuple

from behaviordiff.diff.dom.tree import Node
from behaviordiff.diff.network.fields import Fields, body_fields, stable_fields
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.hashes import BUILD_ID, same_but_for_hashes, same_files
from behaviordiff.diff.noise.words import differs, values_of

_LAYOUT = re.compile(r"\s*([{}[\],:])\s*")


class ChangedValue(NamedTuple):
    """A value as JSON spells it, or None on the side that lacks it."""

    path: str
    before: str | None
    after: str | None


def find_changed_values(base: Node, pr: Node, noise: BuildNoise) -> list[ChangedValue] | None:
    """Lists the values that differ between two texts. None unless both are a script's, and JSON in every capture."""
    if not (pr.parent and pr.parent.tag == "script"):
        return None
    try:
        old, new = (stable_fields([_parse_fields(text) for text in values_of(node.text)]) for node in (base, pr))
    except (ValueError, RecursionError):
        return None
    # JSON-LD is read by search engines, for which another file is another picture.
    is_for_code = pr.parent.attributes.get("type", "").lower() != "application/ld+json"
    if is_for_code:
        old = _with_new_names(old, new)
    changes = []
    for path in sorted(old.keys() | new.keys()):
        before, after = old.get(path), new.get(path)
        comes_and_goes = (path in old and before is None) or (path in new and after is None)
        if comes_and_goes or (is_for_code and before and after and _differs_only_by_build(path, before, after)):
            continue
        if before is None or after is None or differs(before, after, noise):
            changes.append(ChangedValue(path, before, after))
    return changes


def without_layout(text: str) -> str:
    """The spelling from which a finding's id is made."""
    return _LAYOUT.sub(r"\1", text)


def _parse_fields(text: str) -> Fields:
    def number(spelled: str) -> float:
        value = float(spelled)
        return int(value) if value.is_integer() else value

    return body_fields(json.dumps(json.loads(text, parse_float=number)))


def _with_new_names(old: dict[str, str | None], new: dict[str, str | None]) -> dict[str, str | None]:
    """Renames the base's keys that are built files to the pull request's names, as an import map needs."""
    gained = [path for path in new if path not in old and "/" in path]
    renamed = dict(old)
    for path in (path for path in old if path not in new and "/" in path):
        if other := next((other for other in gained if same_files(path, other)), None):
            gained.remove(other)
            renamed[other] = renamed.pop(path)
    return renamed


def _differs_only_by_build(path: str, before: str, after: str) -> bool:
    """Tells whether two values differ only in a build's id or in the hashes of its files."""
    before, after = before.strip('"'), after.strip('"')
    if before == after:
        return False
    if BUILD_ID.search(path.rpartition(".")[2]):
        return same_but_for_hashes(before, after)
    return path.startswith("integrity.") or same_files(before, after)
