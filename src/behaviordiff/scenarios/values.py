"""What to put into a field: first what it expects, then what it may not."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from random import Random

import re2

from behaviordiff.model.steps.scenario import FieldRules, Target
from behaviordiff.search.patterns import sample

LONG_TEXT_LENGTH = 300
MAX_LENGTH = 2000
MAX_OPTIONS = 12
OTHER_SCRIPTS = "Zoë Ж 植物 نبات 🌿"
MARKUP = "<b>\"R&D\" 'x'</b>"
PUNCTUATION = "Up 50% a+b, c/d? #1 $&"
NUMBERS = "10, 20, 30"
SEVERAL_LINES = "Apple\n\nBlue moon\n3"
LONG_NUMBER = "9007199254740993123456"
"""More digits than a float holds."""
ODD_NUMBERS = ("0", "-1", "1.5")
BY_HINT = {
    r"e-?mail": ("ada@example.com", "Bob.Lee+1@example.org"),
    r"\burl\b|website": ("https://example.com/", "http://example.org/a?b=1"),
    r"password": ("Correct-horse-42", "Battery.staple.77"),
    r"\btel\b|phone": ("2025550143", "+44 20 7946 0018"),
    r"\bzip|postal|post ?code": ("10001", "94105"),
    r"cc-number|card.?number": ("4242424242424242", "5555555555554444"),
    r"(?<![a-z])date(?![a-z])|birthday": ("2000-02-29", "2030-06-15"),
    r"numeric|decimal|amount|quantity|\bage\b": ("3", "42"),
}
WORDS = ("Apple", "Blue moon")
PICKED = {
    "date": ("2030-06-15", "2000-02-29"),
    "time": ("14:30", "00:00"),
    "datetime-local": ("2030-06-15T14:30", "2000-02-29T00:00"),
    "month": ("2030-06", "2000-12"),
    "week": ("2030-W24", "2000-W01"),
    "color": ("#336699", "#ffffff"),
}
PICKED_TYPES = frozenset((*PICKED, "range"))
"""Inputs whose value is set as a whole, as their picker would set it."""


def ordinary_values(target: Target, entry: FieldRules) -> list[str]:
    """Returns at least one value that the field should accept."""
    if target.input_type in ("number", "range"):
        low, high, step = _numeric_bounds(target, entry)
        start = low if low is not None else min(1, high - 4 * step) if high is not None else 1
        inside = [start + steps * step for steps in (2, 4, 1, 0) if high is None or start + steps * step <= high]
        return [_format_number(number) for number in inside[:2] or [start]]
    if target.input_type in PICKED:
        return [min(max(value, entry.min), entry.max or value) for value in PICKED[target.input_type]]
    if entry.asks_for:
        return [*entry.asks_for, WORDS[0]]
    hint = f"{target.input_type} {entry.hint} {target.name}".lower()
    values: Sequence[str] = next((values for pattern, values in BY_HINT.items() if re.search(pattern, hint)), WORDS)
    if entry.pattern:
        values = _match_pattern(entry.pattern, (*values, *entry.examples))
    least = min(entry.min_length or 0, MAX_LENGTH)
    return [value.rjust(least, "1" if value.isdigit() else "a")[: entry.max_length] for value in values]


def edge_values(target: Target, entry: FieldRules) -> list[str]:
    """Returns the field's own bounds and their neighbours, and the values that code tends to forget."""
    if target.input_type in ("number", "range"):
        low, high, step = _numeric_bounds(target, entry)
        ends = [bound for bound in (high, low) if bound is not None]
        numbers = [bound + offset for offset in (0, step, -step) for bound in ends]
        if target.input_type == "range":
            return [_format_number(number) for number in numbers if min(ends) <= number <= max(ends)]
        large = ["1", "100", "1000000"] if high is None else []
        return [*map(_format_number, numbers), "", *ODD_NUMBERS, *large]
    if target.input_type in PICKED:
        ends_given = [bound for bound in (entry.min, entry.max) if bound]
        days = [_add_days(bound, offset) for bound in ends_given for offset in (-1, 1) if target.input_type == "date"]
        empty = [] if target.input_type == "color" else [""]
        return [*ends_given, *filter(None, days), *empty]
    usual = ordinary_values(target, entry)[0]
    limits = [limit for limit in (entry.min_length, entry.max_length) if limit and limit <= MAX_LENGTH]
    lengths = [limit + offset for limit in limits for offset in (0, -1, 1)]
    if entry.max_length is None:
        lengths.append(LONG_TEXT_LENGTH)
    filler = "1234567890" if usual.isdigit() else "abcdefghij"
    sized = [(filler * MAX_LENGTH)[:length] for length in lengths]
    odd = (*ODD_NUMBERS, LONG_NUMBER) if usual.isdigit() or entry.value.isdigit() else (NUMBERS,)
    lines = [SEVERAL_LINES] if target.input_type in ("", "editor") else []
    return ["", "  ", f" {usual} ", *sized, OTHER_SCRIPTS, MARKUP, PUNCTUATION, *odd, *lines]


def fitting_values(target: Target, values: Sequence[str]) -> list[str]:
    """Returns those of the values that can be typed into the field."""
    if target.input_type in PICKED_TYPES:
        return []
    return [value for value in values if target.input_type != "number" or _parse_number(value) is not None]


def option_values(entry: FieldRules) -> list[str]:
    """Returns the options to try. Of a long drop-down, those are the first and the last few."""
    half = MAX_OPTIONS // 2
    return list(dict.fromkeys(entry.options[:half] + entry.options[-half:]))


def has_untried_options(entry: FieldRules) -> bool:
    return bool(set(entry.options) - set(option_values(entry)))


@lru_cache(maxsize=200)
def _match_pattern(pattern: str, usual: tuple[str, ...]) -> list[str]:
    """Returns two values for a field with this `pattern`: usual ones where they match, and otherwise made-up ones."""
    matching: list[str] = []
    # The pattern is the page's, and RE2 takes linear time on any. It refuses lookaheads.
    with suppress(re2.error):
        options = re2.Options()
        options.log_errors = False
        matching = [value for value in usual if re2.fullmatch(pattern, value, options)]
    chance = Random(pattern)
    made_up = filter(None, (sample(pattern, chance) for _ in range(4)))
    # A password's lookaheads ask for several sorts of character, which the usual passwords have.
    values = usual if "(?=" in pattern else [*matching, *made_up]
    return list(dict.fromkeys(values or usual))[:2]


def _numeric_bounds(target: Target, entry: FieldRules) -> tuple[float | None, float | None, float]:
    low, high = _parse_number(entry.min), _parse_number(entry.max)
    if target.input_type == "range":
        low, high = low or 0, 100 if high is None else high
    return low, high, abs(_parse_number(entry.step) or 1)


def _parse_number(text: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None


def _format_number(number: float) -> str:
    return f"{number:.9f}".rstrip("0").removesuffix(".")


def _add_days(day: str, days: int) -> str | None:
    with suppress(ValueError, OverflowError):
        return (date.fromisoformat(day) + timedelta(days)).isoformat()
    return None
