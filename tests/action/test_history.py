from dataclasses import replace

from loopback_github.fixtures import connect
from loopback_github.hub import USUAL
from loopback_github.reports import make_report
from loopback_github.web import Reply

from behaviordiff.github.job import read_event
from behaviordiff.github.storage import trends


def load(hub, tmp_path):
    api = connect(hub.prepare(hub.pull_request({"a": "1"})))
    return trends.load_trends(api, "behaviordiff-baseline", read_event(api.job).repository, make_report(), tmp_path)


def test_five_pushes_give_five_points_in_their_own_order_whichever_ends_first(hub, deliver, tmp_path):
    pushes = [hub.push({"b": str(number)}) for number in range(5)]
    for number in (1, 0, 4, 2, 3):
        deliver(hub.prepare(pushes[number]), make_report(lcp_ms=100 * (number + 1)))
    deliver(hub.prepare(pushes[0].again()), make_report(lcp_ms=100))
    [trend] = load(hub, tmp_path)
    assert trend.values == [100, 200, 300, 400, 500]
    assert trend.commits == [push.sha for push in pushes]
    deliver(hub.prepare(hub.pull_request({"a": "2"})), make_report())
    assert "▁▃▅▆█" in hub.comments()[0]
    assert pushes[2].sha[:7].encode() in hub.storage.named("behaviordiff-report.html").blob.content


def test_only_the_latest_sound_entries_of_the_default_branch_count(hub, deliver, tmp_path, monkeypatch):
    monkeypatch.setattr(trends, "MAX_POINTS", 3)
    for lcp_ms in (1, 2, 3, 4):
        deliver(hub.prepare(hub.push({"b": str(lcp_ms)})), make_report(lcp_ms=lcp_ms))
    hub.storage.named("behaviordiff-baseline").blob.content = b"damaged"
    fork = hub.pull_request({"c": "1"}, number=2, fork=True)
    for run in (replace(fork, summary=fork.summary | {"head_branch": "main"}), hub.push({"c": "1"}, "topic")):
        trends.store_metrics(connect(hub.prepare(run)).job, "behaviordiff-baseline", make_report(lcp_ms=999), tmp_path)
    assert load(hub, tmp_path)[0].values == [2, 3]


def test_without_the_permission_the_comment_just_has_no_trend(hub, deliver, capsys):
    deliver(hub.prepare(replace(hub.pull_request({"a": "1"}), permissions=USUAL - {"actions:read"})), make_report())
    assert hub.comments()
    assert "actions: read" in capsys.readouterr().out


def test_trends_leave_the_last_of_the_rate_limit_to_comments(hub, deliver, capsys):
    headers = {"X-RateLimit-Remaining": "40", "X-RateLimit-Limit": "1000"}
    hub.server.fail("GET .*/actions/artifacts", Reply(200, {"total_count": 0, "artifacts": []}, headers))
    deliver(hub.prepare(hub.pull_request({"a": "1"})), make_report())
    assert hub.comments()
    assert "nearly spent" in capsys.readouterr().out
