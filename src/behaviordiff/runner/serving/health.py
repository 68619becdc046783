"""Asks a server whether it is ready."""

import asyncio
import time

import httpx

from behaviordiff.config.settings import HealthCheck
from behaviordiff.model.run import Server

WARM_UP_SECONDS = 2
"""How long a failing home page may be a server that is still starting."""

_NOT_READY = (502, 503, 504)


class Health:
    """Polls one server's health path, and remembers the last answer for the error."""

    def __init__(self, check: HealthCheck) -> None:
        self.last_answer = "gave no answer"
        self.refused = False
        self._path = check.path
        self._first_answer: float | None = None

    async def passes(self, server: Server) -> bool:
        try:
            async with connect(server) as client, client.stream("GET", server.prefix + self._path) as response:
                status = response.status_code
        except httpx.HTTPError as error:
            self.refused = isinstance(error, httpx.ConnectError)
            self.last_answer = f"gave no answer ({str(error) or type(error).__name__})"
            await asyncio.sleep(0.05)
            return False
        self.refused, self.last_answer = False, f"answered {status}"
        self._first_answer = self._first_answer or time.monotonic()
        if status < 400 or self._path != "/" or status in _NOT_READY:
            return status < 400
        # A home page that is missing or broken is for the comparison to report, with the other pages.
        return status < 500 or time.monotonic() - self._first_answer > WARM_UP_SECONDS


def connect(server: Server, timeout_seconds: float | None = None) -> httpx.AsyncClient:
    """A client that the server cannot tell from the browser: it too comes with the shared origin as its Host."""
    headers = {"Accept": "text/html,*/*"}
    if server.address is None:
        return httpx.AsyncClient(base_url=server.origin, headers=headers, timeout=timeout_seconds)
    host, port = server.address
    return httpx.AsyncClient(
        base_url=httpx.URL(scheme="http", host=host, port=port),
        headers=headers | {"Host": server.origin.partition("://")[2]},
        timeout=timeout_seconds,
        # Plain HTTP on this machine needs no proxy, and loading certificates is slow.
        trust_env=False,
        verify=False,
    )
