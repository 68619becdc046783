"""Counts in how many of a side's samples something occurs, when part of its name may be made anew each time."""

import re
from collections import defaultdict
from collections.abc import Sequence

from behaviordiff.diff.noise.hashes import looks_random
from behaviordiff.search.confirm import INTERMITTENT_SAMPLES

RECURRENCES = 3
"""How often an error must be seen on one side, and never on the other, to count as intermittent."""
ONE_OFF_SAMPLES = 5
_TOKEN = re.compile(r"([\w.:+-]*\w)")


def stable_names(base: Sequence[set[str]], pr: Sequence[set[str]]) -> dict[str, str]:
    """Maps each name to one that is the same in every sample, with "…" for the numbers and ids that vary."""
    unstable: list[dict[str, set[str]]] = []
    places: dict[str, set[int]] = defaultdict(set)
    for samples in (base, pr):
        shapes = defaultdict(set)
        for name in set().union(*samples) - set.intersection(*samples):
            shapes[_shape(name)].add(name)
        unstable.append({shape: found for shape, found in shapes.items() if len(found) > 1})
        for shape, found in unstable[-1].items():
            columns = zip(*map(_TOKEN.split, found), strict=False)
            places[shape] |= {place for place, column in enumerate(columns) if len(set(column)) > 1}
    renamed = {}
    for own, other, samples in ((unstable[0], unstable[1], base), (unstable[1], unstable[0], pr)):
        for name in set().union(*samples):
            shape = _shape(name)
            # A side on which it happened not to vary follows the side on which it did.
            if name in own.get(shape, ()) or (shape in other and shape not in own):
                parts = enumerate(_TOKEN.split(name))
                renamed[name] = "".join("…" if place in places[shape] else part for place, part in parts)
            else:
                renamed.setdefault(name, name)
    return renamed


def is_intermittent(seen: int, samples: int) -> bool:
    return seen >= RECURRENCES and samples >= INTERMITTENT_SAMPLES


def samples_to_judge(seen: int, samples: int) -> int:
    """Returns how many samples it takes to judge an error that the pull request shows only sometimes."""
    if seen == 1 and samples <= ONE_OFF_SAMPLES:
        return ONE_OFF_SAMPLES
    return INTERMITTENT_SAMPLES if seen > 1 else 0


def _shape(name: str) -> str:
    """Returns the name with "…" for every number and id."""

    def blur(word: re.Match[str]) -> str:
        return "…" if any(map(str.isdigit, word[0])) or looks_random(word[0]) else word[0]

    return _TOKEN.sub(blur, name)
