"""Keeps what a step wrote into one checkout, so that another checkout can be given the same."""

import hashlib
import mmap
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.runner.cache import drop_least_used

MAX_BYTES = 4_000_000_000

Stamps = dict[str, tuple[int, ...]]
"""For each path from a checkout's root, the size, the time of the last change and the mode. A folder has only 0."""


def stamp_files(root: Path, skipped: re.Pattern[str] = re.compile(r"\.git")) -> Stamps:
    """Notes the state of every file under `root`. `skipped` matches the end of the paths to leave out."""
    stamps: Stamps = {}
    is_skipped = re.compile(rf"(^|/)({skipped.pattern})$").search
    pending = [""]
    while pending:
        folder = pending.pop()
        with os.scandir(root / folder) as entries:
            for entry in entries:
                if is_skipped(path := folder + entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    stamps[path] = (0,)
                    pending.append(path + "/")
                else:
                    status = entry.stat(follow_symlinks=False)
                    stamps[path] = (status.st_size, status.st_mtime_ns, status.st_mode)
    return stamps


@dataclass(frozen=True)
class Archives:
    """The tar archives of one step with one key. Each is named after its checksum. A failure only costs time."""

    folder: Path
    kind: str
    key: str
    root: Path
    most: int
    """How many of this kind the folder keeps."""

    def unpack(self) -> str | None:
        """Unpacks an intact archive into the checkout, and returns its label. None if there is none."""
        for archive in self._files():
            with suppress(OSError, ValueError):
                width, label, checksum = archive.stem.split("-")[-3:]
                if int(width) not in (0, len(self._place)):
                    continue
                with _mapped(archive, mmap.ACCESS_COPY) as content:
                    if hashlib.sha256(content).hexdigest() == checksum:
                        _replace(content, self._placeholder, self._place)
                        if self._tar(["-xf", "-"], content):
                            os.utime(archive)
                            return label
                archive.unlink()
        return None

    def pack(self, before: Stamps, after: Stamps, label: str = "", unfit: Iterable[bytes] = ()) -> None:
        """Keeps what changed, unless a file is gone, or one of the patterns `unfit` is found in it."""
        changed = sorted(path for path, stamp in after.items() if before.get(path) != stamp)
        if not changed or before.keys() - after.keys() or sum(after[path][0] for path in changed) > MAX_BYTES:
            return
        # A link's target stands in a header, whose checksum would no longer hold.
        if any((self.root / path).is_symlink() and (self.root / path).readlink().is_absolute() for path in changed):
            return
        draft = self.folder / f"{self.kind}.{os.getpid()}.draft"
        names = b"".join(b"./" + os.fsencode(path) + b"\0" for path in changed)
        with suppress(OSError):
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                if not self._tar(["-cf", str(draft), "--no-recursion", "--null", "-T", "-"], names):
                    return
                with _mapped(draft, mmap.ACCESS_WRITE) as content:
                    width = len(self._place) if _replace(content, self._place, self._placeholder) else 0
                    # The path in another spelling, such as a URL's, would lead to a folder that is gone.
                    if any(re.search(one, content) for one in (*unfit, re.escape(bytes(self.root.parent)))):
                        return
                    checksum = hashlib.sha256(content).hexdigest()
                draft.rename(self.folder / f"{self._prefix}{width}-{label}-{checksum}.tar")
                drop_least_used(self.folder.glob(f"{self.kind}*"), self.most)
            finally:
                draft.unlink(missing_ok=True)

    def discard(self) -> None:
        with suppress(OSError):
            for archive in self._files():
                archive.unlink()

    @property
    def _place(self) -> bytes:
        """The checkout's path, which tools write into their output. That then fits only paths of the same length."""
        return bytes(self.root)

    @property
    def _placeholder(self) -> bytes:
        """What stands for that path in an archive. It has the same length, so that no offset in any file moves."""
        return hashlib.shake_128(b"behaviordiff").hexdigest(len(self._place)).encode()[: len(self._place)]

    @property
    def _prefix(self) -> str:
        return f"{self.kind}-{hashlib.sha256(self.key.encode()).hexdigest()[:24]}-"

    def _files(self) -> list[Path]:
        return list(self.folder.glob(f"{self._prefix}*.tar"))

    def _tar(self, words: list[str], given: bytes | mmap.mmap) -> bool:
        return not subprocess.run(["tar", *words], cwd=self.root, input=given, capture_output=True).returncode


@contextmanager
def _mapped(file: Path, access: int) -> Iterator[mmap.mmap]:
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0, access=access) as content:
        yield content


def _replace(content: mmap.mmap, old: bytes, new: bytes) -> bool:
    place, found = -1, False
    while (place := content.find(old, place + 1)) >= 0:
        content[place : place + len(old)] = new
        found = True
    return found
