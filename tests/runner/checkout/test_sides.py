"""Each side gets the right files and the right config, and the user's repository is left as it was."""

import tempfile
from pathlib import Path

import pytest
from runner.projects import CONFIG, commit, git, write

from behaviordiff.model.failure import RunError
from behaviordiff.runner.checkout.sides import check_out


@pytest.fixture
def shop(tmp_path):
    """The branch change, checked out, has left main, and main has moved on."""
    shop = tmp_path / "my shop"
    commit(shop, {"page": "old", "gone": "", ".gitignore": "*.log"})
    git(shop, "branch", "change")
    commit(shop, {"later": ""})
    git(shop, "checkout", "change")
    commit(shop, {"page": "new"})
    return shop


@pytest.fixture
def check(tmp_path):
    def check(cwd, base=None, pr=None, config=None):
        before = contents(cwd)
        checkouts = check_out(base, pr, cwd, Path(tempfile.mkdtemp(dir=tmp_path)), config)
        assert contents(cwd) == before
        return checkouts

    return check


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pages(checkouts):
    return [(side.folder / "page").read_text() for side in (checkouts.base, checkouts.pr)]


def test_refs_are_compared_from_their_merge_base(shop, check):
    checkouts = check(shop, "main", "change")
    assert pages(checkouts) == ["old", "new"]
    assert checkouts.base.commit == git(shop, "rev-parse", "main~")
    assert checkouts.changed_files == ["page"]
    assert not checkouts.config_edited


def test_a_build_can_ask_git(shop, check):
    git(shop, "tag", "v1", "main~")
    git(shop, "remote", "add", "origin", "https://user:word@git.example/shop")
    root = check(shop, "main", "change").pr.root
    assert git(root, "describe", "--tags").startswith("v1-1-")
    assert git(root, "status", "--porcelain") == ""
    assert git(root, "remote", "get-url", "origin") == "https://git.example/shop"


def test_default_is_the_working_tree_against_the_default_branch(shop, check):
    write(shop, {"page": "edited", "neu/ü $(x)": "", "debug.log": "", "node_modules/a/index.js": ""})
    (shop / "gone").unlink()
    (shop / "link").symlink_to("page")
    checkouts = check(shop)
    assert pages(checkouts) == ["old", "edited"]
    assert sorted(path.name for path in checkouts.pr.root.iterdir()) == [".git", ".gitignore", "link", "neu", "page"]
    assert (checkouts.pr.root / "link").is_symlink()
    assert checkouts.changed_files == ["gone", "link", "neu/ü $(x)", "page"]


def test_folder_that_became_a_link_is_not_written_through(shop, check, tmp_path):
    commit(shop, {"assets/logo": "ours"})
    outside = write(tmp_path / "outside", {"logo": "theirs"})
    git(shop, "rm", "-r", "assets")
    (shop / "assets").symlink_to(outside)
    assert (check(shop).pr.root / "assets").is_symlink()
    assert (outside / "logo").read_text() == "theirs"


def test_pr_behind_base_is_an_error_unless_it_has_uncommitted_work(shop, check):
    git(shop, "checkout", "main~")
    for pr in ("HEAD", None):
        with pytest.raises(RunError, match="behind"):
            check(shop, "main", pr)
    write(shop, {"page": "edited"})
    assert pages(check(shop, "main")) == ["old", "edited"]
    assert pages(check(shop, "main", "main")) == ["old", "old"]


@pytest.mark.parametrize("depth", [1, 2])
def test_merge_commit_in_a_shallow_clone(shop, check, tmp_path, depth):
    git(shop, "checkout", "--detach", "main")
    git(shop, "merge", "change", "-m", "Merge")
    git(shop, "branch", "merge")
    git(tmp_path, "clone", f"--depth={depth}", "--branch=merge", shop.as_uri(), "clone")
    checkouts = check(tmp_path / "clone", git(shop, "rev-parse", "main"), git(shop, "rev-parse", "merge"))
    assert pages(checkouts) == ["old", "new"]
    assert checkouts.changed_files == ["page"]


def test_clone_too_shallow_for_a_merge_base(shop, check, tmp_path):
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", shop.as_uri(), "clone")
    with pytest.raises(RunError, match="too shallow"):
        check(tmp_path / "clone", "main", "change")


def test_sparse_checkout_is_copied_whole(shop, check):
    commit(shop, {"lib/a": "a"})
    git(shop, "sparse-checkout", "set", "other")
    assert (check(shop).pr.root / "lib/a").read_text() == "a"


def test_submodules_at_each_side_s_own_commit(tmp_path, check):
    theme, site = tmp_path / "theme", tmp_path / "site"
    commit(theme, {"colour": "red"})
    commit(site, {})
    git(site, "submodule", "add", theme, "themes/one")
    commit(site, {})
    commit(site / "themes/one", {"colour": "green"})
    commit(site, {})

    def colours(checkouts):
        return [(side.root / "themes/one/colour").read_text() for side in (checkouts.base, checkouts.pr)]

    assert colours(check(site, "HEAD~", "HEAD")) == ["red", "green"]
    write(site, {"themes/one/colour": "blue"})
    assert colours(check(site)) == ["green", "blue"]
    git(site, "submodule", "deinit", "--force", "--all")
    assert colours(check(site, "HEAD~", "HEAD")) == ["red", "green"]


