"""Reaches a side that is given as a URL, and learns who hosts it and whether it lets a visitor in."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import httpx

from behaviordiff.model import previews
from behaviordiff.model.failure import RunError
from behaviordiff.model.run import Access, Server
from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.serving.health import Health, connect

REFUSAL_SECONDS = 5
"""A URL names a server that is already running, so one that cannot be reached is not waited for long."""
ANSWER_SECONDS = 30
_REFUSALS = (401, 403)
_WAYS_IN = {
    "Vercel": "Make a secret under Protection Bypass for Automation in Vercel, pass it to the step, and set "
    "extraHTTPHeaders: { x-vercel-protection-bypass: $VERCEL_AUTOMATION_BYPASS_SECRET } in the config.",
    "Netlify": "Set httpCredentials in the config if the site uses basic authentication. Netlify's password form and "
    "team login let no program in, so turn them off for deploy previews, or let the run build both sides.",
    "": "Set httpCredentials or extraHTTPHeaders in the config, or check their values.",
}


async def reach(checkout: Checkout, url: str, access: Access) -> Server:
    """Waits until the server at a URL passes the health check."""
    parts, check = urlsplit(url), checkout.config.health_check
    prefix = parts.path or checkout.config.base_path or ""
    server = Server(checkout.side, f"{parts.scheme}://{parts.netloc}", None, prefix, access)
    health, began = Health(check), time.monotonic()
    advice = "A side that is given as a URL must already be running."
    try:
        async with asyncio.timeout(check.timeout):
            while not await health.passes(server):
                if "CERTIFICATE_VERIFY_FAILED" in health.last_answer:
                    advice = "If you trust its certificate, set ignoreHTTPSErrors: true in the config."
                    raise TimeoutError
                if health.refused and time.monotonic() - began > REFUSAL_SECONDS:
                    raise TimeoutError
                await asyncio.sleep(0.25)
    except TimeoutError:
        asked = server.origin + server.prefix + check.path
        message = f"The {checkout.side} server is not ready: {asked} {health.last_answer}."
        raise RunError(message, side=checkout.side, step="start", advice=advice) from None
    return server


async def with_hosts(servers: list[Server], path: str) -> list[Server]:
    """Adds who hosts each deployment. Raises RunError for one that keeps visitors out.

    If both sides refuse and the host is unknown, the refusal may be the app's own, and so is compared.
    """
    if all(server.address for server in servers):
        return servers
    answers = await asyncio.gather(*(_ask(server, path) for server in servers))
    # Protection covers every address. An app's own refusal is for the comparison to report.
    refusals = [
        answer.status_code in _REFUSALS and (await _ask(server, "/behaviordiff-probe")).status_code in _REFUSALS
        for server, answer in zip(servers, answers, strict=True)
    ]
    known = []
    for server, answer, refuses in zip(servers, answers, refusals, strict=True):
        host = "" if server.address else _host_of(answer)
        location = answer.headers.get("location", "")
        wall = next((name for page, name in previews.SIGN_IN_PAGES.items() if re.match(page, location)), "")
        if not server.address and (wall or (refuses and (host or not all(refusals)))):
            how = f"leads to {wall}'s sign-in page" if wall else f"answers {answer.status_code}"
            message = f"The {server.side} deployment is protected: {server.origin}{server.prefix}{path} {how}."
            raise RunError(message, side=server.side, step="start", advice=_WAYS_IN[wall or host])
        headers = previews.NO_TOOLBAR.get(host, {}) | server.access.headers
        known.append(replace(server, host=host, access=replace(server.access, headers=headers)))
    return known


async def _ask(server: Server, path: str) -> httpx.Response:
    """Requests a page. No answer counts as a 504, and is left for the comparison to report."""
    with suppress(httpx.HTTPError, httpx.InvalidURL):
        async with connect(server, ANSWER_SECONDS) as client, client.stream("GET", server.prefix + path) as response:
            return response
    return httpx.Response(504)


def _host_of(answer: httpx.Response) -> str:
    named = answer.headers.get("server", "").lower()
    return next(
        (name for header, name in previews.HOSTS.items() if header in answer.headers or name.lower() in named), ""
    )
