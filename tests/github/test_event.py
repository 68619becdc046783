from dataclasses import replace

import pytest

from behaviordiff.action.context import read_job
from behaviordiff.github.job import read_event
from behaviordiff.model.failure import RunError


def read(hub, run):
    return read_event(read_job(hub.prepare(run).environment))


def test_an_event_with_no_two_commits_is_refused(hub):
    with pytest.raises(RunError, match="schedule names no two commits"):
        read(hub, hub.start("schedule", {}, "a" * 40))


def test_pull_request_target_serves_the_repositorys_own_branches_but_not_a_deleted_fork(hub):
    run = replace(hub.pull_request({"a": "1"}), event_name="pull_request_target")
    assert read(hub, run).pull_request.number == 1
    run.payload["pull_request"]["head"]["repo"] = None
    with pytest.raises(RunError, match="fork's code is not built"):
        read(hub, run)
