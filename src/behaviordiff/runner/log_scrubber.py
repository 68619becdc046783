"""Takes secrets and terminal codes out of what a command prints."""

import re
from collections.abc import Callable, Iterable, Mapping
from urllib.parse import quote

HIDDEN = "***"
MIN_SECRET_LENGTH = 6
"""Shorter values, such as `1` and `true`, are switches, and would blot out half the log."""

_SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|credential|private|cookie|api_?key|(^|_)(key|pass|pat|auth|dsn|salt)($|_)",
    re.IGNORECASE,
)
_NOT_SECRET = re.compile(r"(?i:true|false)|/[\w.-]+(/[\w.-]+)*\.\w+|/(tmp|run|var|home|Users)/.*")
_TERMINAL_CODES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))|[\x00-\x08\x0b-\x1f\x7f]")
# Servers log the requests that they get, with whatever the page put in them.
_SECRET_PLACES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://)[^\s/@]{1,500}(?=@)",
        r"([?&;#][\w.\[\]%-]{0,40}(?:token|secret|pass|pwd|key|sig|auth|session|jwt|credential|code)[\w.\[\]%-]{0,40}=)"
        r"[^\s&\"']+",
        r"(\bBearer )[\w.~+/=-]{8,}",
        r"(\b(?:authorization|cookie|x-[\w-]{0,40}(?:key|token))[\"']?: *)[^\n]+",
        r"([\"']?\b(?:password|\w{0,20}_?token|\w{0,20}_?secret)[\"']?: *[\"'])[^\"'\n]+",
        r"()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    )
]


def scrubber(*environments: Mapping[str, str], known: Iterable[str] = ()) -> Callable[[str], str]:
    """A function that hides the values of the secret-looking variables, and whatever stands where secrets do."""
    lines = {
        line.strip()
        for environment in environments
        for name, value in environment.items()
        if _SECRET_NAME.search(name) and not _NOT_SECRET.fullmatch(value)
        # Logs are scrubbed a line at a time, and keys have many lines.
        for line in value.splitlines()
        if len(line.strip()) >= MIN_SECRET_LENGTH
    }
    lines |= {secret for secret in known if len(secret) >= MIN_SECRET_LENGTH}
    encoded = {quote(line, safe="", errors="replace") for line in lines}
    secrets = sorted(lines | encoded, key=len, reverse=True)

    def scrub(text: str) -> str:
        text = _TERMINAL_CODES.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
        for secret in secrets:
            text = text.replace(secret, HIDDEN)
        for place in _SECRET_PLACES:
            text = place.sub(rf"\g<1>{HIDDEN}", text)
        return text

    return scrub
