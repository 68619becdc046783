"""How elements look in a state that no screenshot shows."""

from behaviordiff.model.record import Record


class StateStyle(Record):
    element: int
    """The element's position among the snapshot's elements."""
    state: str
    """Such as `on hover` or `::after on focus`."""
    values: dict[str, str]
    """The computed value of each property that the state changes."""
    by_script: bool
    """Whether one of its rules is in no file as the server sent it, so that a script may have made it."""


class StateStyles(Record):
    styles: list[StateStyle] | None = None
    """None after a step on a page whose rules all come from files."""
