"""Puts the content of files in Git LFS in place of their pointers."""

import re
import shutil
from pathlib import Path

from behaviordiff.runner.checkout.git import ask, entries, git

_MAX_POINTER_BYTES = 1024
_POINTER = re.compile(rb"version https://\S+/spec/v1\r?\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*")


def fill_pointers(repository: Path, copy: Path) -> None:
    """Copies LFS files from the repository's own store, with no need for git-lfs. The others stay pointers."""
    paths = entries(git(copy, "ls-files", "-z", "--", ":(attr:filter=lfs)"))
    if not paths:
        return
    common = repository / git(repository, "rev-parse", "--git-common-dir")
    store = common / (ask(repository, "config", "lfs.storage") or "lfs") / "objects"
    for path in paths:
        if pointer := _read_pointer(copy / path):
            name, size = pointer[1].decode(), int(pointer[2])
            content = store / name[:2] / name[2:4] / name
            if content.is_file() and content.stat().st_size == size:
                shutil.copyfile(content, copy / path)


def is_pointer(file: Path) -> bool:
    return _read_pointer(file) is not None


def _read_pointer(file: Path) -> re.Match[bytes] | None:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _MAX_POINTER_BYTES:
        return None
    return _POINTER.fullmatch(file.read_bytes())
