"""What the comment remembers for later runs, in a hidden line."""

import base64
import hashlib
import re
import zlib
from datetime import UTC, datetime
from typing import Literal

from behaviordiff.model.findings.delivery import Delivery
from behaviordiff.model.findings.review import SeenRun
from behaviordiff.model.record import Record

MAX_CHARACTERS = 24_000
MAX_BYTES = 8 * 2**20
_LINE = re.compile(r"<!-- behaviordiff-memory (\S+) -->")


class Memory(Record):
    format_version: Literal[1] = 1
    latest: SeenRun | None = None
    """What the last run with a report found."""
    earlier: SeenRun | None = None
    """The same for the push before it."""
    digest: str = ""
    """Of the findings in `latest`. It stays when they are too many to keep."""
    changed_at: datetime | None = None
    """When the comment's findings last changed."""
    delivery: Delivery = Delivery()
    """The links and pictures, for writing the comment again."""

    def find_run_before(self, commit: str | None) -> SeenRun | None:
        """Return the run of the push before `commit`, so that a second run of one commit tells the same news."""
        return self.earlier if self.latest and self.latest.commit == commit else self.latest

    def has_findings_of(self, run: SeenRun) -> bool:
        return self.digest == _hash_findings(run)

    def add_run(self, run: SeenRun, delivery: Delivery) -> "Memory":
        """Return the memory for a comment that now reports on `run`."""
        return Memory(
            latest=run,
            digest=_hash_findings(run),
            earlier=self.find_run_before(run.commit),
            # GitHub gives the time of a comment in whole seconds.
            changed_at=self.changed_at if self.has_findings_of(run) else datetime.now(UTC).replace(microsecond=0),
            delivery=delivery.model_copy(update={"trends": []}),
        )


def write_memory(memory: Memory) -> str:
    """Return the hidden line. While it is too long, drop the titles, then the earlier push, then the findings."""
    line = _encode_memory(memory)
    latest, earlier = (run and _drop_titles(run) for run in (memory.latest, memory.earlier))
    for update in ({"latest": latest, "earlier": earlier}, {"earlier": None}, {"latest": None}):
        if len(line) > MAX_CHARACTERS:
            memory = memory.model_copy(update=update)
            line = _encode_memory(memory)
    return line


def read_memory(line: str) -> Memory:
    """Decode the hidden line. A missing or damaged one gives an empty memory."""
    if not (packed := _LINE.match(line)):
        return Memory()
    try:
        return Memory.model_validate_json(zlib.decompressobj().decompress(base64.b64decode(packed[1]), MAX_BYTES))
    except (ValueError, zlib.error):
        return Memory()


def _hash_findings(run: SeenRun) -> str:
    return hashlib.sha256(repr(sorted((one.id, one.fingerprint) for one in run.findings)).encode()).hexdigest()[:32]


def _encode_memory(memory: Memory) -> str:
    packed = zlib.compress(memory.model_dump_json(exclude_none=True).encode(), 9)
    return f"<!-- behaviordiff-memory {base64.b64encode(packed).decode()} -->"


def _drop_titles(run: SeenRun) -> SeenRun:
    return run.model_copy(update={"findings": [one.model_copy(update={"title": ""}) for one in run.findings]})
