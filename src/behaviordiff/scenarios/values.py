"""What to put into a field: first what it expects, then what it may not."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from behaviordiff.model.steps.scenario import PICKED_TYPES, FieldRules, Target

LONG = 300
MOST_LENGTH = 2000
MOST_OPTIONS = 12
OTHER_SCRIPTS = "Zoë Ж 植物 نبات 🌿"
MARKUP = "<b>\"R&D\" 'x'</b>"
BY_HINT = {
    r"e-?mail": ("ada@example.com", "Bob.Lee+1@example.org"),
    r"\burl\b|website": ("https://example.com/", "http://example.org/a?b=1"),
    r"password": ("Correct-horse-42", "Battery.staple.77"),
    r"\btel\b|phone": ("2025550143", "+44 20 7946 0018"),
    r"\bzip|postal|post ?code": ("10001", "94105"),
    r"cc-number|card.?number": ("4242424242424242", "5555555555554444"),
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


def ordinary_values(target: Target, entry: FieldRules) -> list[str]:
    """Values that the field should accept. There is at least one."""
    if target.input_type in ("number", "range"):
        low, high, step = _bounds(target, entry)
        start = low if low is not None else min(1, high - 4 * step) if high is not None else 1
        inside = [start + steps * step for steps in (2, 4, 1, 0) if high is None or start + steps * step <= high]
        return [_spell(number) for number in inside[:2] or [start]]
    if target.input_type in PICKED:
        return [min(max(value, entry.min), entry.max or value) for value in PICKED[target.input_type]]
    if entry.asks_for:
        return [*entry.asks_for, WORDS[0]]
    hint = f"{target.input_type} {entry.hint} {target.name}".lower()
    values = next((values for pattern, values in BY_HINT.items() if re.search(pattern, hint)), WORDS)
    least = min(entry.min_length or 0, MOST_LENGTH)
    return [value.rjust(least, "1" if value.isdigit() else "a")[: entry.max_length] for value in values]


def edge_values(target: Target, entry: FieldRules) -> list[str]:
    """The field's own bounds and their neighbours, and what code tends to forget."""
    if target.input_type in ("number", "range"):
        low, high, step = _bounds(target, entry)
        ends = [bound for bound in (high, low) if bound is not None]
        numbers = [bound + offset for offset in (0, step, -step) for bound in ends]
        if target.input_type == "range":
            return [_spell(number) for number in numbers if min(ends) <= number <= max(ends)]
        return [*map(_spell, numbers), "", "0", "-1", "1.5", *["1", "100", "1000000"] * (high is None)]
    if target.input_type in PICKED:
        ends_given = [bound for bound in (entry.min, entry.max) if bound]
        days = [_day_after(bound, offset) for bound in ends_given for offset in (-1, 1) if target.input_type == "date"]
        return [*ends_given, *filter(None, days), *[""] * (target.input_type != "color")]
    usual = ordinary_values(target, entry)[0]
    limits = [limit for limit in (entry.min_length, entry.max_length) if limit and limit <= MOST_LENGTH]
    lengths = [limit + offset for limit in limits for offset in (0, -1, 1)] + [LONG] * (entry.max_length is None)
    filler = "1234567890" if usual.isdigit() else "abcdefghij"
    sized = [(filler * MOST_LENGTH)[:length] for length in lengths]
    return ["", "  ", f" {usual} ", *sized, OTHER_SCRIPTS, MARKUP, *["0", "-1", "1.5"] * usual.isdigit()]


def fitting_values(target: Target, values: Sequence[str]) -> list[str]:
    """Those that can be typed into the field."""
    if target.input_type in PICKED_TYPES:
        return []
    return [value for value in values if target.input_type != "number" or _number(value) is not None]


def option_values(entry: FieldRules) -> list[str]:
    """Of a long list, the two ends."""
    half = MOST_OPTIONS // 2
    return list(dict.fromkeys(entry.options[:half] + entry.options[-half:]))


def is_long(entry: FieldRules) -> bool:
    """Whether a drop-down has options that are never selected."""
    return bool(set(entry.options) - set(option_values(entry)))


def _bounds(target: Target, entry: FieldRules) -> tuple[float | None, float | None, float]:
    low, high = _number(entry.min), _number(entry.max)
    if target.input_type == "range":
        low, high = low or 0, 100 if high is None else high
    return low, high, abs(_number(entry.step) or 1)


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None


def _spell(number: float) -> str:
    return f"{number:.9f}".rstrip("0").removesuffix(".")


def _day_after(day: str, days: int) -> str | None:
    with suppress(ValueError, OverflowError):
        return (date.fromisoformat(day) + timedelta(days)).isoformat()
    return None
