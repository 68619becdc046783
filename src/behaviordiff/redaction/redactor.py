"""Replaces each secret in a text with a mark. A mark holds a digest, so that a changed secret still shows."""

import hashlib
import hmac
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from urllib.parse import quote, quote_plus, unquote
from xml.sax.saxutils import escape

from behaviordiff.redaction.finder import find_secrets, without_surrogates
from behaviordiff.redaction.found import Found, replace_found
from behaviordiff.redaction.late import remember
from behaviordiff.redaction.names import (
    MIN_SECRET_LENGTH,
    is_lasting,
    is_missing,
    is_of_a_session,
    is_plain_word,
    is_secret,
    looks_made_up,
    looks_random,
    secrets_of,
    split_scheme,
)

HIDDEN = "[hidden]"
"""The mark of a secret that differs between the sides for no fault of the pull request."""
_MARK = r"\[hidden(?::\w{8})?]"
_KEY = os.urandom(32)
"""Never stored, so a digest says whether two secrets are equal and nothing else."""
_WORDS = re.compile(r"[A-Za-z][a-z]{0,7}|\S+ .*", re.S)
_TERMINAL_CODES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))|[\x00-\x08\x0b-\x1f\x7f]")


class Redactor:
    """Hides the secrets that it has learnt, and those that their name or shape gives away."""

    def __init__(self, known: Iterable[str] = (), signed_in: bool = False) -> None:
        self.signed_in = signed_in
        """Each side signs in by itself, so what comes with its session gets no digest."""
        self.secrets: dict[str, str] = {}
        """Each spelling of a secret, with its mark."""
        for secret in [*known, *_list_keys(tuple(os.environ.items()))]:
            self.learn(secret, digest_of(secret))

    def learn(self, secret: str, mark: str = HIDDEN) -> None:
        """Hide this value from now on, however it is encoded."""
        if len(secret) >= MIN_SECRET_LENGTH and secret not in self.secrets and not is_hidden(secret):
            marks = dict.fromkeys(spellings_of(without_surrogates(secret)), mark)
            self.secrets = marks | self.secrets
            remember(marks)

    def learn_named(self, name: str, value: str) -> None:
        """Learn the value of a header, cookie, parameter or stored item, if it is a secret."""
        bare = split_scheme(value)[1]
        if is_secret(name, bare) and not is_plain_word(bare) and not is_missing(bare):
            self.learn(bare, self.mark(name, bare))

    def learn_from(self, text: str) -> None:
        """Learn the passwords and keys that a request's body holds, since the page may log them too."""
        for found in find_secrets(text):
            if is_lasting(found.name) and not found.quote and " " not in found.value:
                self.learn_named(found.name, found.value)

    def mark(self, name: str, value: str) -> str:
        """Returns the text that takes the place of a secret with this name."""
        if value in self.secrets:
            return self.secrets[value]
        if value in ("undefined", "null"):
            return value
        # No server makes up words for a session, so a change in them must show.
        is_own = self.signed_in and is_of_a_session(name) and not _WORDS.fullmatch(split_scheme(value)[1])
        return HIDDEN if is_own else digest_of(value)

    def text(self, text: str) -> str:
        """Hide the secrets that were learnt, and those that their name or shape gives away."""
        return self.guessed(self.known(text))

    def code(self, text: str) -> str:
        """Like `text`, for source code, in which `password: hashed` names a variable."""
        return self.guessed(self.known(text), is_code=True)

    def log(self, text: str) -> str:
        """Like `text`, for a command's output. Terminal codes go first, as one could split a secret."""
        return self.text(_TERMINAL_CODES.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))

    def known(self, text: str) -> str:
        """Hide only the secrets that were learnt."""
        return replace_all(without_surrogates(text), self.secrets)

    def guessed(self, text: str, is_code: bool = False, only: Callable[[Found], bool] = bool) -> str:
        """Hide the secrets that their name or shape gives away, or those of them that pass `only`."""

        def mark_found(found: Found) -> str:
            if not found.quote:
                return self.mark(found.name, found.value)
            # The digest differs from that of the same digits in a string, as the type may be what changed.
            quote_mark = text[slice(*found.quote)]
            return quote_mark + digest_of(f"number {found.value}") + quote_mark

        return replace_found(text, filter(only, find_secrets(text, is_code)), mark_found)


def for_commands(*environments: Mapping[str, str], known: Iterable[str] = ()) -> Redactor:
    """Makes a redactor that knows every variable named like a secret, in the job's environment and in these."""
    return Redactor([*known, *(secret for one in (os.environ, *environments) for secret in secrets_of(one))])


def redact(text: str) -> str:
    """Hides the secrets in a line of our own, which may quote a command, a page or an error."""
    return Redactor().text(text)


def redact_name(name: str) -> str:
    """Hides the secrets in a name that must be the same in every run, by checksums too short to give them away."""
    secrets = (found for found in find_secrets(name) if looks_made_up(found.value))

    def mark(found: Found) -> str:
        return f"[hidden:{hashlib.sha256(found.value.encode(errors='replace')).hexdigest()[:4]}]"

    return replace_found(name, secrets, mark)


def without_words(text: str, passwords: Iterable[str]) -> str:
    """Hide passwords that are too short to be learnt, where they stand as whole words."""
    for password in sorted(passwords, key=len, reverse=True):
        for spelling in dict.fromkeys(spellings_of(without_surrogates(password))):
            text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", HIDDEN, text)
    return text


def replace_all(text: str, marks: Mapping[str, str]) -> str:
    """Replaces the secrets in one pass and longest first, so that none is looked for inside the mark of another."""
    if not (present := sorted((secret for secret in marks if secret in text), key=len, reverse=True)):
        return text
    return re.sub("|".join([_MARK, *map(re.escape, present)]), lambda match: marks.get(match[0], match[0]), text)


def spellings_of(secret: str) -> list[str]:
    """Lists a secret as it is, and as an address, a form, HTML or JSON would escape it."""
    encoded = [unquote(secret), quote(secret, safe=""), quote_plus(secret), escape(secret, {'"': "&quot;"})]
    # As browsers write a form and a parameter, and as PHP writes JSON.
    encoded += [quote_plus(secret, safe="*").replace("~", "%7E"), quote(secret, safe="!*'()")]
    return [secret, *encoded, json.dumps(secret)[1:-1], json.dumps(secret)[1:-1].replace("/", "\\/")]


def digest_of(value: str) -> str:
    return f"[hidden:{hmac.new(_KEY, value.encode(errors='backslashreplace'), 'sha256').hexdigest()[:8]}]"


def is_hidden(text: str) -> bool:
    return HIDDEN[:-1] in text


@cache
def _list_keys(environment: tuple[tuple[str, str], ...]) -> list[str]:
    """Lists the keys that a build may put into a page. A password such as `postgres` could be any word of one."""
    return sorted(filter(looks_random, secrets_of(dict(environment))))
