"""One policy for every call to GitHub: what is tried again, after how long, and how a refusal reads."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import httpx
import requests
from github import GithubException

T = TypeVar("T")

# The figures of the official artifact client.
TRIES = 5
FIRST_WAIT_S = 8.0
GROWTH = 1.5
TOTAL_WAIT_S = 120.0


class GitHubError(Exception):
    """GitHub refused, or could not be reached. The text holds no URL, since some are signed."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _TransientError(GitHubError):
    """A refusal that may be over after a wait."""

    wait_s: float | None = None


def retrying(call: Callable[[], T], tries: int = TRIES) -> T:
    """Run `call`, which must be safe to repeat, until it succeeds or more waiting is pointless."""
    waited_s = 0.0
    for attempt in range(tries - 1):
        try:
            return _once(call)
        except _TransientError as error:
            wait_s = FIRST_WAIT_S * GROWTH**attempt if error.wait_s is None else error.wait_s
            waited_s += wait_s
            if waited_s > TOTAL_WAIT_S:
                raise
            time.sleep(wait_s)
    return _once(call)


def check(response: httpx.Response) -> httpx.Response:
    """Turn a failing answer into the error that `retrying` understands."""
    if not response.is_error:
        return response
    response.read()
    try:
        body = response.json()
        message = str(body.get("msg") or body["message"])
    except (ValueError, KeyError, AttributeError):
        message = response.reason_phrase
    raise _classify(response.status_code, message, response.headers)


def lacks_permission(error: GitHubError) -> bool:
    # GitHub answers 404 for what a token may not see, and 403 for rate limits too.
    return error.status in (403, 404) and not isinstance(error, _TransientError)


def _once(call: Callable[[], T]) -> T:
    try:
        return call()
    except GithubException as error:
        message = error.data.get("message") if isinstance(error.data, dict) else None
        raise _classify(error.status, str(message or "no reason given"), error.headers or {}) from error
    except (httpx.RequestError, requests.RequestException) as error:
        raise _TransientError(f"no answer ({type(error).__name__})") from error


def _classify(status: int, message: str, headers: Mapping[str, str]) -> GitHubError:
    if "insufficient usage" in message:
        return GitHubError("the storage quota is spent")
    limited = status == 429 or (status == 403 and ("rate limit" in message.lower() or "retry-after" in headers))
    if not limited and status not in (500, 502, 503, 504):
        return GitHubError(f"{status} {message}", status)
    error = _TransientError(f"{status} {message}", status)
    if headers.get("retry-after", "").isdecimal():
        error.wait_s = int(headers["retry-after"])
    elif limited and headers.get("x-ratelimit-remaining") == "0":
        error.wait_s = max(int(headers.get("x-ratelimit-reset", 0)) - time.time(), 0) + 1
    elif limited and "rate limit" in message.lower():
        error.wait_s = 60
    return error
