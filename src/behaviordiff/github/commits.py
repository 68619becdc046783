"""Chooses the two commits that an event asks to compare, and fetches them into a repository of our own."""

import base64
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from behaviordiff.github.job import Event, PullRequest
from behaviordiff.github.rest import Api
from behaviordiff.github.transport import fail_on_refusal, retry
from behaviordiff.model.failure import RunError

_DEPTHS = (2, 64, 2048)
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
_HISTORY = ("HEAD", "objects", "refs", "packed-refs", "shallow", "modules", "lfs")
_ADVICE = "The workflow needs the permission `contents: read`."


@dataclass(frozen=True)
class Commits:
    base: str
    pr: str
    warnings: list[str] = field(default_factory=list)


def check_out(api: Api, event: Event, folder: Path) -> Commits:
    """Make `folder` a repository with `pr` checked out and enough history to show that `base` leads to it."""
    clone = _Clone(api, folder)
    if event.pull_request:
        commits = _choose_pull_request_commits(api, clone, event.pull_request)
    elif event.merge_group:
        commits = Commits(event.merge_group.base_sha, event.merge_group.head_sha)
    else:
        commits = _choose_push_commits(api, clone, event)
    if not clone.deepen_until_connected(commits.base, commits.pr):
        raise RunError(f"{commits.base} is not among the last {_DEPTHS[-1]} commits before {commits.pr}.")
    clone.run_git("checkout", "--quiet", "--detach", commits.pr)
    _copy_submodules(api.job.workspace / ".git" / "modules", folder / ".git" / "modules")
    # Where the base is a URL, the comparison takes the base's config from the default branch.
    clone.run_git("update-ref", "refs/remotes/origin/base", commits.base)
    clone.run_git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/base")
    if not clone.fetch_large_files(commits.base, commits.pr):
        commits.warnings.append("Some files in Git LFS could not be fetched, so the builds got their pointers.")
    return commits


def _choose_pull_request_commits(api: Api, clone: "_Clone", pull: PullRequest) -> Commits:
    # The event's base.sha can lag behind the test merge, which would blame this pull request for others' commits.
    parents = clone.list_parents(api.job.sha)
    if len(parents) == 2 and parents[1] == pull.head_sha:
        return Commits(parents[0], api.job.sha)
    warning = "This run has no test merge of the head commit, so the head was compared with its merge base."
    return Commits(_find_merge_base(api, pull.base_sha, pull.head_sha), pull.head_sha, [warning])


def _choose_push_commits(api: Api, clone: "_Clone", event: Event) -> Commits:
    after = api.job.sha
    if not event.before or not event.before.strip("0"):
        base = _find_merge_base(api, event.repository.default_branch, after)
    elif event.forced:
        base = _find_merge_base(api, event.before, after)
    else:
        base = event.before
    if base != after:
        return Commits(base, after)
    parents = clone.list_parents(after)
    if not parents:
        raise RunError("This is the repository's first commit, so there is nothing to compare it with.")
    return Commits(parents[0], after, ["This push adds no commit, so its head was compared with its parent."])


def _copy_submodules(source: Path, target: Path) -> None:
    """Copy the submodules that a checkout step fetched, less its tokens. The comparison cannot fetch private ones."""

    def list_all_but_history(folder: str, names: list[str]) -> list[str]:
        is_repository = Path(folder, "HEAD").is_file()
        return [name for name in names if is_repository and name not in _HISTORY]

    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=list_all_but_history)


def _find_merge_base(api: Api, base: str, head: str) -> str:
    with fail_on_refusal(f"GitHub named no merge base of {base} and {head}", _ADVICE):
        return retry(lambda: api.repo.compare(base, head, comparison_commits_per_page=1).merge_base_commit.sha)


