"""Writes the zips that become artifacts, and reads those that come back, which anyone may have made."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_COMPRESSED = (".png", ".mp4")


def write_zip(target: Path, folder: Path, names: list[str]) -> Path:
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
        for name in names:
            method = zipfile.ZIP_STORED if name.endswith(_COMPRESSED) else zipfile.ZIP_DEFLATED
            archive.write(folder / name, name, method)
    return target


def read_zip_member(file: Path, name: str, max_bytes: int) -> bytes | None:
    with _open_zip(file) as archive:
        if name not in archive.namelist():
            return None
        with archive.open(name) as member:
            content = member.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise ValueError(f"{name} is larger than {max_bytes:,} bytes")
    return content


def extract_zip(file: Path, folder: Path, max_bytes: int) -> None:
    """Extract a zip. zipfile makes no links, keeps names inside the folder, and stops at a member's declared size."""
    with _open_zip(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_bytes:
            raise ValueError(f"it unpacks to more than {max_bytes:,} bytes")
        archive.extractall(folder)


@contextmanager
def _open_zip(file: Path) -> Iterator[zipfile.ZipFile]:
    """Open an untrusted zip, and raise ValueError for whatever is wrong with it."""
    try:
        with zipfile.ZipFile(file) as archive:
            # zipfile inflates the other methods with no limit on memory.
            if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
                raise ValueError("it is compressed in an unexpected way")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise ValueError(f"it is no sound zip ({error})") from error
