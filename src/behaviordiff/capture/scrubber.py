"""Takes secrets, and whatever only tells the two servers apart, out of text from a page."""

import hmac
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit
from xml.sax.saxutils import escape

from behaviordiff.model.previews import DEPLOYMENT_ID
from behaviordiff.model.run import Server

HIDDEN = "[hidden]"
SECRET_NAME = (
    r"token|secret|passw(or)?d|passphrase|credential|signature|session|sessid|csrf|xsrf|jwt|authorization|cookie"
    r"|(api|access|private|secret)[-_]?key|(^|[-_.])(auth|sig|sid|pwd|pass|otp)($|[-_.])"
)
SHORTEST_SECRET = 6
_KEY = os.urandom(32)
"""Never stored, so a digest says whether two secrets are equal and nothing else."""
_OF_A_SESSION = re.compile(r"token|signature|sess|sid|csrf|xsrf|jwt|auth|cookie|ticket", re.I)
_ABOUT_A_SECRET = re.compile(
    r"(token|credential|signature|session|cookie)s?[-_.]?(?!s?$|id|key|token|secret|value)[a-z]", re.I
)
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
    """A secret becomes a keyed digest, so that a change still shows. Those of a side's own session get none."""

    def __init__(
        self,
        server: Server,
        even_origin: bool,
        secrets: Iterable[str] = (),
        signed_in: bool = False,
        shared: Iterable[str] = (),
    ) -> None:
        """`secrets` are the side's own, and `shared` those that both sides are given."""
        self.server, self.even_origin, self.signed_in = server, even_origin, signed_in
        self.secrets: dict[str, str] = {}
        """Each spelling of a secret, with what stands for it."""
        for secret in shared:
            self.learn(secret, digest_of(secret))
        for secret in secrets:
            self.learn(secret)

    def learn(self, secret: str, mark: str = HIDDEN) -> None:
        """Hide this value from now on, however it is encoded."""
        if len(secret) >= SHORTEST_SECRET and not is_hidden(secret):
            self.secrets = dict.fromkeys(spellings_of(secret), mark) | self.secrets

    def mark(self, name: str, value: str) -> str:
        """What stands for a secret of this name."""
        return self.secrets.get(value) or _mark(name, value, self.signed_in)

    def learn_named(self, name: str, value: str) -> None:
        """Learn the value of a header, cookie, parameter or stored item, if it is a secret."""
        if is_secret(name, value) and not is_plain_word(value):
            bare = value.removeprefix("Bearer ").removeprefix("Basic ")
            self.learn(bare, self.mark(name, bare))

    def learn_url(self, url: str) -> None:
        for name, value in parse_qsl(url.partition("?")[2].replace("#", "&")):
            self.learn_named(name, value)

    def text(self, text: str) -> str:
        return self._even(_JSON_FIELD.sub(lambda match: _hide_value(match, self.signed_in), self._hide(text)))

    def xml(self, xml: str) -> str:
        """Scrub a snapshot's text and attribute values, and leave its structure alone."""
        values = {value for _, value in _XML_VALUE.findall(xml)}
        if self._even(xml) == xml and not any(secret in xml for secret in self.secrets):
            values = {value for value in values if _hide_by_shape(value, self.signed_in) != value}
        scrubbed = {value: self._even(self._hide(value)) for value in values}
        return _XML_VALUE.sub(lambda match: match[1] + scrubbed.get(match[2], match[2]), xml) if values else xml

    def url(self, url: str) -> str:
        """A URL for the report: a path, where it is on the app's own origin."""
        for start in (self.server.origin + self.server.prefix, self.server.origin, *self.server.aliases):
            if url.startswith(start + "/") or url == start:
                url = url.removeprefix(start) or "/"
                break
        return self._even(self._hide(url))[:2000]

    def _hide(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, self.secrets[secret])
        return _hide_by_shape(text, self.signed_in)

    def _even(self, text: str) -> str:
        if self.even_origin:
            origin = self.server.origin
            for spelling in (origin + self.server.prefix, origin, quote(origin, safe=""), *self.server.aliases):
                text = text.replace(spelling, "{origin}")
            return re.sub(DEPLOYMENT_ID, "{deployment}", text.replace(urlsplit(origin).netloc, "{origin}"))
        if self.server.address and self.server.address[1] != urlsplit(self.server.origin).port:
            text = re.sub(rf"(localhost:|127\.0\.0\.1:|[Pp]ort:? ){self.server.address[1]}\b", r"\1{port}", text)
        return text


