"""Reads and writes HAR files."""

import json
import re
import zipfile
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import webencodings
from pydantic import BaseModel, Field, ValidationError

from behaviordiff.capture.driver.interception import Answer
from behaviordiff.model.failure import RunError

MAX_BYTES = 300_000_000
CREATOR = "BehaviorDiff"
LONGEST_BYTE_ORDER_MARK = 3
_CHARSET = re.compile(r"""(charset=)["']?([\w.:-]+)["']?""", re.I)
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


class _Parameter(BaseModel):
    name: str
    value: str = ""


class _Content(BaseModel):
    size: float = 0
    mime_type: str = Field("", alias="mimeType")
    text: str | None = None
    encoding: str | None = None
    params: list[_Parameter] = []
    """A form's fields, which may stand in place of its text."""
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


class _Creator(BaseModel):
    name: str = ""


class _Log(BaseModel):
    creator: _Creator = _Creator()
    entries: list[_Entry]
    seed: str = Field("", alias="_seed")


class _Har(BaseModel):
    log: _Log


def read_har(file: Path, name: str) -> tuple[list[Entry], str]:
    """Returns the entries and the tests' seed, from a HAR file or Playwright's archive. Errors call it `name`."""
    try:
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB")
        if not zipfile.is_zipfile(file):
            return _entries(file.read_bytes(), lambda attached: _read_attached_file(file, attached))
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES // 1_000_000} MB")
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
        "creator": {"name": CREATOR, "version": version("behaviordiff")},
        "_seed": seed,
        "pages": [{"id": label, "title": label, "startedDateTime": started, "pageTimings": {}} for label in labels],
        "entries": [_to_har_entry(entry) | {"startedDateTime": started} for entry in entries],
    }
    file.write_text(json.dumps({"log": log}, indent=1) + "\n", encoding="utf-8")


def _entries(data: bytes, attached: Callable[[str], bytes]) -> tuple[list[Entry], str]:
    entries, log = [], _Har.model_validate(json.loads(data)).log
    for entry in log.entries:
        request = entry.request
        if not 200 <= entry.response.status < 600 or not request.url.startswith("http"):
            continue
        if answer := _read_answer(entry, attached, is_ours=log.creator.name == CREATOR):
            sent = _read_request_body(request.content, attached) if request.content else None
            label = entry.pageref or ""
            entries.append(Entry(request.method, request.url, _header_pairs(request.headers), sent, answer, label))
    return entries, log.seed


def _read_answer(entry: _Entry, attached: Callable[[str], bytes], is_ours: bool) -> Answer | None:
    """Returns an entry's answer, or None if the file lacks part of its body."""
    content, status = entry.response.content, entry.response.status
    body = _read_body(content, attached)
    # The browser had let go of the body by the time of the export.
    is_lost = status == 304 or (content.size > 0 and status < 300) or (content.size < 0 and status < 204)
    has_a_body = entry.request.method != "HEAD"
    if body is None and is_lost and has_a_body:
        return None
    answer = Answer(200 if status == 304 else status, _header_pairs(entry.response.headers), body or b"")
    if content.mime_type and not answer.header("content-type"):
        answer = replace(answer, headers=(*answer.headers, ("Content-Type", content.mime_type)))
    # Our own files hold the server's bytes, and their users may have edited them.
    if is_ours or body is None or not has_a_body:
        return answer
    if content.text is not None and content.encoding != "base64" and not content.file:
        answer = _encode_in_charset(answer, content.size)
    return None if status < 300 and _is_cut(answer, content.size) else answer


def _read_body(content: _Content, attached: Callable[[str], bytes]) -> bytes | None:
    if content.file:
        return attached(content.file)
    if content.text is None:
        return None
    if content.encoding != "base64":
        return content.text.encode(errors="replace")
    # Base64 that was cut off may end anywhere.
    with suppress(ValueError):
        return b64decode(content.text + "==")
    return None


def _read_request_body(content: _Content, attached: Callable[[str], bytes]) -> str | None:
    text = (_read_body(content, attached) or b"").decode(errors="replace")
    return text or urlencode([(one.name, one.value) for one in content.params]) or None


def _encode_in_charset(answer: Answer, size: float) -> Answer:
    """Encodes the body in the charset that its header names, since a HAR file holds text decoded."""
    named = _CHARSET.search(answer.header("content-type"))
    charset = webencodings.lookup(named[2]) if named else None
    # An exporter that reads every body as UTF-8 leaves its size as it was.
    if not charset or charset.name == "utf-8" or (len(answer.body) == size and "\ufffd".encode() not in answer.body):
        return answer
    with suppress(UnicodeError):
        return replace(answer, body=charset.codec_info.encode(answer.body.decode())[0])
    headers = (
        (name, _CHARSET.sub(r"\1utf-8", value) if name.lower() == "content-type" else value)
        for name, value in answer.headers
    )
    return replace(answer, headers=tuple(headers))


def _is_cut(answer: Answer, size: float) -> bool:
    """Tells whether the exporter kept only the start of the body. Short but valid JSON was edited on purpose."""
    if len(answer.body) + LONGEST_BYTE_ORDER_MARK >= size:
        return False
    with suppress(ValueError, RecursionError):
        return not isinstance(json.loads(answer.body), dict | list)
    return True


def _header_pairs(headers: list[_Header]) -> tuple[tuple[str, str], ...]:
    """Returns the headers without HTTP/2's pseudo-headers, and splits those that Chrome joined with line breaks."""
    named = (one for one in headers if _HEADER_NAME.fullmatch(one.name))
    return tuple((one.name, line) for one in named for line in one.value.splitlines())


def _read_attached_file(file: Path, attached: str) -> bytes:
    if not (path := (file.parent / attached).resolve()).is_relative_to(file.parent.resolve()):
        raise ValueError(f"the attached file {attached} lies outside its folder")
    return path.read_bytes()


def _to_har_entry(entry: Entry) -> dict[str, object]:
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