class _Clone:
    """A repository of our own. It holds no credential, so it can be handed to the comparison."""

    def __init__(self, api: Api, folder: Path) -> None:
        self.folder = folder
        self._job = api.job
        # Only a config file reaches the git that serves a fetch from the workspace, which another user owns.
        config = folder.with_suffix(".gitconfig")
        config.write_text("[safe]\n\tdirectory = *\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n")
        credentials = base64.b64encode(f"x-access-token:{api.token}".encode()).decode()
        self._environment = os.environ | {
            "GIT_CONFIG_GLOBAL": str(config),
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{self._job.server_url}/.extraheader",
            "GIT_CONFIG_VALUE_0": f"AUTHORIZATION: basic {credentials}",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_LFS_SKIP_SMUDGE": "1",
        }
        folder.mkdir()
        self.run_git("init", "--quiet")
        self.run_git("remote", "add", "origin", self._job.repository_url)
        self._is_whole = self._take_history() and "false" in self.run_git("rev-parse", "--is-shallow-repository")

    def fetch_commit(self, commit: str) -> None:
        """Fetch a commit that the clone lacks: from the workspace if it is there, to save the download."""
        if self.try_git("cat-file", "-e", commit):
            return
        if not self.try_git(*_FETCH, *self._limit_depth(_DEPTHS[0]), str(self._job.workspace), commit):
            self.run_git(*_FETCH, *self._limit_depth(_DEPTHS[0]), "origin", commit)

    def deepen_until_connected(self, base: str, head: str) -> bool:
        """Deepen the history until it leads from `base` to `head`."""
        self.fetch_commit(head)
        for depth in _DEPTHS:
            if self.try_git("merge-base", "--is-ancestor", base, head):
                return True
            self.run_git(*_FETCH, *self._limit_depth(depth), "origin", head)
        return self.try_git("merge-base", "--is-ancestor", base, head)

    def fetch_large_files(self, base: str, pr: str) -> bool:
        """Fill the store of Git LFS, first with what a checkout step fetched. Say whether all went well."""
        if not self.try_git("grep", "--quiet", "filter=lfs", base, pr, "--", "*.gitattributes"):
            return True
        if (fetched := self._job.workspace / ".git/lfs/objects").is_dir():
            shutil.copytree(fetched, self.folder / ".git/lfs/objects", symlinks=True, dirs_exist_ok=True)
        # The pull request's .lfsconfig could name any server, and this process must not be sent there.
        server = f"lfs.url={self._job.repository_url.removesuffix('.git')}.git/info/lfs"
        return self.try_git("-c", server, "lfs", "fetch", "origin", base, pr)

    def list_parents(self, commit: str) -> list[str]:
        """List a commit's parents from its raw object, since a shallow clone hides them from other commands."""
        self.fetch_commit(commit)
        header = self.run_git("cat-file", "commit", commit).split("\n\n")[0]
        return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]

    def try_git(self, *words: str) -> bool:
        """Run git and say whether it succeeded."""
        return self._spawn_git(words).returncode == 0

    def run_git(self, *words: str) -> str:
        """Run git and return its output. A failure ends the run."""
        done = self._spawn_git(words)
        if done.returncode:
            raise RunError(
                "The commits could not be fetched.",
                step="checkout",
                command=" ".join(("git", *words)),
                log_tail=done.stderr[-2000:],
                advice=_ADVICE,
            )
        return done.stdout

    def _take_history(self) -> bool:
        """Take the history and tags that a checkout step fetched, as a build may ask git for its version."""
        source = self._job.workspace / ".git"
        origin = (
            self._spawn_git(("config", "--file", str(source / "config"), "remote.origin.url")).stdout.strip().lower()
        )
        name = re.escape(self._job.repository.lower())
        is_another = origin and not re.search(rf"[:/]{name}(\.git)?/?$", origin)
        # A partial clone would have to download every file that there ever was.
        if is_another or any(source.glob("objects/pack/*.promisor")):
            return False
        refs = ("HEAD:refs/workspace/head", "refs/tags/*:refs/tags/*")
        return self.try_git(*_FETCH, "--update-shallow", str(self._job.workspace), *refs)

    def _limit_depth(self, depth: int) -> list[str]:
        """Return the option that limits a fetch's depth. A whole history gets none, since it would be cut short."""
        return [] if self._is_whole else [f"--depth={depth}"]

    def _spawn_git(self, words: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["git", *words], cwd=self.folder, env=self._environment, capture_output=True, text=True, errors="replace"
        )
