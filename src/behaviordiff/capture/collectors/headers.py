"""Reads the document's response headers."""

import re

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.model.observations import Headers

LISTS = (
    "Cache-Control", "Vary", "X-Robots-Tag", "X-Frame-Options", "X-Content-Type-Options", "Referrer-Policy",
    "Permissions-Policy", "Strict-Transport-Security", "Cross-Origin-Opener-Policy", "Cross-Origin-Embedder-Policy",
    "Cross-Origin-Resource-Policy", "Access-Control-Allow-Origin", "Content-Language", "Clear-Site-Data", "Refresh",
)  # fmt: skip
POLICIES = ("Content-Security-Policy", "Content-Security-Policy-Report-Only")
_MADE_BY_THE_BUILD = re.compile(r"'(nonce|sha\d+)-[^']*'")


async def collect_headers(page: OpenPage) -> Headers:
    """In one spelling, since order, case and spaces mean nothing in them."""
    sent, values = page.visit.headers, {}
    if any(server.host for server in page.visit.browser_side.router.servers):
        sent = _without_the_hosts(sent)
    for name in LISTS:
        if name.lower() in sent:
            values[name] = ", ".join(
                sorted({part.strip() for part in re.split("[,;\n]", sent[name.lower()].lower())} - {""})
            )
    for name in POLICIES:
        if name.lower() in sent:
            policy = _MADE_BY_THE_BUILD.sub(r"'\1'", sent[name.lower()])
            directives = (words for part in re.split("[;\n]", policy) if (words := part.split()))
            values[name] = "; ".join(
                sorted(" ".join([first.lower(), *sorted(set(rest))]) for first, *rest in directives)
            )
    return Headers(values={name: page.visit.scrubber.text(value) for name, value in values.items()})


def _without_the_hosts(sent: dict[str, str]) -> dict[str, str]:
    """Vercel and Netlify keep previews from search engines, and ask for more HTTPS on their own domains."""
    robots = [part for part in re.split("[,\n]", sent.get("x-robots-tag", "")) if part.strip().lower() != "noindex"]
    kept = {name: value for name, value in sent.items() if name not in ("x-robots-tag", "strict-transport-security")}
    return kept | ({"x-robots-tag": ",".join(robots)} if any(robots) else {})
