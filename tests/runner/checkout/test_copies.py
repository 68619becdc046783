"""A public submodule that is named by its SSH address is fetched with no key."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from runner.projects import commit, git, write

from behaviordiff.model.failure import RunError
from behaviordiff.runner.checkout.copies import copy_commit


@pytest.fixture(autouse=True)
def only_plain_http(monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "http")
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.delenv("GITHUB_SERVER_URL", raising=False)


@pytest.fixture
def public(tmp_path, monkeypatch):
    """A folder whose repositories the job's GitHub serves to anyone."""
    folder = write(tmp_path / "public", {})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        monkeypatch.setenv("GITHUB_SERVER_URL", f"http://127.0.0.1:{server.server_port}")
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield folder
        server.shutdown()


def commit_submodule(folder, url, pinned):
    commit(folder, {".gitmodules": f'[submodule "part"]\npath = part\nurl = {url}'})
    git(folder, "update-index", "--add", "--cacheinfo", f"160000,{pinned},part")
    git(folder, "commit", "-m", "Add a part")
    return git(folder, "rev-parse", "HEAD")


def test_submodule_and_its_own_are_fetched_from_the_job_s_github(tmp_path, public):
    icons = commit(public / "icons", {"leaf": "green"})
    theme = commit_submodule(public / "theme", "ssh://git@127.0.0.1/icons/.git", icons)
    site = commit_submodule(tmp_path / "site", "git@127.0.0.1:theme/.git", theme)
    for name in ("icons", "theme"):
        git(public / name, "update-server-info")
    copy_commit(tmp_path / "site", site, tmp_path / "copy")
    assert (tmp_path / "copy/part/part/leaf").read_text() == "green"


@pytest.mark.parametrize("host", ["github.com", "git.example"])
def test_ssh_is_tried_first_and_then_https(tmp_path, host):
    site = commit_submodule(tmp_path / "site", f"git@{host}:octo/theme.git", "1" * 40)
    with pytest.raises(RunError, match="could not be fetched") as error:
        copy_commit(tmp_path / "site", site, tmp_path / "copy")
    assert "transport 'https' not allowed" in error.value.failure.log_tail.partition("transport 'ssh' not allowed")[2]
