"""Asks the two servers again for what a page loaded. Without the browser, that is quick and its times are steady."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import httpx

from behaviordiff.capture.api.requests import origin_of
from behaviordiff.capture.collectors.answers import Answered, Content
from behaviordiff.model.record import SIDES, Side
from behaviordiff.workspace.workspace import Workspace

ANSWER_SECONDS = 10
TIMING_TRIES = 5
FILES_IN_A_ROW = 5
_OF_THE_CONNECTION = ("host", "connection", "proxy-connection")


@dataclass(frozen=True)
class Question:
    """A GET request."""

    path: str
    headers: Mapping[str, str]


@dataclass(frozen=True)
class Reply:
    content: Content
    body: bytes
    wait_ms: float


async def ask(workspace: Workspace, side: Side, question: Question) -> Reply | None:
    """None also for a request that may write, which is not ours to repeat."""
    if workspace.router.policy.objection(workspace.sides[side].server.origin + question.path):
        return None
    client, theirs, own = (
        workspace.clients[side],
        workspace.sides["pr"].server.origin,
        workspace.sides[side].server.origin,
    )
    sent = (pair for pair in question.headers.items() if pair[0] not in _OF_THE_CONNECTION and pair[0][0] != ":")
    headers = {name: value.replace(theirs, own) for name, value in sent}
    with suppress(httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError):
        # The client must not send a cookie that the browser did not.
        client.cookies.clear()
        began = time.monotonic()
        async with asyncio.timeout(ANSWER_SECONDS):
            got = await client.get(question.path, headers=headers)
        wait_ms = (time.monotonic() - began) * 1000
        return Reply(Content.of(got.status_code, got.headers.multi_items(), got.content), got.content, wait_ms)
    return None


def own_path(workspace: Workspace, side: Side, url: str) -> str | None:
    server, origin = workspace.sides[side].server, origin_of(url)
    return url.removeprefix(origin).partition("#")[0] if origin in (server.origin, *server.aliases) else None


def slack_ms(workspace: Workspace, answer: Answered, answers: Sequence[Answered]) -> float:
    """By how much one of a page's answers may be slower. Delays add up where one request waits for another."""
    thresholds, in_a_row = workspace.config.thresholds, sum(one.is_made_anew for one in answers) * answer.is_made_anew
    return min(thresholds.fcp, thresholds.lcp) / max(FILES_IN_A_ROW, in_a_row)


async def are_as_quick(workspace: Workspace, asked: Mapping[Side, tuple[Question, Content]], slack: float) -> bool:
    """A busy machine only adds time, so the quickest of a few answers is the server's own.

    Each must be like the one that the browser got, or the server may have had less to do.
    """
    waits: dict[Side, list[float]] = {side: [] for side in SIDES}
    for _ in range(TIMING_TRIES):
        for side, (question, expected) in asked.items():
            reply = await ask(workspace, side, question)
            if not reply or (reply.content.status, reply.content.size) != (expected.status, expected.size):
                return False
            waits[side].append(reply.wait_ms)
        if abs(min(waits["pr"]) - min(waits["base"])) < slack:
            return True
    return False