def is_secret(name: str, value: str) -> bool:
    if name.lower() in ("session", "cookie", "signature") and re.fullmatch(
        r"[a-z]{1,12}|[A-Za-z]+( [A-Za-z]+)+", value
    ):
        return False
    # `sessionTitle` and `tokenCount` say something about a secret, unless their value looks like one.
    if _ABOUT_A_SECRET.search(name) and not _SECRET_NAME.search(_ABOUT_A_SECRET.sub("", name, count=1)):
        return bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])\S{8,}|\S{20,}", value))
    # These names are as often a sort key or an error code, so the value has to look the part.
    return bool(_SECRET_NAME.search(name)) or (name.lower() in ("key", "code", "ticket") and len(value) >= 16)


def is_plain_word(value: str) -> bool:
    """Such as "default", which would be struck from the page's own text if it were learnt."""
    return len(value) < SHORTEST_SECRET or bool(re.fullmatch(r"[A-Za-z][a-z]{0,11}", value))


def spellings_of(secret: str) -> list[str]:
    encoded = [unquote(secret), quote(secret, safe=""), quote_plus(secret), escape(secret, {'"': "&quot;"})]
    # As browsers write a form and a parameter, and as PHP writes JSON.
    encoded += [quote_plus(secret, safe="*").replace("~", "%7E"), quote(secret, safe="!*'()")]
    return [secret, *encoded, json.dumps(secret)[1:-1], json.dumps(secret)[1:-1].replace("/", "\\/")]


def parameters_in(text: str) -> list[tuple[str, str]]:
    """Those of any address in the text, in its query or its fragment."""
    return [(name, unquote(value)) for _, name, value in _PARAMETER.findall(text)]


def tokens_in(text: str) -> list[str]:
    """The secrets that their shape gives away."""
    return _TOKEN.findall(text)


def named_strings(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Each string with the name that it is stored under, also within JSON."""
    match value:
        case {"name": str(own), "value": inner} | {"key": str(own), "value": inner} | {"k": str(own), "v": inner}:
            yield from named_strings(own, inner)
            assert isinstance(value, dict)
            yield from named_strings(name, {key: one for key, one in value.items() if one not in (own, inner)})
        case dict():
            for key, inner in value.items():
                # In a storage state, this is the name of a database or of a store.
                yield from named_strings(key, inner) if key != "name" else ()
        case list():
            for inner in value:
                yield from named_strings(name, inner)
        case str():
            yield name, value
            with suppress(ValueError, RecursionError):
                yield from named_strings(name, json.loads(value))


def is_hidden(text: str) -> bool:
    return HIDDEN[:-1] in text


def shortened(text: str, most: int) -> str:
    """The checksum keeps a change in the part that is cut from going unseen."""
    return text if len(text) <= most else f"{text[:most]}… (checksum {zlib.crc32(text.encode())})"


@lru_cache(maxsize=20_000)
def _hide_by_shape(text: str, signed_in: bool) -> str:
    """Cached, since each step of a scenario brings nearly the same values again."""
    for pattern in (_PARAMETER, _LOOSE_FIELD):
        text = pattern.sub(lambda match: _hide_value(match, signed_in), text)
    return _TOKEN.sub(lambda match: _mark("token", match[0], signed_in), text)


def _hide_value(match: re.Match[str], signed_in: bool) -> str:
    is_left = re.fullmatch(r"\[hidden(:\w+)?]", match[3]) or not is_secret(match[2], match[3])
    return match[0] if is_left else match[1] + _mark(match[2], match[3], signed_in)


def _mark(name: str, value: str, signed_in: bool) -> str:
    # What a missing secret turns into is no secret, and says more than a digest.
    if value in ("undefined", "null"):
        return value
    # Each side signs in by itself, so what comes with a session differs for no fault of the pull request.
    return HIDDEN if signed_in and _OF_A_SESSION.search(name) else digest_of(value)


def digest_of(value: str) -> str:
    return f"[hidden:{hmac.new(_KEY, unquote(value).encode(errors='replace'), 'sha256').hexdigest()[:8]}]"
