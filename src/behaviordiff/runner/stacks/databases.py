"""The databases that the run makes for one side, and puts back between plays."""

import asyncio
import os
import secrets
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from behaviordiff.model.failure import RunError
from behaviordiff.model.record import Side
from behaviordiff.runner.serving.ports import answering_hosts, reserve_port
from behaviordiff.runner.serving.processes import POLL_SECONDS
from behaviordiff.runner.serving.shell import Shell

NOBODY = 65534


@dataclass(frozen=True)
class Connection:
    """Where an app's settings say that a database is."""

    engine: str
    name: str
    host: str = ""
    port: str = ""

    @property
    def is_sqlite(self) -> bool:
        return "sqlite" in self.engine

    @property
    def is_postgres(self) -> bool:
        return any(word in self.engine for word in ("postgres", "postgis", "pgsql"))

    @property
    def is_in_memory(self) -> bool:
        return self.is_sqlite and (self.path in ("", ":memory:") or "mode=memory" in self.name)

    @property
    def path(self) -> str:
        """The file of a SQLite database, whose name may be a `file:` URI."""
        return unquote(urlsplit(self.name).path) if self.name.startswith("file:") else self.name


class Sqlite:
    """A file inside the side's copy. It is put back through SQLite itself, so the server may keep it open."""

    def __init__(self, file: Path, backup: Path) -> None:
        self._file, self._backup = file, backup

    async def save(self) -> None:
        await asyncio.to_thread(_copy_database, self._file, self._backup)

    async def restore(self) -> None:
        await asyncio.to_thread(_copy_database, self._backup, self._file)


def _copy_database(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(source)) as origin, closing(sqlite3.connect(target, timeout=30)) as copy:
        origin.backup(copy)


class Postgres:
    """A server of the side's own, on loopback."""

    def __init__(self, shell: Shell, side: Side) -> None:
        self._shell, self._side = shell, side
        # Not among the side's files, since a run as root must let another user reach it.
        self._folder = Path(tempfile.mkdtemp(prefix="behaviordiff-postgres-"))
        with reserve_port(side, None) as reservation:
            self.port = reservation.getsockname()[1]
        self._password = secrets.token_hex(12)
        self.url = f"postgresql://app:{self._password}@127.0.0.1:{self.port}/postgres"

    async def start(self) -> None:
        (self._folder / "password").write_text(self._password, encoding="utf-8")
        as_user = ""
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            os.chown(self._folder, NOBODY, NOBODY)
            as_user = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups "
        self._shell.say("starting a PostgreSQL server of its own")
        await self._run(
            f"{as_user}initdb --no-sync -D data -U app -A scram-sha-256 --pwfile=password -E UTF8 --locale=C"
        )
        options = f"-D data -p {self.port} -h 127.0.0.1 -k '' -F"
        server = self._shell.start("database", f"exec {as_user}postgres {options}", self._folder)
        while server.status() is None and not answering_hosts(self.port):
            await asyncio.sleep(POLL_SECONDS)
        await self._run(f"pg_isready -h 127.0.0.1 -p {self.port} || (sleep 2; pg_isready -h 127.0.0.1 -p {self.port})")

    async def save(self) -> None:
        await self._run('pg_dump --clean --if-exists --file saved.sql "$OWN_DATABASE"')

    async def restore(self) -> None:
        await self._run('psql --quiet --single-transaction -v ON_ERROR_STOP=1 --file saved.sql "$OWN_DATABASE"')

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    async def _run(self, line: str) -> None:
        if await self._shell.attempt("database", line, self._folder, self._shell.env | {"OWN_DATABASE": self.url}):
            raise self._shell.failure(f"The {self._side} side's PostgreSQL failed.", "build", self._shell.started[-1])


def refuse_foreign(connection: Connection, side: Side) -> RunError:
    place = connection.name if connection.is_sqlite else f"{connection.name} on {connection.host or 'this machine'}"
    return RunError(
        f"The {side} side's settings name a database that the run did not make, and did not touch: {place}.",
        side=side,
        step="build",
        advice="Have the settings read DATABASE_URL and leave that unset, or use SQLite inside the project. "
        "To use a database of your own, set commands.install and commands.start.",
    )
