"""Makes answers, and fits them to the page that asks."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from behaviordiff.capture.driver.interception import Answer, PausedRequest

_COUNT = re.compile(r"(total|count|total_?(count|items|results|elements)|item_?count|has_?(more|next(_?page)?))", re.I)


def failure(status: int) -> Answer:
    phrase = HTTPStatus(status).phrase
    body = json.dumps({"error": phrase, "message": phrase}).encode()
    return Answer(status, (("Content-Type", "application/json"), ("Cache-Control", "no-store")), body)


def with_cors_headers(answer: Answer, request: PausedRequest) -> Answer:
    """Adds the CORS headers that let this page read the answer, whichever origin it was made for."""
    if not (origin := request.headers.get("origin")):
        return answer
    allowed = {"Access-Control-Allow-Origin": origin, "Access-Control-Allow-Credentials": "true"}
    if is_preflight(request):
        allowed["Access-Control-Allow-Methods"] = request.headers["access-control-request-method"]
        allowed["Access-Control-Allow-Headers"] = request.headers.get("access-control-request-headers", "")
    kept = [(name, value) for name, value in answer.headers if name.title() not in allowed]
    return replace(answer, headers=(*kept, *allowed.items()))


def is_preflight(request: PausedRequest) -> bool:
    return request.method == "OPTIONS" and "access-control-request-method" in request.headers


def with_json(answer: Answer, change: Callable[[Any], Any]) -> Answer:
    """Applies a change to the answer's JSON body. An answer that is not JSON stays as it is."""
    with suppress(ValueError, RecursionError):
        return replace(answer, body=json.dumps(change(json.loads(answer.body))).encode())
    return answer


def emptied(value: Any) -> Any:
    """Empties every list and zeroes its counts, as no server would say "3 results" and send none."""
    if isinstance(value, list):
        return []
    if not isinstance(value, dict):
        return value
    return {
        name: type(inner)() if isinstance(inner, int) and _COUNT.fullmatch(name) else emptied(inner)
        for name, inner in value.items()
    }
