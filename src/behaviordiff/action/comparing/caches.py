"""Carries the command's cache from run to run in the Actions cache. A failure here only costs time."""

import hashlib
import platform
from pathlib import Path

from platformdirs import user_cache_dir

from behaviordiff.action.context import ActionContext
from behaviordiff.action.sandbox import Sandbox
from behaviordiff.github import workflow
from behaviordiff.github.commits import Commits
from behaviordiff.github.storage.cache import restore_archive, save_archive
from behaviordiff.github.transport import GitHubError, log_refusal
from behaviordiff.runner.stacks.node.managers import MANAGERS


def open_caches(
    step: ActionContext, sandbox: Sandbox, checkout: Path, project: Path, commits: Commits
) -> list["CachedFolder"]:
    """List the folders to carry over: the corpus, the dependencies, and for a pull request the base's build."""
    if not step.job.results_url:
        return []
    built = [] if step.inputs.base_url and step.inputs.pr_url else [commits.pr, commits.base]
    hashed = (_make_key_prefix(sandbox, checkout, project, commit) for commit in built)
    app = hashlib.sha256(f"{step.inputs.key} {project.relative_to(checkout)}".encode()).hexdigest()[:16]
    # Only the default branch saves the corpus, so none that a fork's run wrote is ever read.
    corpus = CachedFolder(step, sandbox, "corpus", [f"behaviordiff-corpus-{app}-"], step.event.pushes_default_branch)
    caches = [] if step.inputs.base_url or step.inputs.pr_url else [corpus]
    if not (prefixes := list(dict.fromkeys(filter(None, hashed)))):
        return caches
    caches.append(CachedFolder(step, sandbox, "dependencies", prefixes))
    # A build may hold the job's secrets, and what a push saves can be read by every fork's pull request.
    if step.job.event_name == "pull_request" and not step.inputs.base_url:
        caches.append(CachedFolder(step, sandbox, "builds", [f"behaviordiff-build-{app}-{commits.base}-"]))
    return caches


class CachedFolder:
    """One folder of the command's cache, as an entry of the Actions cache.

    tar runs in the sandbox both ways, since a pull request decides what is in the folder and in the archive.
    """

    def __init__(
        self, step: ActionContext, sandbox: Sandbox, name: str, prefixes: list[str], saves: bool = True
    ) -> None:
        self._saves = saves
        self._job, self._sandbox, self._name, self._prefixes = step.job, sandbox, name, prefixes
        root = sandbox.environment.setdefault("BEHAVIORDIFF_CACHE", user_cache_dir("behaviordiff"))
        self._folder = Path(root, name)
        self._archive = step.scratch / f"{name}.tar.zst"
        self._tar = ["tar", "--zstd", "--directory", str(self._folder), "--file", "-"]
        # An entry cannot be replaced, so each has a key of its own, and a look-up by prefix finds the latest.
        self._key = f"{prefixes[0]}{step.job.run_id}.{step.job.run_attempt}"
        self._restored_contents: set[Path] = set()
        self._restored_times: set[tuple[str, int]] = set()

    def restore(self) -> None:
        """Fill the folder from the latest entry under any of its prefixes."""
        if self._job.cache_mode in ("none", "write-only"):
            return
        with log_refusal(f"The cache of {self._name} was not restored"):
            if not (key := restore_archive(self._job, [self._key, *self._prefixes], self._archive)):
                return
            self._sandbox.run_tool("mkdir", "-p", str(self._folder))
            with self._archive.open("rb") as archive:
                if self._sandbox.run_tool(*self._tar, "--extract", stdin=archive).status:
                    self._sandbox.run_tool("rm", "-rf", str(self._folder))
                    raise GitHubError("it is damaged")
            self._restored_contents, self._restored_times = self._list_contents(), self._list_modification_times()
            workflow.log(f"Restored the cache of {self._name} {key}.")

    def save(self) -> None:
        """Store the items that this run used as a new entry, if the folder's contents changed."""
        # Under pull_request_target, what a pull request saved would be given to the base branch and all others.
        if self._job.event_name not in ("pull_request", "push") or self._job.cache_mode in ("none", "read"):
            return
        if not self._saves:
            return
        # The runner touches the stores that it uses. Leaving out the rest keeps old lock files from piling up.
        used = [f"./{name}" for name, _ in self._list_modification_times() - self._restored_times]
        # A corpus is written anew under its old name.
        if not used or (self._name != "corpus" and self._list_contents() == self._restored_contents):
            return
        with self._archive.open("wb") as archive:
            packed = self._sandbox.run_tool(*self._tar, "--create", *used, stdout=archive)
        with log_refusal(f"The cache of {self._name} was not saved"):
            if packed.status:
                raise GitHubError(packed.tail.strip())
            save_archive(self._job, self._key, self._archive)
            workflow.log(f"Saved the cache of {self._name} {self._key}.")

    def _list_modification_times(self) -> set[tuple[str, int]]:
        return {(store.name, store.lstat().st_mtime_ns) for store in self._folder.glob("*")}

    def _list_contents(self) -> set[Path]:
        """List the builds and each store's top level, which shows when a store is marked as damaged, or mended."""
        return {*self._folder.glob("*.tar"), *self._folder.glob("*/*")}


def _make_key_prefix(sandbox: Sandbox, checkout: Path, project: Path, commit: str) -> str | None:
    """Hash the commit's lock files and Node's version into the start of a cache key. None if it has no lock file."""
    app = project.relative_to(checkout)
    names = [name for manager in MANAGERS for name in manager.locks]
    paths = [str(folder / name) for folder in (app, *app.parents) for name in names]
    locks = sandbox.run_tool("git", "-C", str(checkout), "ls-tree", commit, "--", *paths).tail
    if not locks:
        return None
    node = sandbox.run_tool("node", "--version").tail.strip()
    return f"behaviordiff-{platform.machine()}-{hashlib.sha256((node + locks).encode()).hexdigest()[:32]}-"
