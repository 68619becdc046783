"""Describes and fills the databases of an app that uses SQLAlchemy."""

import gc
import sys
from contextlib import suppress
from typing import Any

import behaviordiff_records as records


def find_objects(module: str, name: str) -> list[Any]:
    """Returns the objects of a class that the app has made, if it has loaded that module."""
    kind = getattr(sys.modules.get(module), name, None)
    return [one for one in gc.get_objects() if issubclass(type(one), kind)] if kind else []


def describe_databases() -> dict[str, Any]:
    urls = [engine.url for engine in find_objects("sqlalchemy.engine", "Engine")]
    return {
        "databases": [
            {"engine": one.drivername, "name": one.database, "host": one.host, "port": one.port} for one in urls
        ]
    }


def fill_tables(engine: Any, metadata: Any) -> bool:
    """Makes records in each empty table, after those that it refers to. Returns whether it made any."""
    is_filled = False
    for table in metadata.sorted_tables:
        with engine.connect() as connection:
            if connection.execute(table.select().limit(1)).first():
                continue
        for row in range(records.USERS if table.name in ("user", "users") else records.ROWS):
            with suppress(Exception), engine.begin() as connection:
                connection.execute(table.insert().values(_make_row(connection, table, row)))
                is_filled = True
    return is_filled


def _make_row(connection: Any, table: Any, row: int) -> dict[str, Any]:
    values, references = {}, 0
    for column in table.columns:
        if key := next(iter(column.foreign_keys), None):
            others = sorted(
                found[0] for found in connection.execute(key.column.table.select().with_only_columns(key.column))
            )
            # Two references to one table, such as a sender and a recipient, must differ.
            value = others[(row + references * (1 + row // len(others))) % len(others)] if others else None
            references += 1
        elif choices := getattr(column.type, "enums", None):
            value = choices[row % len(choices)]
        elif column.name.endswith("json"):
            value = "{}"
        else:
            kind = _find_type(column)
            is_counted = column.primary_key and kind is int
            value = (
                None if is_counted else records.make_value(kind, column.name, row, getattr(column.type, "length", None))
            )
        if value is not None:
            values[column.name] = value
    return values


def _find_type(column: Any) -> type:
    for own in (column.type, getattr(column.type, "impl", None)):
        with suppress(NotImplementedError, AttributeError):
            kind: type = own.python_type  # type: ignore[union-attr]
            return kind
    return type(None)
