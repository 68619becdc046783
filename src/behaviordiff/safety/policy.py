"""The one policy on GET requests that we cause: which of them may sign out or change something."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import unquote

from behaviordiff.model.run import Server
from behaviordiff.safety.words import SIGN_OUT, address_is_a_command, label_is_a_command, plain

BY_ADDRESS = "its address reads like a command, such as to sign out or delete"
ENDS_SESSION = "its answer clears the session"
_SESSION_COOKIE = re.compile(r"sess|sid$|auth|token|jwt|login|logged|remember|identity", re.IGNORECASE)
_FORGERY_COOKIE = re.compile(r"[cx]srf", re.IGNORECASE)


@dataclass(frozen=True)
class Link:
    """An element that requests an address when it is used, as its page has it."""

    url: str
    text: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)


class WritePolicy:
    """Remembers what pages and servers have said of each address, since a sitemap or a script may name it too."""

    def __init__(self, servers: Iterable[Server] = (), listed: Iterable[str] = ()) -> None:
        """`listed` has the addresses of the pages that the user named."""
        self.skipped: dict[str, str] = {}
        """The addresses that would have been opened, each with the reason why it was not."""
        self._starts = [origin + server.prefix for server in servers for origin in (server.origin, *server.aliases)]
        self._listed = set(listed)
        self._trusted = {self._address(url) for url in self._listed}
        self._refused: dict[str, str] = {}
        self._suspected: dict[str, str] = {}
        self._plainly_linked: set[str] = set()

    def is_listed(self, url: str) -> bool:
        """False for a page that the crawl, a sitemap or following found."""
        return url in self._listed

    def objection(self, url: str, is_automatic: bool = False) -> str | None:
        """Why a GET of a URL, or of a path in the app, may write.

        A doubt about a link does not hold for what `is_automatic`: a redirect, or a file that a page loads by itself.
        """
        address = self._address(url)
        if address in self._trusted:
            return None
        if address_is_a_command(url):
            return BY_ADDRESS
        if address in self._refused:
            return self._refused[address]
        return None if is_automatic or address in self._plainly_linked else self._suspected.get(address)

    def may_open(self, url: str, is_redirect: bool = False) -> bool:
        """An address that may not be opened is noted for the report."""
        if self.objection(url, is_redirect):
            self.note_skipped(url)
            return False
        self.skipped.pop(self._in_the_app(url), None)
        return True

    def keep_open(self, url: str) -> None:
        """For a page that is in the run. It must load every time, whatever a link that is read later says of it."""
        if not address_is_a_command(url):
            self._trusted.add(self._address(url))

    def note_skipped(self, url: str) -> None:
        if reason := self.objection(url):
            self.skipped[self._in_the_app(url)] = reason

    def read_links(self, links: Iterable[Link]) -> None:
        for link in links:
            address = self._address(link.url)
            if reason := _proof_against(link):
                self._refused.setdefault(address, reason)
            elif reason := _suspicion_of(link):
                # Rails shows a post at the address to which its "Delete" link sends a DELETE.
                self._suspected.setdefault(address, reason)
            elif link.text:
                self._plainly_linked.add(address)

    def refuse(self, url: str, reason: str) -> None:
        self._refused[self._address(url)] = reason

    def _in_the_app(self, url: str) -> str:
        return next((url.removeprefix(start) for start in self._starts if url.startswith(f"{start}/")), url)

    def _address(self, url: str) -> str:
        """A fragment counts where it is a route."""
        return unquote(re.sub(r"#(?!!?/).*", "", self._in_the_app(url))).rstrip("/")


def _proof_against(link: Link) -> str | None:
    """What holds for the address, whatever other links to it say."""
    if _method_of(link):
        return None
    for name, value in link.attributes.items():
        if name.endswith("confirm") or (name == "onclick" and "confirm(" in value):
            return f"its link asks for confirmation ({name})"
    if any(label_is_a_command(label) and SIGN_OUT.search(plain(label)) for label in _labels(link)):
        return "its link says that it signs out"
    return None


def _suspicion_of(link: Link) -> str | None:
    if name := _method_of(link):
        return f"its link sends a writing request ({name})"
    if "nofollow" in link.attributes.get("rel", "").lower().split():
        return "its link has rel=nofollow"
    if any(map(label_is_a_command, _labels(link))):
        return "its link's text reads like a command, such as to delete"
    return None


def _method_of(link: Link) -> str | None:
    """The attribute by which Rails, Turbo, htmx or the like send something other than a GET."""
    for name, value in link.attributes.items():
        if re.fullmatch(r"(data-)?hx-(post|put|patch|delete)", name):
            return name
        if name.endswith("-method") and value.strip().lower() in ("post", "put", "patch", "delete"):
            return name
    return None


def _labels(link: Link) -> list[str]:
    return [link.text, link.attributes.get("aria-label", ""), link.attributes.get("title", "")]


def cleared_by(headers: Iterable[tuple[str, str]]) -> set[str]:
    """The session cookies that an answer takes away, with `*` for all. Some servers do that in every answer."""
    cleared = set()
    for header, value in headers:
        if header.lower() == "clear-site-data" and re.search(r'"(cookies|storage|\*)"', value):
            cleared.add("*")
        elif header.lower() == "set-cookie":
            name = value.partition("=")[0].strip()
            if _SESSION_COOKIE.search(name) and not _FORGERY_COOKIE.search(name) and _has_expired(value):
                cleared.add(name)
    return cleared


def _has_expired(cookie: str) -> bool:
    if age := re.search(r";\s*max-age\s*=\s*(-?\d{1,18})", cookie, re.IGNORECASE):
        return int(age[1]) <= 0
    if expires := re.search(r";\s*expires\s*=([^;]*)", cookie, re.IGNORECASE):
        with suppress(ValueError, OverflowError):
            return parsedate_to_datetime(expires[1].strip()).replace(tzinfo=UTC) < datetime.now(UTC)
    return False
