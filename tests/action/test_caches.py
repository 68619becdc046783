"""Each run is a process of its own, since a sandbox ends every descendant of the process that holds it."""

import multiprocessing
import os
from dataclasses import replace
from pathlib import Path

import pytest
from loopback_github.web import Reply

from behaviordiff.action.comparing.caches import open_caches
from behaviordiff.action.sandbox import Sandbox
from behaviordiff.github.commits import check_out


@pytest.fixture
def install(hub, make_step):
    """Restore, use the named stores, and save. Returns the stores that were restored."""
    hub.push({"package-lock.json": "one"})

    def in_child(job, stores):
        step = make_step(job)
        checkout, folder = step.scratch / "checkout", job.folder / "cache/dependencies"
        commits = check_out(step.api, step.event, checkout)
        sandbox = Sandbox(step.scratch, {"PATH": os.environ["PATH"], "BEHAVIORDIFF_CACHE": str(folder.parent)}, [])
        caches = open_caches(step, sandbox, checkout, checkout, commits)
        for cache in caches:
            cache.restore()
        restored = [*(file.parent for file in folder.glob("*/package")), *folder.parent.glob("[bc]*/*")]
        (job.folder / "restored").write_text(" ".join(sorted(path.name for path in restored)))
        for name in stores:
            if other := {".tar": "builds", ".json": "corpus"}.get(Path(name).suffix):
                folder.with_name(other).mkdir(parents=True, exist_ok=True)
                (folder.with_name(other) / name).touch()
                continue
            (folder / name).mkdir(parents=True, exist_ok=True)
            (folder / name / "package").write_text("content")
            os.utime(folder / name)
        for cache in caches:
            cache.save()

    def install(run, *stores, **variables):
        job = hub.prepare(run)
        job.environment.update(variables)
        child = multiprocessing.get_context("fork").Process(target=in_child, args=(job, stores))
        child.start()
        child.join()
        assert child.exitcode == 0
        return (job.folder / "restored").read_text().split()

    return install


def test_pull_requests_start_from_the_default_branchs_stores_and_keep_only_those_in_use(hub, install):
    assert install(hub.push({"a": "1"}), "one") == []
    assert install(hub.pull_request({"b": "1"}), "one") == ["one"]
    assert len(hub.storage.caches) == 1
    assert install(hub.pull_request({"package-lock.json": "two"}), "two") == ["one"]
    assert install(hub.pull_request({"b": "2"}), "two") == ["two"]


def test_only_a_pull_request_keeps_the_bases_build_and_only_for_that_base(hub, install):
    install(hub.push({"a": "1"}), "secret.tar")
    assert not hub.storage.caches
    run = hub.pull_request({"b": "1"})
    assert install(run, "build.tar") == []
    assert install(run) == ["build.tar"]
    assert len(hub.storage.caches) == 1
    hub.push({"a": "2"})
    assert install(hub.pull_request({"b": "2"})) == []


def test_a_damaged_entry_is_passed_over_and_replaced(hub, install):
    install(hub.push({"a": "1"}), "one")
    hub.storage.caches[0].blob.content = hub.storage.caches[0].blob.content[:-9]
    assert install(hub.push({"a": "2"}), "one") == []
    assert install(hub.push({"a": "3"}), "one") == ["one"]


def test_a_service_that_is_down_stops_nothing(hub, install):
    hub.server.fail("CacheService", Reply(503), times=99)
    assert install(hub.push({"a": "1"}), "one") == []
    # Two tries each to restore the corpus and the dependencies, and to save the dependencies.
    assert len(hub.server.requests("CacheService")) == 6


def test_nothing_is_saved_in_read_mode_or_where_other_branches_would_get_a_pull_requests_files(hub, install):
    install(hub.push({"a": "1"}), "one", ACTIONS_CACHE_MODE="read")
    install(replace(hub.pull_request({"b": "1"}), event_name="pull_request_target"), "one")
    assert not hub.storage.caches


def test_only_the_default_branch_saves_the_corpus(hub, install):
    install(hub.pull_request({"b": "1"}), "theirs.json")
    assert not hub.storage.caches
    install(hub.push({"a": "1"}), "ours.json")
    assert install(hub.pull_request({"b": "2"})) == ["ours.json"]
