from dataclasses import replace

import pytest
from loopback_github.fixtures import connect
from loopback_github.repository import git

from behaviordiff.github.commits import Commits, check_out
from behaviordiff.github.job import read_event
from behaviordiff.model.failure import RunError
from behaviordiff.runner.checkout.copies import copy_commit
from behaviordiff.runner.checkout.git import default_branch


@pytest.fixture
def choose(hub, tmp_path):
    def choose(run, depth=None, job=None):
        api = connect(job or hub.prepare(run, depth))
        commits = check_out(api, read_event(api.job), tmp_path / "clone")
        assert git(tmp_path / "clone", "merge-base", commits.base, "HEAD") == commits.base
        assert git(tmp_path / "clone", "rev-parse", "HEAD") == commits.pr
        return commits

    return choose


@pytest.mark.parametrize("depth", [None, 1, 2])
def test_the_merge_is_compared_with_its_first_parent_not_the_events_base(hub, choose, depth):
    hub.pull_request({"a": "1"})
    moved = hub.push({"other": "1"}).sha
    run = hub.pull_request({"a": "2"})
    assert run.payload["pull_request"]["base"]["sha"] != moved
    assert choose(run, depth) == Commits(moved, run.sha)
    assert bool(hub.server.requests("git-upload-pack")) == (depth != 2)


def test_a_merge_of_another_head_is_not_taken_for_this_one(hub, choose):
    parted = hub.repository.tip("main")
    stale = hub.pull_request({"a": "1"})
    hub.push({"other": "1"})
    run = hub.pull_request({"a": "2"})
    commits = choose(replace(run, sha=stale.sha))
    assert (commits.base, commits.pr) == (parted, run.summary["head_sha"])
    assert "merge base" in commits.warnings[0]


def test_a_push_of_many_commits_is_compared_whole(hub, choose):
    before = hub.repository.tip("main")
    run = [hub.push({"a": str(number)}) for number in range(5)][-1]
    assert choose(replace(run, payload=run.payload | {"before": before}), 1) == Commits(before, run.sha)


def test_a_new_branch_is_compared_from_where_it_left_the_default_branch(hub, choose):
    parted = hub.repository.tip("main")
    hub.repository.commit("topic", {"a": "1"})
    hub.push({"other": "1"})
    run = hub.push({"a": "2"}, "topic")
    assert choose(replace(run, payload=run.payload | {"before": "0" * 40})) == Commits(parted, run.sha)


def test_a_forced_push_is_compared_from_the_last_commit_that_stayed(hub, choose):
    stayed = hub.repository.tip("main")
    dropped = hub.repository.commit("dropped", {"a": "1"})
    run = hub.push({"a": "2"})
    assert choose(replace(run, payload=run.payload | {"before": dropped, "forced": True})) == Commits(stayed, run.sha)


def test_a_merge_group_names_its_commits(hub, choose):
    base, head = hub.repository.tip("main"), hub.repository.commit("queue", {"a": "1"})
    assert choose(hub.start("merge_group", {"merge_group": {"base_sha": base, "head_sha": head}}, head)) == Commits(
        base, head
    )


def test_a_first_commit_has_no_base(hub, choose):
    first = hub.repository.tip("main")
    with pytest.raises(RunError, match="first commit"):
        choose(hub.start("push", {"ref": "refs/heads/main", "before": "0" * 40}, first))


def test_a_token_that_cannot_read_is_told_so(hub, choose):
    with pytest.raises(RunError) as error:
        choose(replace(hub.pull_request({"a": "1"}), permissions=frozenset()))
    assert "contents: read" in error.value.failure.advice


