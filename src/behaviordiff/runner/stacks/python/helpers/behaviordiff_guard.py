"""Keeps SQLAlchemy from connecting to a database that the run did not make, since an app may write as it is imported.

Given a module and its arguments, it runs that module under the guard.
"""

import importlib
import importlib.util
import os
import runpy
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import behaviordiff_records as records


def install() -> None:
    if importlib.util.find_spec("sqlalchemy"):
        sqlalchemy = importlib.import_module("sqlalchemy")
        sqlalchemy.event.listen(sqlalchemy.engine.Engine, "do_connect", _check)


def _check(dialect: Any, record: Any, arguments: list[Any], options: dict[str, Any]) -> None:
    host, port = options.get("host"), options.get("port")
    if dialect.name == "sqlite":
        name = str(arguments[0])
        file = unquote(urlsplit(name).path) if name.startswith("file:") else name
        is_own = records.is_in_copy(Path(file))
    else:
        name = next((options[key] for key in ("dbname", "database", "db") if key in options), "")
        is_own = f"{host}:{port}" == os.environ.get("BEHAVIORDIFF_POSTGRES")
    if is_own:
        return
    if os.environ.get("BEHAVIORDIFF_TASK") == "inspect":
        records.write_answer({"databases": [{"engine": dialect.name, "name": name, "host": host, "port": port}]})
        # The app might catch an exception, and go on.
        os._exit(0)
    raise RuntimeError(f"BehaviorDiff did not make the database {name}, and does not let the app connect to it.")


if __name__ == "__main__":
    install()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
