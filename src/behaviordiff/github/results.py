"""Calls to the runner's results service, which keeps artifacts and caches."""

from collections.abc import Mapping
from typing import TypeVar

import httpx
from pydantic import ValidationError

from behaviordiff.github.connection import client
from behaviordiff.github.job import Job
from behaviordiff.github.retry import TRIES, GitHubError, check, retrying
from behaviordiff.model.record import Record

Reply = TypeVar("Reply", bound=Record)


def call(job: Job, method: str, request: Mapping[str, object], shape: type[Reply], tries: int = TRIES) -> Reply:
    """A Record reads snake_case, which GitHub sends, and camelCase, which act sends."""
    require_service(job)
    url = httpx.URL(job.results_url).join(f"/twirp/github.actions.results.api.v1.{method}")
    headers = {"Authorization": f"Bearer {job.runtime_token}"}
    reply = retrying(lambda: check(client().post(url, json=request, headers=headers)), tries)
    try:
        return shape.model_validate_json(reply.content)
    except ValidationError as error:
        raise GitHubError(f"{method} gave an answer of an unknown form") from error


def require_service(job: Job) -> None:
    if not (job.results_url and job.runtime_token):
        raise GitHubError("this runner does not offer the service")
