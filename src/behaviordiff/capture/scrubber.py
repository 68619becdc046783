"""Takes secrets, and whatever only tells the two servers apart, out of text from a page."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit
from xml.sax.saxutils import escape

from behaviordiff.model.run import Server

HIDDEN = "[hidden]"
SECRET_NAME = (
    r"token|secret|passw(or)?d|passphrase|credential|signature|session|sessid|csrf|xsrf|jwt|authorization|cookie"
    r"|(api|access|private|secret)[-_]?key|(^|[-_.])(auth|sig|sid|pwd|pass|otp)($|[-_.])"
)
SHORTEST_SECRET = 6
_SECRET_NAME = re.compile(SECRET_NAME, re.I)
_PARAMETER = re.compile(r"((?:^|[?&#;])([\w.%\[\]-]{1,60})=)([^&#\s\"'<>)]+)")
_JSON_FIELD = re.compile(r'("([\w.-]{1,60})"\s*:\s*")((?:[^"\\]|\\.)+)')
# As the console previews an object, and as JSON stands in a snapshot's XML.
_LOOSE_FIELD = re.compile(r"(\b([\w.-]{1,60})(?:: '?|&quot;: ?&quot;))((?=[\w.~+/=-]*[\d_-])[\w.~+/=-]{8,})")
_TOKEN = re.compile(
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?<=Bearer )(?=[\w.~+/=-]*[\d._-])[\w.~+/=-]{8,}"
    r"|(?<=://)[^/\s:@\"<]+:[^/\s@\"<]+(?=@)|\b(?:gh[pousr]_|github_pat_|[sr]k_live_)\w{16,}"
)
_XML_VALUE = re.compile(r'(<a k="[^"]*" v="|<t(?: [^>]*)?>)((?<=")[^"]+|(?<=>)[^<]+)')


class Scrubber:
    def __init__(self, server: Server, even_origin: bool, secrets: Iterable[str] = ()) -> None:
        self.server = server
        self.even_origin = even_origin
        self.secrets: set[str] = set()
        for secret in secrets:
            self.learn(secret)

    def learn(self, secret: str) -> None:
        """Hide this value from now on, however it is encoded."""
        if len(secret) >= SHORTEST_SECRET and secret != HIDDEN:
            self.secrets |= {secret, unquote(secret), quote(secret, safe=""), quote_plus(secret)}
            self.secrets |= {escape(secret, {'"': "&quot;"}), json.dumps(secret)[1:-1]}

    def learn_named(self, name: str, value: str) -> None:
        """Learn the value of a header, cookie, parameter or stored item, if it is a secret."""
        # A plain word, such as "default", would be struck from the page's own text.
        if is_secret(name, value) and not re.fullmatch(r"[A-Za-z][a-z]{0,11}", value):
            self.learn(value.removeprefix("Bearer ").removeprefix("Basic "))

    def learn_url(self, url: str) -> None:
        for name, value in parse_qsl(url.partition("?")[2].replace("#", "&")):
            self.learn_named(name, value)

    def text(self, text: str) -> str:
        return self._even(_JSON_FIELD.sub(_hide_value, self._hide(text)))

    def xml(self, xml: str) -> str:
        """Scrub a snapshot's text and attribute values, and leave its structure alone."""
        values = {value for _, value in _XML_VALUE.findall(xml)}
        if self._even(xml) == xml and not any(secret in xml for secret in self.secrets):
            values = {value for value in values if _hide_by_shape(value) != value}
        scrubbed = {value: self._even(self._hide(value)) for value in values}
        return _XML_VALUE.sub(lambda match: match[1] + scrubbed.get(match[2], match[2]), xml) if values else xml

    def url(self, url: str) -> str:
        """A URL for the report: a path, where it is on the app's own origin."""
        for start in (self.server.origin + self.server.prefix, self.server.origin, *self._aliases()):
            if url.startswith(start + "/") or url == start:
                url = url.removeprefix(start) or "/"
                break
        return self._even(self._hide(url))[:2000]

    def _hide(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return _hide_by_shape(text)

    def _even(self, text: str) -> str:
        if self.even_origin:
            origin = self.server.origin
            for spelling in (origin + self.server.prefix, origin, quote(origin, safe=""), *self._aliases()):
                text = text.replace(spelling, "{origin}")
            return text.replace(urlsplit(origin).netloc, "{origin}")
        if self.server.address and self.server.address[1] != urlsplit(self.server.origin).port:
            text = re.sub(rf"(localhost:|127\.0\.0\.1:|[Pp]ort:? ){self.server.address[1]}\b", r"\1{port}", text)
        return text

    def _aliases(self) -> list[str]:
        address = self.server.address
        return [f"http://{host}:{address[1]}" for host in ("localhost", "127.0.0.1")] if address else []


def is_secret(name: str, value: str) -> bool:
    if name.lower() in ("session", "cookie", "signature") and re.fullmatch(r"[a-z]{1,12}", value):
        return False
    # These names are as often a sort key or an error code, so the value has to look the part.
    return bool(_SECRET_NAME.search(name)) or (name.lower() in ("key", "code", "ticket") and len(value) >= 16)


@lru_cache(maxsize=20_000)
def _hide_by_shape(text: str) -> str:
    """Cached, since each step of a scenario brings nearly the same values again."""
    return _TOKEN.sub(HIDDEN, _LOOSE_FIELD.sub(_hide_value, _PARAMETER.sub(_hide_value, text)))


def _hide_value(match: re.Match[str]) -> str:
    return match[1] + HIDDEN if is_secret(match[2], match[3]) else match[0]