def test_submodule_that_cannot_be_fetched_is_an_error(shop, check):
    write(shop, {".gitmodules": '[submodule "theme"]\npath = theme\nurl = /absent/theme'})
    git(shop, "add", ".gitmodules")
    git(shop, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},theme")
    git(shop, "commit", "-m", "Add a theme")
    with pytest.raises(RunError, match=r"pr side.*submodule theme"):
        check(shop, "main", "change")


def test_app_in_a_subfolder(shop, check):
    commit(shop, {"apps/web/page": "web", f"apps/web/{CONFIG}": "pages: [/a]"})
    checkouts = check(shop / "apps/web", "HEAD")
    assert checkouts.pr.folder == checkouts.config_folder == checkouts.pr.root / "apps/web"
    assert checkouts.config.pages[0].url == "/a"
    with pytest.raises(RunError, match=r"base side .* has no folder apps/web"):
        check(shop / "apps/web", "main")


def test_folders_are_copied_and_urls_are_not(tmp_path, check):
    here = write(tmp_path / "here", {"a/page": "old", "a/same": "", "b/page": "new", "b/same": "", CONFIG: "static: ."})
    checkouts = check(here, "a", "./b")
    assert pages(checkouts) == ["old", "new"]
    assert not checkouts.pr.root.is_relative_to(here)
    assert (checkouts.changed_files, checkouts.base.config.static) == (["page"], ".")
    checkouts = check(here, "a", "HTTPS://Shop.example:443/app/")
    assert (checkouts.pr.url, checkouts.pr.root, checkouts.config_folder) == ("https://shop.example/app", None, here)


@pytest.mark.parametrize("pr", ["nope", "--help", "ftp://shop.example", "http://u:hunter2@shop.example", "http://a:b"])
def test_side_that_is_nothing(shop, check, pr):
    with pytest.raises(RunError, match="pr side") as raised:
        check(shop, "main", pr)
    assert "hunter2" not in raised.value.failure.model_dump_json()


def test_base_is_built_as_its_own_config_says(shop, check):
    commit(shop, {CONFIG: "commands: { build: old }\npages: [/old]\nretired: true"})
    commit(shop, {CONFIG: "static: dist\npages: [/new]"})
    checkouts = check(shop, "HEAD~", "HEAD")
    assert (checkouts.base.config.commands.build, checkouts.base.config.static) == ("old", None)
    assert checkouts.base.config.pages == checkouts.config.pages
    assert checkouts.config_edited
    assert check(shop, "main", "HEAD").base.config.static == "dist"


def test_pull_request_can_mend_a_broken_config(shop, check):
    commit(shop, {CONFIG: "commands: ["})
    commit(shop, {CONFIG: "static: dist"})
    checkouts = check(shop, "HEAD~", "HEAD")
    assert checkouts.base.config.static == "dist"
    assert "line 1" in checkouts.warnings[0]
    with pytest.raises(RunError, match=rf"^{CONFIG}, line 1"):
        check(shop, "HEAD~2", "HEAD~")


def test_named_config_inside_and_outside_the_repository(shop, check, tmp_path):
    commit(shop, {"ci/bd.yml": "static: old", CONFIG: "static: unused"})
    commit(shop, {"ci/bd.yml": "static: new"})
    inside = check(shop, "HEAD~", "HEAD", Path("ci/bd.yml"))
    assert (inside.base.config.static, inside.pr.config.static, inside.config_edited) == ("old", "new", True)
    outside = check(shop, "HEAD~", "HEAD", write(tmp_path / "own", {"bd.yml": "static: mine"}) / "bd.yml")
    assert (outside.base.config.static, outside.config_folder) == ("mine", tmp_path / "own")
    assert not outside.config_edited
    with pytest.raises(RunError, match=r"absent\.yml cannot be read"):
        check(shop, config=Path("absent.yml"))


def test_config_that_is_not_yet_committed_serves_two_refs(shop, check):
    write(shop, {CONFIG: "static: dist"})
    assert check(shop, "main", "change").config.static == "dist"
    commit(shop, {})
    assert check(shop, "main", "change~").config.static is None


@pytest.mark.parametrize("setting", ["interactions: link.ts", "interactions: ../x.ts", "reporters: [./link.ts]"])
def test_config_paths_stay_inside_the_checkout(shop, check, tmp_path, setting):
    (shop / "link.ts").symlink_to(write(tmp_path, {"x.ts": ""}) / "x.ts")
    commit(shop, {CONFIG: setting})
    with pytest.raises(RunError, match="leads out of the checkout"):
        check(shop)
