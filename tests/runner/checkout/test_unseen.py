"""What a commit only points to is compared or listed, and the base's config judges even where the base is a URL."""

import asyncio
import hashlib
import json
import tempfile
from pathlib import Path

import pytest
from runner.projects import CONFIG, commit, git, sides, write
from shop import serving

from behaviordiff.model.run import Server
from behaviordiff.runner.checkout.sides import check_out, with_wider_config
from behaviordiff.runner.discovery.kept_stories import with_kept_stories
from behaviordiff.safety.policy import WritePolicy


@pytest.fixture
def check(tmp_path):
    def check(base, pr):
        return with_wider_config(check_out(base, pr, tmp_path / "shop", Path(tempfile.mkdtemp(dir=tmp_path)), None))

    return check


@pytest.fixture(autouse=True)
def without_git_lfs(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")


def large_file(repository, content, stored=True):
    name = hashlib.sha256(content.encode()).hexdigest()
    if stored:
        write(repository / ".git/lfs/objects" / name[:2] / name[2:4], {name: content})
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(content)}\n"


def test_a_file_in_lfs_gets_its_content_or_is_listed(tmp_path, check):
    commit(shop := tmp_path / "shop", {".gitattributes": "*.png filter=lfs", "same.png": large_file(shop, "", False)})
    base = commit(shop, {"logo.png": large_file(shop, "green"), "hero.png": large_file(shop, "sea")})
    pr = commit(shop, {"logo.png": large_file(shop, "red"), "hero.png": large_file(shop, "sky", stored=False)})
    checkouts = check(base, pr)
    assert [(side.root / "logo.png").read_text() for side in (checkouts.base, checkouts.pr)] == ["green", "red"]
    assert [(gap.page, gap.text) for gap in checkouts.gaps] == [
        ("hero.png", "it is in Git LFS, and its content could not be fetched for pr")
    ]


def test_a_submodule_that_moved_gives_its_changed_files_or_is_listed(tmp_path, check):
    shop, commits = tmp_path / "shop", []
    commit(shop, {".gitmodules": '[submodule "theme"]\npath = theme\nurl = ./theme'})
    for colour, lost in (("green", "1"), ("red", "2")):
        pinned = commit(shop / "theme", {"site.css": colour, "same.css": ""})
        git(shop, "update-index", "--add", "--cacheinfo", f"160000,{pinned},theme")
        git(shop, "update-index", "--add", "--cacheinfo", f"160000,{lost * 40},icons")
        git(shop, "commit", "-m", "Move both")
        commits.append(git(shop, "rev-parse", "HEAD"))
    checkouts = check(*commits)
    assert checkouts.changed_files == ["icons", "theme/site.css"]
    assert [gap.page for gap in checkouts.gaps] == ["icons"]


@pytest.mark.parametrize("pr", ["change", "https://preview.example"])
def test_the_default_branch_has_the_config_of_a_base_that_is_a_url(tmp_path, check, pr):
    commit(shop := tmp_path / "shop", {CONFIG: "failOn: change"})
    git(shop, "checkout", "-b", "change")
    assert check("https://shop.example", pr).kept_rules == []
    commit(shop, {CONFIG: "failOn: never"})
    checkouts = check("https://shop.example", pr)
    assert (checkouts.config.fail_on, len(checkouts.kept_rules), checkouts.base.root) == ("change", 1, None)


def test_a_recording_may_grow_and_an_edited_answer_is_listed(tmp_path):
    def recording(**answers):
        entries = [
            {"request": {"method": "GET", "url": url}, "response": {"status": 200, "content": {"text": text}}}
            for url, text in answers.items()
        ]
        return {"api.har": {"log": {"entries": entries}}}

    def gaps(**answers):
        checkouts = sides(tmp_path, {CONFIG: "api: {har: api.har}"}, recording(price="9"), recording(**answers))
        return [gap.hidden_by for gap in with_wider_config(checkouts).gaps]

    assert (gaps(price="9", stock="1"), gaps(price="0")) == ([], ["changes or drops answers in api.har"])


@pytest.mark.parametrize("is_storybook", [True, False])
def test_stories_that_were_detected_are_kept_when_the_pull_request_lists_a_page(tmp_path, is_storybook):
    checkouts = with_wider_config(sides(tmp_path, {}, {CONFIG: "failOn: change"}, {CONFIG: "pages: [/, /about]"}))
    story = {"type": "story", "id": "cart--empty", "title": "Cart", "name": "Empty", "importPath": "./a.stories.js"}
    routes = {"/index.json": json.dumps({"v": 5, "entries": {story["id"]: story}})} if is_storybook else {}
    with serving(routes) as port:
        servers = {side: Server(side, "http://localhost:3000", ("127.0.0.1", port)) for side in ("base", "pr")}
        policy = WritePolicy(servers.values(), [])
        pages, rules = asyncio.run(with_kept_stories(checkouts.config.pages, checkouts, servers, policy))
    assert ["cart--empty" in page.url for page in pages[2:]] == ([True] if is_storybook else [])
    assert [rule.values for rule in rules] == [[page.name] for page in pages[2:]]
