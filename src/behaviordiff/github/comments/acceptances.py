"""Reads the command that accepts findings, and keeps what it accepted in a reply of ours."""

import re
from dataclasses import dataclass

from behaviordiff.github.comments.thread import read_thread
from behaviordiff.github.rest import Api
from behaviordiff.github.transport import retry
from behaviordiff.model.findings.review import Acceptance

COMMAND = "/behaviordiff accept"
MAX_MARKS_PER_REPLY = 2000
_ID = re.compile(r"\b[0-9a-f]{12}\b")
_MARKER = re.compile(
    r"<!-- behaviordiff-accepted:1 key=(?P<key>\S*) command=(?P<command>\d+) by=(?P<by>\S+) commit=(?P<commit>\w+) "
    r"run=(?P<run>\d+)\.(?P<attempt>\d+) marks=(?P<marks>[\w:.,]*) -->"
)


@dataclass(frozen=True)
class Command:
    """What a comment that begins with /behaviordiff asks for."""

    ids: list[str]
    understood: bool


@dataclass(frozen=True)
class StoredAcceptance:
    """An acceptance, the comment that asked for it, and the attempt of the run whose report it was about."""

    acceptance: Acceptance
    command: int
    run_id: int
    attempt: int


def read_command(body: str) -> Command | None:
    """Parse a comment that begins with /behaviordiff, and return None for any other.

    A line with an id may hold nothing else: a mistyped id must not mean all, and a remark may name one as an exception.
    """
    first, *rest = body.strip().lower().splitlines() or [""]
    lines = [first, *(line.lstrip("-* ") for line in rest if _ID.search(line))]
    words = [word for line in lines for word in re.findall(r"[^\s,;`]+", line.rstrip().removesuffix("."))]
    if words[:1] != COMMAND.split()[:1]:
        return None
    understood = words[:2] == COMMAND.split() and all(map(_ID.fullmatch, words[2:]))
    return Command(list(dict.fromkeys(words[2:])), understood)


def list_acceptances(api: Api, number: int, key: str) -> list[StoredAcceptance]:
    """List an app's acceptances, oldest first. One counts while our reply and the command are there, unedited."""
    thread = read_thread(api, number, lambda comment: _MARKER.match(comment.body) or read_command(comment.body))
    unedited = [comment for comment, text in thread if text.editor is None]
    commands = {one.id: one.user.login for one in unedited if read_command(one.body)}
    found = []
    for comment in unedited:
        marker = _MARKER.match(comment.body) if comment.user.login == api.login else None
        if marker and marker["key"] == key and commands.get(int(marker["command"])) == marker["by"]:
            marks = (mark.partition(":") for mark in marker["marks"].split(",") if mark)
            sizes = {mark: float(size or 0) for mark, _, size in marks}
            acceptance = Acceptance(by=marker["by"], commit=marker["commit"], marks=sizes)
            found.append(StoredAcceptance(acceptance, *map(int, marker.group("command", "run", "attempt"))))
    return found


def store_acceptance(api: Api, number: int, key: str, stored: StoredAcceptance, text: str) -> None:
    """Post the acceptance as replies, which a run that rewrites the report's comment meanwhile cannot overwrite."""
    given = stored.acceptance
    marks = [f"{mark}:{size:.4f}" if size else mark for mark, size in given.marks.items()]
    for start in range(0, len(marks) or 1, MAX_MARKS_PER_REPLY):
        marker = (
            f"<!-- behaviordiff-accepted:1 key={key} command={stored.command} by={given.by} commit={given.commit} "
            f"run={stored.run_id}.{stored.attempt} marks={','.join(marks[start : start + MAX_MARKS_PER_REPLY])} -->"
        )
        post_reply(api, number, f"{marker}\n{text}")


def post_reply(api: Api, number: int, body: str) -> None:
    """Add a comment. A try that fails may still have taken effect, but a duplicate does no harm."""
    retry(lambda: api.repo.get_issue(number).create_comment(body))
