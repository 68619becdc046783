"""Chooses the files to upload: those that the project suggests, and made-up ones of the types that a field takes."""

import mimetypes
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from io import BytesIO

from PIL import Image

from behaviordiff.model.steps.scenario import File

MAX_SUGGESTED, MAX_MADE_UP = 3, 3
_TEXTS = {
    "txt": "Apple\nBlue moon\n\nZoë counts 3 pears.\n",
    "csv": 'name,amount,date\nApple,3,2030-06-15\n"Blue, moon",12.5,2000-02-29\nZoë,0,2030-01-01\n',
    "json": '[{"id": 1, "name": "Apple", "amount": 3}, {"id": 2, "name": "Blue moon", "amount": 12.5}]\n',
    "tsv": "name\tamount\nApple\t3\nBlue moon\t12.5\n",
    "md": "# Apple\n\n- Blue *moon*\n- [Zoë](/)\n",
    "html": "<!doctype html><title>Apple</title><h1>Apple</h1><p>Blue <b>moon</b></p>\n",
    "xml": '<?xml version="1.0"?>\n<items><item id="1">Apple</item><item id="2">Blue moon</item></items>\n',
    "yaml": "name: Apple\nitems:\n  - Blue moon\n  - 3\n",
    "yml": "name: Apple\nitems:\n  - Blue moon\n  - 3\n",
    "sql": "CREATE TABLE fruit (id INTEGER PRIMARY KEY, name VARCHAR(20) NOT NULL);\n",
    "svg": '<svg xmlns="http://www.w3.org/2000/svg" width="60" height="40"><circle cx="20" cy="20" r="15"/></svg>\n',
}
_PICTURE_FORMATS = {"png": "PNG", "jpg": "JPEG", "jpeg": "JPEG", "webp": "WEBP", "gif": "GIF", "pdf": "PDF"}
_MIME_TYPES = mimetypes.MimeTypes()
"""Python's own table, without the machine's, so that every machine uploads the same."""


def choose_files(accept: str, suggested: Sequence[File]) -> list[File]:
    """Returns the files for a field with this `accept` attribute. The last one is empty."""
    types = [one.strip().lower() for one in accept.split(",") if one.strip()]
    files = [file for file in suggested if _is_accepted(file.name, types)][:MAX_SUGGESTED]
    suffixes = ("png", "csv", "json") if not types else (*_PICTURE_FORMATS, *_TEXTS)
    files += [_make_file(suffix) for suffix in suffixes if _is_accepted(f"sample.{suffix}", types)][:MAX_MADE_UP]
    if not files:
        suffix = next((one for one in types if one[1:].isalnum() and one.startswith(".")), ".txt")
        files = [File(name=f"sample{suffix}", content=_TEXTS["txt"])]
    return [*files, File(name=f"empty.{files[0].name.rpartition('.')[2]}")]


def mime_type_of(name: str) -> str:
    return _MIME_TYPES.guess_type(name)[0] or "application/octet-stream"


def _is_accepted(name: str, types: list[str]) -> bool:
    mime_type = mime_type_of(name)
    names = (mime_type, mime_type.partition("/")[0] + "/*", "*/*", "." + name.lower().rpartition(".")[2])
    return not types or any(one in names for one in types)


@cache
def _make_file(suffix: str) -> File:
    if suffix in _TEXTS:
        return File(name=f"sample.{suffix}", content=_TEXTS[suffix])
    # Wider than high and darker on one side, so that a wrong crop, turn or scale shows.
    picture = Image.linear_gradient("L").rotate(90).resize((60, 40)).convert("RGB")
    picture.save(buffer := BytesIO(), _PICTURE_FORMATS[suffix], creationDate=None, modDate=None)
    return File(name=f"sample.{suffix}", content=b64encode(buffer.getvalue()).decode(), is_base64=True)
