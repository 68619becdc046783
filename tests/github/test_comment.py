import time
from dataclasses import replace

import pytest
from loopback_github.fixtures import connect
from loopback_github.hub import READ
from loopback_github.web import Reply

from behaviordiff.github.comments import comment
from behaviordiff.github.comments.comment import Stamp
from behaviordiff.github.transport import GitHubError

CREATE = r"POST .*/comments"


def stamp(run, key=""):
    return Stamp(key, run.summary["head_sha"], run.summary["id"], run.attempt)


def post(hub, run, text, key="", **options):
    return comment.write_comment(connect(hub.prepare(run)), 1, stamp(run, key), text, **options)


def texts(hub):
    return [body.split("\n")[-1] for body in hub.comments()]


@pytest.mark.parametrize("login", ["github-actions[bot]", "our-app[bot]", "a-person"])
def test_a_later_push_edits_the_comment_whoever_the_token_is(hub, login):
    hub.rest.login = login
    hub.rest.add_comment(1, "another-app[bot]", f"{Stamp('', 'a' * 40, 1, 1)}\ntheirs")
    first = post(hub, hub.pull_request({"a": "1"}), "first")
    assert post(hub, hub.pull_request({"a": "2"}), "second") == first
    assert texts(hub) == ["theirs", "second"]


def test_the_workflows_login_is_assumed_if_github_names_none(hub):
    hub.server.fail("graphql", Reply(403, {"message": "No"}), times=9)
    run = hub.pull_request({"a": "1"})
    post(hub, run, "first")
    post(hub, run, "second")
    assert texts(hub) == ["second"]


def test_it_is_found_behind_pages_of_quotes_and_forgeries(hub):
    run = hub.pull_request({"a": "1"})
    for _ in range(110):
        hub.rest.add_comment(1, "stranger", f"{stamp(run)}\nforged")
        hub.rest.add_comment(1, hub.rest.login, f"> {stamp(run)}\nquoted")
    post(hub, run, "first")
    post(hub, run, "second")
    assert texts(hub) == ["forged", "quoted"] * 110 + ["second"]


def test_each_key_has_its_own(hub):
    run = hub.pull_request({"a": "1"})
    for key in ("", "web", "web-admin", "web"):
        post(hub, run, f"about {key}", key)
    assert texts(hub) == ["about ", "about web", "about web-admin"]


@pytest.mark.parametrize("took_effect", [True, False])
def test_a_retry_makes_no_second_comment(hub, took_effect):
    hub.server.fail(CREATE, Reply(502, b"<html>Bad gateway</html>"), takes_effect=took_effect)
    assert post(hub, hub.pull_request({"a": "1"}), "once")
    assert texts(hub) == ["once"]


def test_twins_from_a_race_become_one(hub):
    run = hub.pull_request({"a": "1"})
    for _ in range(2):
        hub.rest.add_comment(1, hub.rest.login, f"{stamp(run)}\ntwin")
    post(hub, run, "one")
    assert texts(hub) == ["one"]


def test_an_older_commit_does_not_overwrite_a_newer(hub):
    oldest, older, newest = (hub.pull_request({"a": text}) for text in "123")
    assert post(hub, older, "older")
    assert post(hub, oldest.again(), "oldest") is None
    assert post(hub, newest, "newest")
    assert post(hub, older.again(), "older") is None
    assert texts(hub) == ["newest"]


def test_the_head_wins_after_a_force_push_back(hub):
    first, second = (hub.pull_request({"a": text}) for text in "12")
    post(hub, second, "second")
    hub.rest.pulls[1]["head"]["sha"] = first.summary["head_sha"]
    post(hub, first.again(), "first")
    assert texts(hub) == ["first"]


def test_a_missing_permission_is_not_retried(hub):
    with pytest.raises(GitHubError) as refusal:
        post(hub, replace(hub.pull_request({"a": "1"}), permissions=READ), "text")
    assert refusal.value.lacks_permission
    assert len(hub.server.requests(CREATE)) == 1


def test_server_errors_get_five_tries(hub):
    hub.server.fail(CREATE, Reply(503), times=99)
    with pytest.raises(GitHubError, match="503"):
        post(hub, hub.pull_request({"a": "1"}), "text")
    assert len(hub.server.requests(CREATE)) == 5


def test_a_short_rate_limit_is_waited_out(hub):
    limit = Reply(403, {"message": "You have exceeded a secondary rate limit"}, {"Retry-After": "1"})
    hub.server.fail(CREATE, limit)
    run, start = hub.pull_request({"a": "1"}), time.monotonic()
    post(hub, run, "text")
    assert time.monotonic() - start >= 1
    assert texts(hub) == ["text"]


def test_a_long_rate_limit_ends_at_once_and_is_not_blamed_on_permissions(hub):
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}
    hub.server.fail(CREATE, Reply(403, {"message": "API rate limit exceeded"}, headers))
    with pytest.raises(GitHubError, match="rate limit") as refusal:
        post(hub, hub.pull_request({"a": "1"}), "text")
    assert not refusal.value.lacks_permission
