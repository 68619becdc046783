"""A secret, and where it stands in a text."""

from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    name: str
    """What it goes by. Empty for a service's key, which its shape gives away."""
    value: str
    """Without the escapes with which the text spells it."""
    quote: tuple[int, int] | None = None
    """For a number in JSON, where a quote stands. Text that takes the number's place needs quotes spelled alike."""
