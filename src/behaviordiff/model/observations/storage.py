"""What a page keeps in the browser."""

from behaviordiff.model.record import Record


class Stored(Record):
    """Cookies, web storage, IndexedDB, Cache Storage and private files, without what `setup` put there."""

    values: dict[str, str] = {}
    """By a name such as `localStorage basket.items.0`. A JSON value is split into its fields."""
