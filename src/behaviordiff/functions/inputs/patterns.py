"""Makes short strings that match a regular expression, with the ends of its ranges more often than chance."""

import re
import warnings
from functools import cache
from random import Random
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_CATEGORIES = {"DIGIT": "0123456789", "SPACE": "  \t\n", "WORD": "abzAZ019_"}
_CATEGORIES |= {"NOT_DIGIT": "aZ -_./:é", "NOT_SPACE": "aZ0-_./:é", "NOT_WORD": " -./:"}
_OTHERS = "aZ0 -_./:é"
_FROM_JAVASCRIPT = (
    (r"\(\?<(?=\w)", "(?P<"),
    (r"\\[pP]\{[\w=]+\}", r"\\w"),
    (r"\\u\{\w+\}", "é"),
    (r"\[\^\]", "."),
    (r"\\k<(\w+)>", r"(?P=\1)"),
)
MOST_REPEATS = 70


@cache
def parse_pattern(pattern: str) -> Any:
    """None for what is no regular expression."""
    for old, new in _FROM_JAVASCRIPT:
        pattern = re.sub(old, new, pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(pattern, re.VERBOSE if "\n" in pattern else 0)
    except (re.error, RecursionError, OverflowError):
        return None


def sample(pattern: str, chance: Random) -> str:
    return _sequence(parse_pattern(pattern), chance, {})


def _sequence(nodes: Any, chance: Random, groups: dict[int, str]) -> str:
    return "".join(_node(str(kind), about, chance, groups) for kind, about in nodes)


def _node(kind: str, about: Any, chance: Random, groups: dict[int, str]) -> str:
    match kind:
        case "LITERAL":
            return chr(about)
        case "ANY" | "NOT_LITERAL":
            return chance.choice(_OTHERS)
        case "RANGE":
            return chr(chance.choice((*about, chance.randint(*about), chance.randint(*about))))
        case "CATEGORY":
            return chance.choice(_CATEGORIES.get(str(about).removeprefix("CATEGORY_"), _OTHERS))
        case "IN" if str(about[0][0]) == "NEGATE":
            return chance.choice(_OTHERS)
        case "IN":
            return _sequence([chance.choice(about)], chance, groups)
        case "BRANCH":
            return _sequence(chance.choice(about[1]), chance, groups)
        case "SUBPATTERN":
            groups[about[0]] = _sequence(about[-1], chance, groups)
            return groups[about[0]]
        case "GROUPREF":
            return groups.get(about, "")
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, inner = about
            count = min(most, least + chance.choice((0, 0, 1, 1, 1, 2, 3, most if most < 10 else 1)), MOST_REPEATS)
            return "".join(_sequence(inner, chance, groups) for _ in range(count))
    return ""
