"""DevTools sessions for measuring coverage: one with a page, and one with each of its workers."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from typing import Any

from playwright.async_api import CDPSession, Error

Json = dict[str, Any]
_WORKERS = ("worker", "service_worker")


class InnerSession:
    """A session whose messages travel as text inside those of Playwright's session with the page.

    Playwright has no sessions with workers. And it walks through every value of a message twice, which for the
    coverage of a large script takes longer than the page's load.
    """

    def __init__(self, page: CDPSession, session_id: str) -> None:
        self._page, self._id = page, session_id
        self._numbers = count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._listeners: dict[str, list[Callable[[Json], Any]]] = defaultdict(list)
        self._tasks: set[asyncio.Future[Any]] = set()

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
        for number in list(self._replies):
            self.receive({"id": number, "error": {"message": "The session has ended."}})


class InnerSessions:
    """Opens the inner sessions of one page, and hands each its messages."""

    def __init__(self, page: CDPSession) -> None:
        self._page = page
        self._sessions: dict[str, InnerSession] = {}
        page.on("Target.receivedMessageFromTarget", self._receive)
        page.on("Target.detachedFromTarget", self._detach)

    async def attach_to_page(self) -> InnerSession:
        target = (await self._page.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
        return self._open((await self._page.send("Target.attachToTarget", {"targetId": target}))["sessionId"])

    async def watch_workers(self, prepare: Callable[[InnerSession], Awaitable[None]]) -> None:
        """Holds each new worker and service worker of the page until `prepare` has ended."""

        async def attach(event: Json) -> None:
            if event["targetInfo"]["type"] in _WORKERS:
                session = self._open(event["sessionId"])
                with suppress(Error, TimeoutError):
                    await prepare(session)
                with suppress(Error):
                    await session.send("Runtime.runIfWaitingForDebugger")

        self._page.on("Target.attachedToTarget", attach)
        options = {"autoAttach": True, "waitForDebuggerOnStart": True, "filter": [{"type": one} for one in _WORKERS]}
        await self._page.send("Target.setAutoAttach", options)

    def _open(self, session_id: str) -> InnerSession:
        self._sessions[session_id] = InnerSession(self._page, session_id)
        return self._sessions[session_id]

    def _receive(self, event: Json) -> None:
        if session := self._sessions.get(event["sessionId"]):
            session.receive(json.loads(event["message"]))

    def _detach(self, event: Json) -> None:
        if session := self._sessions.pop(event["sessionId"], None):
            session.close()
