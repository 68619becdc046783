"""Makes short strings that match a regular expression."""

import re
import warnings
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

from rstr.xeger import Xeger

MAX_REPEATS = 70
_OTHERS = "aZ0 -_./:é"
_FROM_JAVASCRIPT = {r"\(\?<(?=\w)": "(?P<", r"\\[pP]\{[\w=]+\}": r"\\w", r"\\u\{\w+\}": "é", r"\[\^\]": "."}
_FROM_JAVASCRIPT[r"\\k<(\w+)>"] = r"(?P=\1)"


def sample(pattern: str, chance: Random) -> str:
    """Returns a text that is likely to match. The same random numbers give the same text in every process."""
    # rstr knows no conditional group, and no reference to a group that was left out.
    with suppress(KeyError), warnings.catch_warnings(action="ignore"):
        return _ShortTexts(chance).xeger(translate_pattern(pattern) or "")
    return ""


@cache
def translate_pattern(pattern: str) -> str | None:
    """Returns the pattern in Python's syntax, or None if it is no regular expression."""
    for old, new in _FROM_JAVASCRIPT.items():
        pattern = re.sub(old, new, pattern)
    with suppress(re.error, RecursionError, OverflowError), warnings.catch_warnings(action="ignore"):
        return re.compile(f"(?x){pattern}" if "\n" in pattern else pattern).pattern
    return None


class _ShortTexts(Xeger):
    """Prefers few repeats and the ends of ranges, where mistakes are."""

    def _handle_in(self, value: Any) -> Any:
        kind, about = member = self._random.choice(value)
        # For these rstr chooses from a set, whose order differs from process to process.
        if value[0][0].name == "NEGATE":
            return self._random.choice(_OTHERS)
        if str(about) == "CATEGORY_NOT_WORD":
            return self._random.choice(" -./:")
        if kind.name == "RANGE":
            return chr(self._random.choice((*about, self._random.randint(*about), self._random.randint(*about))))
        return super()._handle_in([member])

    def _handle_repeat(self, start_range: int, end_range: int, value: str) -> str:
        extra = self._random.choice((0, 0, 1, 1, 1, 2, 3, end_range if end_range < 10 else 1))
        count = min(end_range, start_range + extra, MAX_REPEATS)
        return super()._handle_repeat(count, count, value)
