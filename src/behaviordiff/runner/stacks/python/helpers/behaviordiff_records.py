"""What the helpers share: the values of made-up records, the side's copy, and the way to answer the run.

The project's own Python runs the helpers, so they use only its packages and the standard library of Python 3.9.
"""

import datetime
import decimal
import json
import os
import re
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROWS, USERS = 12, 3
"""So many records are more than a usual page of a list holds."""
PASSWORD = "Correct-horse-42"
NOTE = "The database had no records, so the run made some up."
SIGNED_IN_NOTE = "The run made a user, and was signed in as that one unless a page's name says otherwise."
_WORDS = ("maple", "cedar", "willow", "birch", "rowan", "alder", "poplar", "hazel", "spruce", "elm", "larch", "oak")
_OFFSETS = (3, -5, 11, -1, 8, -12, 1, 20, -8, 5, -20, 14)
"""In no order, so that sorting by any column shows."""


def make_value(kind: type, name: str, row: int, max_length: "int | None" = None) -> Any:
    """Returns the value of a column in a row, the same on both sides. None for a type that is not known."""
    word, offset = _WORDS[row % ROWS], _OFFSETS[row % ROWS]
    today = datetime.datetime.combine(datetime.date.today(), datetime.time(9, 30))
    if kind is str:
        return _make_text(name, word)[:max_length]
    return {
        int: abs(offset) + row,
        float: abs(offset) + 0.5,
        decimal.Decimal: decimal.Decimal(abs(offset)) / 4,
        bool: row % 3 != 2,
        datetime.date: today.date() + datetime.timedelta(days=offset),
        datetime.datetime: today - datetime.timedelta(days=abs(offset) + 2, hours=row),
        datetime.time: datetime.time(8 + row),
        datetime.timedelta: datetime.timedelta(minutes=abs(offset)),
        uuid.UUID: uuid.UUID(int=row + 1, version=4),
    }.get(kind)


def _make_text(name: str, word: str) -> str:
    if "email" in name:
        return f"{word}@example.com"
    if re.search(r"url|website", name):
        return f"https://example.com/{word}"
    if re.search(r"slug|username|login|code|handle", name):
        return word
    return f"{word.title()} {name.replace('_', ' ')}"


def is_in_copy(path: Path) -> bool:
    """Whether the path lies in the side's own copy of the project."""
    return path.resolve().is_relative_to(Path(os.environ["BEHAVIORDIFF_COPY"]).resolve())


def answer(inspect: Callable[[], dict[str, Any]], prepare: Callable[[], dict[str, Any]]) -> None:
    """Does the task that the run has set, and writes the result where the run reads it."""
    write_answer(inspect() if os.environ["BEHAVIORDIFF_TASK"] == "inspect" else prepare())


def write_answer(result: dict[str, Any]) -> None:
    Path(os.environ["BEHAVIORDIFF_ANSWER"]).write_text(json.dumps(result, default=str), encoding="utf-8")
