"""Reads and writes HAR files."""

import json
import re
import zipfile
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, Field, ValidationError

from behaviordiff.capture.driver.interception import Answer
from behaviordiff.model.failure import RunError

MOST_BYTES = 300_000_000
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)


@dataclass(frozen=True)
class Entry:
    """A request and its answer."""

    method: str
    url: str
    headers: tuple[tuple[str, str], ...]
    body: str | None
    answer: Answer
    label: str = ""
    """The page or flow that asked."""


class _Header(BaseModel):
    name: str
    value: str


class _Content(BaseModel):
    size: float = 0
    mime_type: str = Field("", alias="mimeType")
    text: str | None = None
    encoding: str | None = None
    file: str | None = Field(None, alias="_file")
    """Where Playwright keeps a body outside the HAR."""


class _Request(BaseModel):
    method: str
    url: str
    headers: list[_Header] = []
    content: _Content | None = Field(None, alias="postData")


class _Response(BaseModel):
    status: int
    headers: list[_Header] = []
    content: _Content = _Content.model_validate({})


class _Entry(BaseModel):
    request: _Request
    response: _Response
    pageref: str | None = None


class _Log(BaseModel):
    entries: list[_Entry]
    seed: str = Field("", alias="_seed")


class _Har(BaseModel):
    log: _Log


def read_har(file: Path, name: str) -> tuple[list[Entry], str]:
    """The entries and the tests' seed, from Playwright's archives too. Errors call the file `name`."""
    try:
        if file.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES // 1_000_000} MB")
        if not zipfile.is_zipfile(file):
            return _entries(file.read_bytes(), lambda attached: _beside(file, attached))
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_BYTES // 1_000_000} MB")
            return _entries(archive.read("har.har"), archive.read)
    except ValidationError as error:
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc'])) or 'its content'}: {first['msg']}"
    except OSError as error:
        reason = f"{Path(error.filename or name).name}: {error.strerror}"
    except (ValueError, KeyError, RecursionError, zipfile.BadZipFile) as error:
        reason = str(error)
    raise RunError(
        f"The recording {name} cannot be read as a HAR file: {reason}.",
        step="config",
        advice="Write it with `behaviordiff record`, and commit it. Its path is relative to the config file.",
    )


def write_har(file: Path, entries: list[Entry], seed: str) -> None:
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    labels = dict.fromkeys(entry.label for entry in entries if entry.label)
    log = {
        "version": "1.2",
        "creator": {"name": "BehaviorDiff", "version": version("behaviordiff")},
        "_seed": seed,
        "pages": [{"id": label, "title": label, "startedDateTime": started, "pageTimings": {}} for label in labels],
        "entries": [_written(entry) | {"startedDateTime": started} for entry in entries],
    }
    file.write_text(json.dumps({"log": log}, indent=1) + "\n", encoding="utf-8")


def _entries(data: bytes, attached: Callable[[str], bytes]) -> tuple[list[Entry], str]:
    def body(content: _Content | None) -> bytes | None:
        if content and content.file:
            return attached(content.file)
        if not content or content.text is None:
            return None
        return b64decode(content.text) if content.encoding == "base64" else content.text.encode(errors="replace")

    entries, log = [], _Har.model_validate(json.loads(data)).log
    for entry in log.entries:
        request, response, answered = entry.request, entry.response, body(entry.response.content)
        # The request failed, or the browser had let go of the body by the time of the export.
        size, status = response.content.size, response.status
        is_lost = answered is None and (status == 304 or (size > 0 and status < 300) or (size < 0 and status < 204))
        if not 200 <= response.status < 600 or is_lost or not request.url.startswith("http"):
            continue
        answer = Answer(200 if response.status == 304 else response.status, _pairs(response.headers), answered or b"")
        if response.content.mime_type and not answer.header("content-type"):
            answer = Answer(answer.status, (*answer.headers, ("Content-Type", response.content.mime_type)), answer.body)
        sent = (body(request.content) or b"").decode(errors="replace") or None
        entries.append(Entry(request.method, request.url, _pairs(request.headers), sent, answer, entry.pageref or ""))
    return entries, log.seed


def _pairs(headers: list[_Header]) -> tuple[tuple[str, str], ...]:
    """Without HTTP/2's pseudo-headers. Chrome joins repeated headers with line breaks."""
    named = (one for one in headers if _HEADER_NAME.fullmatch(one.name))
    return tuple((one.name, line) for one in named for line in one.value.splitlines())


def _beside(file: Path, attached: str) -> bytes:
    if not (path := (file.parent / attached).resolve()).is_relative_to(file.parent.resolve()):
        raise ValueError(f"the attached file {attached} lies outside its folder")
    return path.read_bytes()


def _written(entry: Entry) -> dict[str, object]:
    def listed(pairs: tuple[tuple[str, str], ...]) -> list[dict[str, str]]:
        return [{"name": name, "value": value} for name, value in pairs]

    answer = entry.answer
    try:
        content = {"text": answer.body.decode()}
    except UnicodeDecodeError:
        content = {"text": b64encode(answer.body).decode(), "encoding": "base64"}
    common: dict[str, object] = {"httpVersion": "HTTP/1.1", "cookies": [], "headersSize": -1, "bodySize": -1}
    query = listed(tuple(parse_qsl(urlsplit(entry.url).query)))
    request = {"method": entry.method, "url": entry.url, "headers": listed(entry.headers), "queryString": query}
    sent = {"postData": {"mimeType": dict(entry.headers).get("content-type", ""), "text": entry.body}}
    response = {
        "status": answer.status,
        "statusText": "",
        "headers": listed(answer.headers),
        "content": {"size": len(answer.body), "mimeType": answer.header("content-type"), **content},
        "redirectURL": answer.header("location"),
    }
    return {
        **({"pageref": entry.label} if entry.label else {}),
        "time": 0,
        "request": request | (sent if entry.body else {}) | common,
        "response": response | common,
        "cache": {},
        "timings": {"send": 0, "wait": 0, "receive": 0},
    }
