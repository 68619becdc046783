"""Reaches a page's workers and service workers over the DevTools protocol, before they run their first line."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from typing import Any

from playwright.async_api import CDPSession, Error

Json = dict[str, Any]


class WorkerSession:
    """A session with one worker. Playwright has none, so its messages travel inside those of the page's session."""

    def __init__(self, page: CDPSession, session_id: str) -> None:
        self._page, self._id = page, session_id
        self._numbers = count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._listeners: dict[str, list[Callable[[Json], Any]]] = defaultdict(list)
        self._tasks: set[asyncio.Future[Any]] = set()
        self.is_closed = False

    def on(self, event: str, listener: Callable[[Json], Any]) -> None:
        self._listeners[event].append(listener)

    async def send(self, method: str, params: Json | None = None) -> Json:
        number = next(self._numbers)
        message = json.dumps({"id": number, "method": method, "params": params or {}})
        self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            await self._page.send("Target.sendMessageToTarget", {"sessionId": self._id, "message": message})
            reply = await self._replies[number]
        finally:
            del self._replies[number]
        if "error" in reply:
            raise Error(reply["error"]["message"])
        return dict(reply["result"])

    def receive(self, message: Json) -> None:
        if (reply := self._replies.get(message.get("id", 0))) and not reply.done():
            reply.set_result(message)
        for listener in self._listeners[message.get("method", "")]:
            if work := listener(message["params"]):
                self._tasks.add(task := asyncio.ensure_future(work))
                task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        self.is_closed = True
        for number in list(self._replies):
            self.receive({"id": number, "error": {"message": "The worker has ended."}})


async def watch_workers(page: CDPSession, prepare: Callable[[WorkerSession], Awaitable[None]]) -> None:
    """Holds each new worker of the page until `prepare` has ended."""
    sessions: dict[str, WorkerSession] = {}

    async def attach(event: Json) -> None:
        session = sessions[event["sessionId"]] = WorkerSession(page, event["sessionId"])
        with suppress(Error, TimeoutError):
            await prepare(session)
        with suppress(Error):
            await session.send("Runtime.runIfWaitingForDebugger")

    def receive(event: Json) -> None:
        if session := sessions.get(event["sessionId"]):
            session.receive(json.loads(event["message"]))

    def detach(event: Json) -> None:
        if session := sessions.pop(event["sessionId"], None):
            session.close()

    page.on("Target.attachedToTarget", attach)
    page.on("Target.receivedMessageFromTarget", receive)
    page.on("Target.detachedFromTarget", detach)
    kinds = [{"type": "worker"}, {"type": "service_worker"}]
    await page.send("Target.setAutoAttach", {"autoAttach": True, "waitForDebuggerOnStart": True, "filter": kinds})
