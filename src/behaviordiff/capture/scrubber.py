"""Takes secrets, and whatever only tells the two servers apart, out of text from a page."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import parse_qsl, quote, urlsplit

from behaviordiff.model.previews import DEPLOYMENT_ID
from behaviordiff.model.run import Server
from behaviordiff.redaction.finder import without_surrogates
from behaviordiff.redaction.names import is_secret_name, looks_random
from behaviordiff.redaction.redactor import Redactor, replace_all

_XML_VALUE = re.compile(r'(<a k="([^"]*)" v="|<t(?: [^>]*)?>)((?<=")[^"]+|(?<=>)[^<]+)')
_LISTS_OF_NAMES = ("class", "part", "headers", "aria-labelledby", "aria-describedby", "aria-controls", "aria-owns")
"""In `class="password-field css-1a2b3c"`, the second word is no password."""
MIN_KEY_LENGTH = 16


class Scrubber(Redactor):
    """The redactor of one side's pages."""

    def __init__(
        self,
        server: Server,
        even_origin: bool,
        secrets: Iterable[str] = (),
        signed_in: bool = False,
        shared: Iterable[str] = (),
    ) -> None:
        """`secrets` are the side's own, and get no digest. `shared` are those that both sides are given."""
        super().__init__(shared, signed_in)
        self.server, self.even_origin = server, even_origin
        for secret in secrets:
            self.learn(secret)

    def learn_url(self, url: str) -> None:
        for name, value in parse_qsl(url.partition("?")[2].replace("#", "&")):
            self.learn_named(name, value)

    def mark(self, name: str, value: str) -> str:
        # A digest of a value that holds the server's address would differ between the sides.
        return super().mark(name, value if value in self.secrets else self._mask_origin(value))

    def text(self, text: str) -> str:
        return self._mask_origin(super().text(text))

    def xml(self, xml: str) -> str:
        """Scrub a snapshot's text and attribute values, and leave its structure alone."""
        xml = without_surrogates(xml)
        present = {secret: mark for secret, mark in self.secrets.items() if secret in xml}
        has_addresses = self._mask_origin(xml) != xml
        changed = {}
        for attribute, value in {(attribute, value) for _, attribute, value in _XML_VALUE.findall(xml)}:
            scrubbed = self._hide_in_attribute(attribute, replace_all(value, present) if present else value)
            scrubbed = self._mask_origin(scrubbed) if has_addresses else scrubbed
            if scrubbed != value:
                changed[attribute, value] = scrubbed
        if not changed:
            return xml
        return _XML_VALUE.sub(lambda match: match[1] + changed.get((match[2] or "", match[3]), match[3]), xml)

    def _hide_in_attribute(self, name: str, value: str) -> str:
        """Hide the secrets in an attribute's value, or in a text, for which the name is empty."""
        if name in _LISTS_OF_NAMES:
            return value
        if len(value) >= MIN_KEY_LENGTH and looks_random(value) and is_secret_name(name):
            return self.mark(name, value)
        return self.guessed(value)

    def url(self, url: str) -> str:
        """Scrub a URL for the report. One on the app's own origin becomes a path."""
        for start in (self.server.origin + self.server.prefix, self.server.origin, *self.server.aliases):
            if url.startswith(start + "/") or url == start:
                url = url.removeprefix(start) or "/"
                break
        return self.text(url)[:2000]

    def _mask_origin(self, text: str) -> str:
        """Replace the origin, deployment id or port that only this side has with a placeholder."""
        if self.even_origin:
            origin = self.server.origin
            for spelling in (origin + self.server.prefix, origin, quote(origin, safe=""), *self.server.aliases):
                text = text.replace(spelling, "{origin}")
            return re.sub(DEPLOYMENT_ID, "{deployment}", text.replace(urlsplit(origin).netloc, "{origin}"))
        port = self.server.address and self.server.address[1]
        if port and str(port) in text and port != urlsplit(self.server.origin).port:
            text = re.sub(rf"(localhost:|127\.0\.0\.1:|[Pp]ort:? ){port}\b", r"\1{port}", text)
        return text


def named_strings(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Yields each string with the name that it is stored under, also within JSON."""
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


def shortened(text: str, most: int) -> str:
    """Cuts a long text and adds its checksum, so that a change in the part that was cut still shows."""
    return text if len(text) <= most else f"{text[:most]}… (checksum {zlib.crc32(text.encode())})"
