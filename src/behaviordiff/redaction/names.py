"""Guesses from a value's name, and from how the value looks, whether it is a secret."""

import re
from collections.abc import Mapping
from functools import lru_cache

MIN_SECRET_LENGTH = 6
"""Shorter values, such as `1` and `true`, stand in too many other places to be hidden everywhere."""
_KEY_NAME = (
    r"(api|access|private|secret|subscription|functions?|master|app|application|client|account|consumer|licen[cs]e"
    r"|signing|encryption|auth|admin|service|shared)[-_]?key"
)
_LASTING_NAME = rf"secret|passw(or)?d|pass(phrase|code)|credential|{_KEY_NAME}|(^|[-_.])(pwd|pass)($|[-_.])"
SECRET_NAME = (
    rf"{_LASTING_NAME}|token|signature|session|sessid|csrf|xsrf|jwt|authorization|cookie"
    r"|(^|[-_.])(auth|sig|sid|otp)($|[-_.])"
)
"""In-page scripts use it too, so it must also be a pattern for JavaScript."""

_SECRET = re.compile(SECRET_NAME, re.I)
_LASTING = re.compile(_LASTING_NAME, re.I)
_OF_A_SESSION = re.compile(r"token|signature|sess|sid|csrf|xsrf|jwt|auth|cookie|ticket", re.I)
_ABOUT_A_SECRET = re.compile(
    r"(token|credential|signature|session|cookie)s?[-_.]?(?!s?$|id|key|token|secret|value)[a-z]", re.I
)
_HARMLESS_KEY = re.compile(r"cache|idempot|public|websocket|surrogate|build|version|storage|query|object", re.I)
_SHORT_CODE = re.compile(r"(^|[-_.])(pin|cvv|cvc)$", re.I)
_VARIABLE = re.compile(rf"{_LASTING_NAME}|token|private|cookie|(^|_)(key|pat|auth|dsn|salt)($|_)", re.I)
_FOLDERS = ("PWD", "OLDPWD")
_SWITCH_OR_FILE = re.compile(r"(?i:true|false)|/[\w.-]+(/[\w.-]+)*\.\w+|/(tmp|run|var|home|Users)/.*")
_DATE_OR_ADDRESS = re.compile(
    r"\d{4}-\d\d-\d\d|\w{2,10}://|\.{0,2}/[\w.-]+/|#[0-9a-fA-F]{3,8}$|[\w.+-]+@[\w.-]+\.[a-z]+$"
)
_SCHEME = re.compile(r"(Bearer|Basic|Token|Digest|Negotiate|ApiKey|DPoP|JWT)( +|$)", re.I)
_MISSING = re.compile(r"|undefined|null|None|[Tt]rue|[Ff]alse|NaN|\[object \w+]|\$?\{+[\w. ]*\}+|\$[A-Z_]+")


def is_secret(name: str, value: str) -> bool:
    """Whether a value that stands under this name is a secret."""
    lower = name.lower()
    if lower in ("session", "cookie", "signature") and re.fullmatch(r"[a-z]{1,12}|[A-Za-z]+( [A-Za-z]+)+", value):
        return False
    # `sessionTitle` and `tokenCount` say something about a secret, unless their value looks like one.
    if _ABOUT_A_SECRET.search(name) and not _SECRET.search(_ABOUT_A_SECRET.sub("", name, count=1)):
        return bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])\S{8,}|\S{20,}", value))
    if _SECRET.search(name):
        return True
    if _SHORT_CODE.search(name):
        return bool(re.fullmatch(r"\d{3,12}", value))
    # These names are as often a sort key or an error code, so the value has to look the part.
    if lower in ("key", "code", "ticket"):
        return len(value) >= 16
    return lower.endswith("key") and not _HARMLESS_KEY.search(name) and looks_random(value)


@lru_cache(maxsize=50_000)
def may_be_secret(name: str) -> bool:
    """Whether any value at all is a secret under this name: a short code, or a long key."""
    return is_secret(name, "1234") or is_secret(name, "a1" * 10)


def is_secret_name(name: str) -> bool:
    """Whether the name makes a secret of a value, however that looks."""
    return is_secret(name, "")


def is_lasting(name: str) -> bool:
    """Whether it names a password or a key, which both sides have in common."""
    return bool(_LASTING.search(name))


def is_of_a_session(name: str) -> bool:
    """Whether it names something that a server may make anew for each visitor."""
    return bool(_OF_A_SESSION.search(name))


def is_plain_word(value: str) -> bool:
    """Whether it is a word such as "default", which would vanish from a page's text if it were hidden everywhere."""
    return len(value) < MIN_SECRET_LENGTH or bool(re.fullmatch(r"[A-Za-z][a-z]{0,11}", value))


def is_missing(value: str) -> bool:
    """Whether it is `undefined` or the like in place of a secret. That is worth showing, and gives nothing away."""
    return bool(_MISSING.fullmatch(value))


def looks_made_up(value: str) -> bool:
    """Whether it is neither words nor a date or an address, as a password usually is not."""
    if len(value) < MIN_SECRET_LENGTH or re.search(r"\s", value) or _DATE_OR_ADDRESS.match(value):
        return False
    is_joined_words = len(value) >= 12 and "-" in value
    return is_joined_words or len(value) >= 32 or bool(re.search(r"[\d!@#$%^*+=~]", value))


def looks_random(value: str) -> bool:
    """Whether it looks like a token or a key that a program made."""
    if not re.fullmatch(r"[\w+/=-]{12,}", value, re.A) or _DATE_OR_ADDRESS.match(value):
        return False
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def split_scheme(value: str) -> tuple[str, str]:
    """Splits `Bearer x` into its scheme, with the space after it, and its credential. The scheme may be empty."""
    scheme = found[0] if (found := _SCHEME.match(value)) else ""
    return scheme, value[len(scheme) :]


def secrets_of(environment: Mapping[str, str]) -> set[str]:
    """Collects the values of the variables named like secrets, line by line, as a log may show one line of a key."""
    values = (value for name, value in environment.items() if _VARIABLE.search(name) and name not in _FOLDERS)
    return {line.strip() for value in values if not _SWITCH_OR_FILE.fullmatch(value) for line in value.splitlines()}
