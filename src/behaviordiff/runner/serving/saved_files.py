"""Keeps a copy of the files in which a server may store its data, and puts them back."""

import os
import shutil
from pathlib import Path

MAX_BYTES = 200_000_000
_NO_DATA = {".git", "node_modules", ".next", ".nuxt", ".svelte-kit", ".venv", "venv", "__pycache__", "vendor"}

Stamps = dict[Path, tuple[int, int]]
"""The size and the time of change of each file."""


class SavedFiles:
    """The files of one side's private copy, as they were when this was made. Links are left alone."""

    def __init__(self, root: Path, backup: Path) -> None:
        self._root, self._backup = root, backup
        self._stamps = self._list_files()
        self.is_whole = sum(size for size, _ in self._stamps.values()) <= MAX_BYTES
        """False if they are too large to be copied."""
        for name in self._stamps if self.is_whole else ():
            _copy(root / name, backup / name)

    def restore(self) -> None:
        """Removes the files that are new, and puts back those that changed or went. The server must be stopped."""
        now = self._list_files()
        for name in now.keys() - self._stamps.keys():
            (self._root / name).unlink()
        for name, stamp in self._stamps.items():
            # A link that has taken the place of a file or a folder could lead anywhere.
            if now.get(name) != stamp and (self._root / name).resolve() == self._root / name:
                _copy(self._backup / name, self._root / name)

    def _list_files(self) -> Stamps:
        stamps = {}
        for parent, folders, names in os.walk(self._root):
            folders[:] = [folder for folder in folders if folder not in _NO_DATA]
            for file in (Path(parent, name) for name in names):
                if file.is_file() and not file.is_symlink():
                    facts = file.stat()
                    stamps[file.relative_to(self._root)] = facts.st_size, facts.st_mtime_ns
        return stamps


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)
