"""A secret, and where it stands in a text."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    name: str
    """The name that it stands under. Empty for a service's key, which its shape gives away."""
    value: str
    """Without the escapes with which the text spells it."""
    quote: tuple[int, int] | None = None
    """For a number in JSON, where a quote stands. Text that takes the number's place needs quotes spelled alike."""


def replace_found(text: str, secrets: Iterable[Found], mark: Callable[[Found], str]) -> str:
    """Replaces each secret with its mark. The secrets must be in the order of the text, without overlaps."""
    parts, at = [], 0
    for found in secrets:
        parts += [text[at : found.start], mark(found)]
        at = found.end
    return "".join(parts) + text[at:]
