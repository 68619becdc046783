"""Picks a few pages of each URL pattern from all that discovery found."""

import re
from collections import defaultdict
from collections.abc import Iterable

MAX_NAMED_SIBLINGS = 10
"""A folder with more entries than this is taken for one template, such as /blog/*."""

_ID = re.compile(r"(\d[\d-]*|(?=.*\d)[0-9a-f-]{8,})(\.html?)?", re.IGNORECASE)


def sample(paths: list[str], one_sided: set[str], samples: int) -> tuple[list[str], dict[str, int]]:
    """The paths to take, the first of each pattern before any second one, and how many each pattern leaves out."""
    groups: dict[tuple[str, bool], list[str]] = defaultdict(list)
    # Pages that are new or gone have samples of their own, or the many that stayed would crowd them out.
    for path, pattern in patterns(paths).items():
        groups[pattern, path in one_sided].append(path)
    ranked = [(rank, path) for group in groups.values() for rank, path in enumerate(group[:samples])]
    ranked.sort(key=lambda each: (each[0], each[1] not in one_sided, len(_segments(each[1]))))
    left_out: dict[str, int] = defaultdict(int)
    for (pattern, _), group in groups.items():
        if len(group) > samples:
            left_out[pattern] += len(group) - samples
    return [path for _, path in ranked], left_out


def patterns(paths: Iterable[str]) -> dict[str, str]:
    shapes = {path: ["*" if _ID.fullmatch(part) else part for part in _segments(path)] for path in paths}
    # The top level is left alone: its pages are the ones that have least in common.
    for depth in range(1, max(map(len, shapes.values()), default=0)):
        deep = [shape for shape in shapes.values() if len(shape) > depth]
        siblings = defaultdict(set)
        for shape in deep:
            siblings[tuple(shape[:depth])].add(shape[depth])
        for shape in deep:
            if len(siblings[tuple(shape[:depth])]) > MAX_NAMED_SIBLINGS:
                shape[depth] = "*"
    return {path: "/" + "/".join(shape) + ("?*" if "?" in path else "") for path, shape in shapes.items()}


def identity(path: str) -> str:
    """Equal for the spellings of one page: /docs, /docs/ and /docs/index.html."""
    bare, mark, query = path.partition("?")
    return bare.removesuffix("/index.html").rstrip("/") + mark + query


def _segments(path: str) -> list[str]:
    return identity(path).partition("?")[0].split("/")[1:]