def test_both_sides_get_their_files_from_lfs_whatever_server_the_pull_request_names(hub, choose, tmp_path):
    store = hub.repository.store_large_file
    hub.push({"img/.gitattributes": "*.png filter=lfs", "img/logo.png": store(b"green")})
    elsewhere = f"[lfs]\nurl = {hub.server.url}/elsewhere"
    commits = choose(hub.pull_request({"img/logo.png": store(b"red"), ".lfsconfig": elsewhere}))
    assert (commits.warnings, hub.server.requests("elsewhere")) == ([], [])
    for commit, content in ((commits.base, "green"), (commits.pr, "red")):
        copy_commit(tmp_path / "clone", commit, tmp_path / commit)
        assert (tmp_path / commit / "img/logo.png").read_text() == content


def test_a_file_that_lfs_lacks_is_warned_of(hub, choose):
    lost = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 3\n"
    assert "LFS" in choose(hub.pull_request({".gitattributes": "*.png filter=lfs", "logo.png": lost})).warnings[0]


def test_the_base_is_the_clones_default_branch(hub, choose, tmp_path):
    commits = choose(hub.pull_request({"a": "1"}))
    assert git(tmp_path / "clone", "rev-parse", default_branch(tmp_path / "clone")) == commits.base


def test_the_clone_has_the_workspaces_submodules_and_no_credentials(hub, choose, tmp_path):
    run = hub.pull_request({"a": "1"})
    job = hub.prepare(run, 1)
    git(job.workspace, "clone", "--quiet", "--bare", str(hub.repository.folder), ".git/modules/libs/ui")
    git(job.workspace / ".git/modules/libs/ui", "config", "http.extraheader", "AUTHORIZATION: basic x")
    choose(run, job=job)
    assert git(tmp_path / "clone/.git/modules/libs/ui", "rev-parse", "main") == hub.repository.tip("main")
    files = [file for file in (tmp_path / "clone").rglob("*") if file.is_file()]
    assert not [file for file in files if b"AUTHORIZATION" in file.read_bytes()]


@pytest.mark.parametrize("has_merge", [True, False])
def test_a_build_gets_the_workspaces_history_and_tags(hub, choose, tmp_path, has_merge):
    hub.repository.git("tag", "--annotate", "--message=First", "v1", "main")
    pushed = [hub.push({"a": str(number)}) for number in range(3)][-1]
    run = hub.pull_request({"b": "1"})
    job = hub.prepare(run if has_merge else replace(run, sha=pushed.sha), 0)
    commits = choose(run, job=replace(job, environment=job.environment | {"GITHUB_SHA": run.sha}))
    assert bool(hub.server.requests("git-upload-pack")) != has_merge
    for commit in (commits.base, commits.pr):
        copy_commit(tmp_path / "clone", commit, tmp_path / commit)
        assert git(tmp_path / commit, "describe") == hub.repository.git("describe", commit)


@pytest.mark.parametrize(("origin", "tags"), [("Octo/Shop.git", "v1"), ("octo/tools", "")])
def test_tags_are_taken_from_a_shallow_workspace_of_this_repository(hub, choose, tmp_path, origin, tags):
    run = hub.pull_request({"a": "1"})
    job = hub.prepare(run, 1)
    git(job.workspace, "tag", "v1")
    git(job.workspace, "remote", "add", "origin", f"{hub.server.url}/{origin}")
    choose(run, job=job)
    assert git(tmp_path / "clone", "tag") == tags


def test_a_partial_clone_is_not_asked_for_its_history(hub, choose, tmp_path):
    hub.repository.git("tag", "v1", "main")
    hub.repository.git("config", "uploadpack.allowFilter", "true")
    job = hub.prepare(run := hub.pull_request({"a": "1"}))
    git(job.workspace, "init", "--quiet")
    git(job.workspace, "remote", "add", "mirror", hub.repository.folder.as_uri())
    git(job.workspace, "fetch", "--quiet", "--filter=blob:none", "--tags", "mirror", run.sha)
    git(job.workspace, "checkout", "--quiet", run.sha)
    assert choose(run, job=job).pr == run.sha
    assert not git(tmp_path / "clone", "tag")
