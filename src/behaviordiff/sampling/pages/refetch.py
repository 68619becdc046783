"""Asks the two servers again for what a page loaded. Without the browser, that is quick and its times are steady."""

import asyncio
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

import httpx

from behaviordiff.capture.api.requests import origin_of
from behaviordiff.capture.collectors.answers import Answered, Content
from behaviordiff.config.settings import Thresholds
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.run import Server
from behaviordiff.workspace.workspace import Workspace

ANSWER_SECONDS = 10
TIMING_TRIES = 5
FILES_IN_A_ROW = 5
_CONNECTION_HEADERS = ("host", "connection", "proxy-connection")


@dataclass(frozen=True)
class GetRequest:
    path: str
    headers: Mapping[str, str]


@dataclass(frozen=True)
class Reply:
    content: Content
    body: bytes
    wait_ms: float


async def refetch(workspace: Workspace, side: Side, request: GetRequest) -> Reply | None:
    """Returns one side's answer, or None if the request fails or may write."""
    client, origin = workspace.clients[side], workspace.sides[side].server.origin
    if workspace.router.policy.objection(origin + request.path):
        return None
    sent = (pair for pair in request.headers.items() if pair[0] not in _CONNECTION_HEADERS and pair[0][0] != ":")
    headers = {name: value.replace(workspace.sides["pr"].server.origin, origin) for name, value in sent}
    with suppress(httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError):
        # The client must not send a cookie that the browser did not.
        client.cookies.clear()
        began = time.monotonic()
        async with asyncio.timeout(ANSWER_SECONDS):
            got = await client.get(request.path, headers=headers)
        wait_ms = (time.monotonic() - began) * 1000
        return Reply(Content.of(got.status_code, got.headers.multi_items(), got.content), got.content, wait_ms)
    return None


def path_on(server: Server, url: str) -> str | None:
    """Returns the URL's path and query, or None if it is another server's."""
    origin = origin_of(url)
    return url.removeprefix(origin).partition("#")[0] if origin in (server.origin, *server.aliases) else None


def allowed_delay_ms(thresholds: Thresholds, answer: Answered, answers: Collection[Answered]) -> float:
    """Returns by how much one of a page's answers may be slower. Delays add up where requests wait for each other."""
    in_a_row = sum(one.is_made_anew for one in answers) if answer.is_made_anew else 0
    return min(thresholds.fcp, thresholds.lcp) / max(FILES_IN_A_ROW, in_a_row)


async def are_as_quick(workspace: Workspace, asked: Mapping[Side, tuple[GetRequest, Content]], delay_ms: float) -> bool:
    """Whether the servers answer within `delay_ms` of each other. Load only adds time, so the best of a few counts.

    Each answer must be like the one that the browser got, or the server may have had less to do.
    """
    waits: dict[Side, list[float]] = {side: [] for side in SIDES}
    for _ in range(TIMING_TRIES):
        for side, (request, expected) in asked.items():
            reply = await refetch(workspace, side, request)
            if not reply or (reply.content.status, reply.content.size) != (expected.status, expected.size):
                return False
            waits[side].append(reply.wait_ms)
        if abs(min(waits["pr"]) - min(waits["base"])) < delay_ms:
            return True
    return False
