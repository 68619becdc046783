"""Compares what the requests to one endpoint carry, field by field."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl

from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.words import differs, excerpts, readable, stable_text

Fields = list[tuple[str, str]]
# Names under which Next.js sends its build's own ids.
_BUILD_IDS = frozenset(("_rsc", "dpl"))
_NUXT_BUILD_ID = re.compile(r"(/_payload\.js(?:on)?\?(?:.*&)?)(?:_b=)?[0-9a-f-]{36}(?=&|$)")


def query_fields(url: str) -> Fields:
    """Returns the names and values of a URL's query, without the ids of a build."""
    pairs = parse_qsl(_NUXT_BUILD_ID.sub(r"\1", url).partition("?")[2], keep_blank_values=True)
    return [(name, "" if name in _BUILD_IDS else value) for name, value in pairs]


def body_fields(body: str | None) -> Fields:
    """Returns the fields of a JSON or form body. Any other body is one field."""
    if not body:
        return []
    try:
        # JSON can spell half a surrogate pair, which no file can hold.
        return [
            (_escape_surrogates(name), _escape_surrogates(value))
            for name, value in _flatten("", json.loads(body))
            if "$ACTION_" not in name
        ]
    except (ValueError, RecursionError):
        return parse_qsl(body, keep_blank_values=True) if re.fullmatch(r"[\w%.\[\]-]+=\S*", body) else [("body", body)]


def changed_fields(base: Sequence[Fields], pr: Sequence[Fields], noise: BuildNoise) -> list[str]:
    """Describes the fields that differ in every sample. The wording is part of the findings' ids."""
    old, new = stable_fields(base), stable_fields(pr)
    changes = []
    for name in sorted(old.keys() | new.keys()):
        before, after = old.get(name, ""), new.get(name, "")
        if before is None or after is None:
            continue
        if name not in old or name not in new:
            changes.append(f"{readable(name)}={readable(before or after, 40)} {'removed' if name in old else 'added'}")
        elif differs(before, after, noise):
            changes.append("{}: {} → {}".format(readable(name), *excerpts(before, after, 40)))
        elif before != after and before.split() == after.split():
            changes.append(f"{readable(name)}: its white space differs")
    return changes


def changed_pairing(base: Sequence[list[Fields]], pr: Sequence[list[Fields]]) -> str | None:
    """Describes how requests combine the same values in another way, or returns None if they do not."""
    samples = [*base, *pr]
    merged = [{field for request in sample for field in request} for sample in samples]
    varying = {name for name, _ in set.union(*merged) - set.intersection(*merged)}

    def pairing(sample: list[Fields]) -> frozenset[str]:
        steady = ([f"{name}={value}" for name, value in sorted(one) if name not in varying] for one in sample)
        return frozenset(map(", ".join, steady))

    old, new = ({pairing(sample) for sample in side} for side in (base, pr))
    if len(old) > 1 or len(new) > 1 or old == new or any(len(set(map(len, side))) > 1 for side in (base, pr)):
        return None
    before, after = old.pop(), new.pop()
    shown = excerpts(min(before - after, default=""), min(after - before, default=""), 60)
    return "values are paired in another way: {} → {}".format(*shown)


def stable_fields(samples: Sequence[Fields]) -> dict[str, str | None]:
    """Merges one side's samples into a value for each field, which is None if the field comes and goes."""
    values: dict[str, list[str]] = defaultdict(list)
    for fields in samples:
        grouped = defaultdict(set)
        for name, value in fields:
            grouped[name].add(value)
        for name, found in grouped.items():
            values[name].append(", ".join(sorted(found)))
    return {name: stable_text(found) if len(found) == len(samples) else None for name, found in values.items()}


def _escape_surrogates(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _flatten(path: str, value: object) -> Iterator[tuple[str, str]]:
    """Yields each leaf of a JSON value with its dotted path."""
    if isinstance(value, dict | list) and value:
        if isinstance(value, dict) and list(value) == list(map(str, range(len(value)))):
            yield path or "body", "an object, not a list"
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(f"{path}.{key}" if path else str(key), inner)
    else:
        text = " ".join(value.split()) if isinstance(value, str) and path.endswith("query") else value
        yield path or "body", json.dumps(text, ensure_ascii=False)
