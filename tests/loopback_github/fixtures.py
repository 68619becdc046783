"""pytest fixtures for the tests of the action and of its GitHub client."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from behaviordiff.action.context import read_job
from behaviordiff.github import transport
from behaviordiff.github.rest import Api
from loopback_github.hub import Hub, Job


@pytest.fixture
def hub(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Hub]:
    monkeypatch.setattr(transport, "FIRST_WAIT_S", 0.001)
    with Hub(tmp_path / "hub") as hub:
        hub.push({"index.html": "one"})
        yield hub


def connect(job: Job) -> Api:
    return Api(read_job(job.environment), job.environment["INPUT_GITHUB_TOKEN"])
