"""The first scenario to run each of the app's functions. It is kept between runs, and only orders the work."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

from pydantic import ValidationError

from behaviordiff.model.record import Record
from behaviordiff.redaction.redactor import redact
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.actions.table import AnyAction

MAX_ENTRIES = 5000
MAX_BYTES = 30_000_000
MAX_FOR_A_FILE = 3


class Entry(Record):
    url: str
    """The page that it starts on."""
    actions: tuple[AnyAction, ...] = ()
    functions: dict[str, list[int]]
    """By file, the first lines of the functions that its last step ran."""


class StoredCorpus(Record):
    format_version: Literal[1] = 1
    entries: list[Entry] = []
    """The newest first."""


class Corpus:
    def __init__(self, file: Path | None) -> None:
        """Reads the file. One that is missing, damaged or of a later release counts as empty."""
        self._file = file
        self._earlier: list[Entry] = []
        self.added: list[Entry] = []
        with suppress(OSError, ValidationError):
            if file and file.stat().st_size <= MAX_BYTES:
                self._earlier = StoredCorpus.model_validate_json(file.read_bytes()).entries

    def add(self, url: str, actions: Scenario, functions: Iterable[tuple[str, int]]) -> None:
        by_file: dict[str, list[int]] = {}
        for path, line in sorted(functions):
            by_file.setdefault(path, []).append(line)
        # An uploaded file may be one that the app downloaded, and so hold a visitor's data.
        if by_file and redact(url) == url and all(action.use != "upload" for action in actions):
            self.added.append(Entry(url=url, actions=actions, functions=by_file))

    def find_nearest(self, path: str, lines: Collection[int]) -> list[Entry]:
        """Returns the earlier runs' entries whose functions begin nearest to these lines, the nearest first."""

        def distance(entry: Entry) -> int:
            # A function that begins below a line cannot hold it, unless lines have moved since.
            starts = entry.functions[path]
            return min(line - start if start <= line else 4 * (start - line) for line in lines for start in starts)

        entries = [entry for entry in self._earlier if lines and entry.functions.get(path)]
        return sorted(entries, key=distance)[:MAX_FOR_A_FILE]

    def save(self) -> bool:
        """Writes the new entries, and the earlier ones that know of another function. False if that fails."""
        if not self._file:
            return False
        known: set[tuple[str, int]] = set()
        entries = []
        for entry in (*self.added, *self._earlier):
            own = {(path, line) for path, lines in entry.functions.items() for line in lines}
            if not own <= known:
                known |= own
                entries.append(entry)
        text = StoredCorpus(entries=entries[:MAX_ENTRIES]).model_dump_json()
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            # Another run may be reading it.
            with NamedTemporaryFile("w", encoding="utf-8", dir=self._file.parent, delete=False) as draft:
                draft.write(text)
            Path(draft.name).replace(self._file)
        except OSError:
            return False
        return True
