"""Writes the zips that become artifacts, and reads those that come back, which anyone may have made."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_COMPRESSED = (".png", ".mp4")


def pack(target: Path, folder: Path, names: list[str]) -> Path:
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
        for name in names:
            method = zipfile.ZIP_STORED if name.endswith(_COMPRESSED) else zipfile.ZIP_DEFLATED
            archive.write(folder / name, name, method)
    return target


def read_member(file: Path, name: str, most_bytes: int) -> bytes | None:
    with _opened(file) as archive:
        if name not in archive.namelist():
            return None
        with archive.open(name) as member:
            content = member.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise ValueError(f"{name} is larger than {most_bytes:,} bytes")
    return content


def unpack(file: Path, folder: Path, most_bytes: int) -> None:
    """zipfile makes no links, keeps every name inside the folder, and stops at a member's declared size."""
    with _opened(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > most_bytes:
            raise ValueError(f"it unpacks to more than {most_bytes:,} bytes")
        archive.extractall(folder)


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            # zipfile inflates the other methods with no limit on memory.
            if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
                raise ValueError("it is compressed in an unexpected way")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise ValueError(f"it is no sound zip ({error})") from error
