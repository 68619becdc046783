"""Inspects and prepares the FastAPI app that the first argument names."""

import importlib
import sys
from functools import partial
from typing import Any

import behaviordiff_records as records
from behaviordiff_tables import describe_databases, fill_tables, find_objects


def prepare(app: Any) -> dict[str, Any]:
    own = [route for route in app.routes if not getattr(route, "endpoint", route).__module__.startswith("fastapi.app")]
    routes = [route.path for route in own if "GET" in (getattr(route, "methods", None) or ())]
    is_filled = False
    # An engine for asyncio cannot be used from here, so such an app must make its tables as it starts.
    for engine in [one for one in find_objects("sqlalchemy.engine", "Engine") if not one.dialect.is_async][:1]:
        for metadata in find_objects("sqlalchemy", "MetaData"):
            metadata.create_all(engine)
            is_filled |= fill_tables(engine, metadata)
    return {"routes": routes, "notes": [records.NOTE] if is_filled else []}


if __name__ == "__main__":
    module, _, name = sys.argv[1].partition(":")
    records.answer(describe_databases, partial(prepare, getattr(importlib.import_module(module), name)))
