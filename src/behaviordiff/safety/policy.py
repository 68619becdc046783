"""The one policy on GET requests that we cause: which of them may sign out or change something.

The crawl, a sitemap, following, a scenario and a link check all ask `WritePolicy.objection`, directly or through
`may_open`. An address that the user listed is always opened. A GET that writes and shows no sign of it passes.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import unquote

from behaviordiff.model.run import Server
from behaviordiff.safety.words import SIGN_OUT, address_is_a_command, label_is_a_command, to_plain_words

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
        self._trusted = {self._normalize(url) for url in self._listed}
        self._refused: dict[str, str] = {}
        self._suspected: dict[str, str] = {}
        self._plainly_linked: set[str] = set()

    def is_listed(self, url: str) -> bool:
        """Whether the user named this page. False for one that the crawl, a sitemap or following found."""
        return url in self._listed

    def objection(self, url: str, is_automatic: bool = False) -> str | None:
        """Says why a GET of a URL, or of a path in the app, may write. None if it is taken to read.

        A doubt about a link does not hold for what `is_automatic`: a redirect, or a file that a page loads by itself.
        """
        address = self._normalize(url)
        if address in self._trusted:
            return None
        if address_is_a_command(url):
            return BY_ADDRESS
        if address in self._refused:
            return self._refused[address]
        return None if is_automatic or address in self._plainly_linked else self._suspected.get(address)

    def may_open(self, url: str, is_redirect: bool = False) -> bool:
        """Whether there is no objection to an address. If there is one, it is noted for the report."""
        if self.objection(url, is_redirect):
            self.note_skipped(url)
            return False
        self.skipped.pop(self._strip_origin(url), None)
        return True

    def keep_open(self, url: str) -> None:
        """Trusts a page that is in the run, since it must load every time, whatever a later link says of it."""
        if not address_is_a_command(url):
            self._trusted.add(self._normalize(url))

    def note_skipped(self, url: str) -> None:
        if reason := self.objection(url):
            self.skipped[self._strip_origin(url)] = reason

    def read_links(self, links: Iterable[Link]) -> None:
        """Remembers what the text and the attributes of these links say of their addresses."""
        for link in links:
            address = self._normalize(link.url)
            if reason := _find_lasting_objection(link):
                self._refused.setdefault(address, reason)
            elif reason := _find_doubt(link):
                # Rails shows a post at the address to which its "Delete" link sends a DELETE.
                self._suspected.setdefault(address, reason)
            elif link.text:
                self._plainly_linked.add(address)

    def refuse(self, url: str, reason: str) -> None:
        self._refused[self._normalize(url)] = reason

    def _strip_origin(self, url: str) -> str:
        return next((url.removeprefix(start) for start in self._starts if url.startswith(f"{start}/")), url)

    def _normalize(self, url: str) -> str:
        """Returns the one spelling by which an address is remembered. It keeps a fragment that is a route."""
        return unquote(re.sub(r"#(?!!?/).*", "", self._strip_origin(url))).rstrip("/")


def _find_lasting_objection(link: Link) -> str | None:
    """Finds a reason to refuse the link's address that holds whatever other links to it say."""
    if _find_method_attribute(link):
        return None
    for name, value in link.attributes.items():
        if name.endswith("confirm") or (name == "onclick" and "confirm(" in value):
            return f"its link asks for confirmation ({name})"
    if any(label_is_a_command(label) and SIGN_OUT.search(to_plain_words(label)) for label in _list_labels(link)):
        return "its link says that it signs out"
    return None


def _find_doubt(link: Link) -> str | None:
    """Finds a reason to refuse the link's address that holds unless a plain link leads there too."""
    if name := _find_method_attribute(link):
        return f"its link sends a writing request ({name})"
    if "nofollow" in link.attributes.get("rel", "").lower().split():
        return "its link has rel=nofollow"
    if any(map(label_is_a_command, _list_labels(link))):
        return "its link's text reads like a command, such as to delete"
    return None


def _find_method_attribute(link: Link) -> str | None:
    """Finds the attribute by which Rails, Turbo, htmx or the like send something other than a GET."""
    for name, value in link.attributes.items():
        if re.fullmatch(r"(data-)?hx-(post|put|patch|delete)", name):
            return name
        if name.endswith("-method") and value.strip().lower() in ("post", "put", "patch", "delete"):
            return name
    return None


def _list_labels(link: Link) -> list[str]:
    return [link.text, link.attributes.get("aria-label", ""), link.attributes.get("title", "")]


def cleared_by(headers: Iterable[tuple[str, str]]) -> set[str]:
    """Names the session cookies that an answer takes away, with `*` for all. Some servers do so in every answer."""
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
