import tempfile
from pathlib import Path

import pytest
from loopback_github.fixtures import connect, hub  # noqa: F401

from behaviordiff.action.context import ActionContext, read_inputs
from behaviordiff.action.outcome import CommandResult
from behaviordiff.action.reporting.publishing import publish_outcome
from behaviordiff.github.job import read_event
from behaviordiff.model.report import Report


@pytest.fixture
def make_step(tmp_path):
    def make_step(job):
        api = connect(job)
        scratch = Path(tempfile.mkdtemp(dir=tmp_path))
        return ActionContext(api.job, read_event(api.job), read_inputs(job.environment), api, scratch)

    return make_step


@pytest.fixture
def deliver(make_step):
    """Publish a result as if the comparison had just written it."""

    def deliver(job, result, files=None):
        step = make_step(job)
        folder = step.scratch / "collected"
        name = "report.json" if isinstance(result, Report) else "error.json"
        for path, content in ({name: result.model_dump_json().encode()} | (files or {})).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        publish_outcome(step, CommandResult(result, 0, folder))
        return job

    return deliver
