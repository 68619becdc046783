import re
from dataclasses import replace

from loopback_github.fixtures import connect
from loopback_github.hub import USUAL

from behaviordiff.github.storage import pictures


def connect_writer(hub):
    return connect(hub.prepare(replace(hub.pull_request({"a": "1"}), permissions=USUAL | {"contents:write"})))


def list_refs(hub):
    return hub.repository.git("for-each-ref", "--format=%(refname)", "refs/behaviordiff").split()


def test_a_later_push_replaces_the_pictures_and_keeps_no_history(hub):
    api = connect_writer(hub)
    pictures.commit_pictures(api, 1, "app", {"1.png": b"old"})
    url = pictures.commit_pictures(api, 1, "app", {"1.png": b"new"})["1.png"]
    commit = re.fullmatch(rf"{hub.server.url}/octo/shop/blob/(\w+)/1\.png\?raw=true", url)[1]
    assert hub.repository.git("show", f"{commit}:1.png") == "new"
    assert hub.repository.git("rev-list", *list_refs(hub)) == commit


def test_only_open_and_the_latest_closed_pull_requests_keep_theirs(hub, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_CLOSED_PULLS", 2)
    api = connect_writer(hub)
    for number in (1, 2, 9, 10, 11):
        pictures.commit_pictures(api, number, "app", {"1.png": b"x"})
    pictures.delete_old_pictures(api)
    assert list_refs(hub) == [f"refs/behaviordiff/pictures/{number}/app" for number in (1, 10, 11)]
