"""Carries the command's cache from run to run in the Actions cache. A failure here only costs time."""

import hashlib
import platform
from pathlib import Path

from platformdirs import user_cache_dir

from behaviordiff.action.sandbox import Sandbox
from behaviordiff.action.step import ActionContext
from behaviordiff.github import cache, workflow
from behaviordiff.github.commits import Commits
from behaviordiff.github.retry import GitHubError
from behaviordiff.runner.stacks.node.managers import MANAGERS


def open_caches(
    step: ActionContext, sandbox: Sandbox, checkout: Path, project: Path, commits: Commits
) -> list["CachedFolder"]:
    built = [] if step.inputs.base_url and step.inputs.pr_url else [commits.pr, commits.base]
    prefixes = list(dict.fromkeys(filter(None, (_lock_prefix(sandbox, checkout, project, one) for one in built))))
    caches = [CachedFolder(step, sandbox, "dependencies", prefixes)]
    # A build may hold the job's secrets, and what a push saves can be read by every fork's pull request.
    if step.job.event_name == "pull_request" and prefixes and not step.inputs.base_url:
        app = hashlib.sha256(f"{step.inputs.key} {project.relative_to(checkout)}".encode()).hexdigest()[:16]
        caches.append(CachedFolder(step, sandbox, "builds", [f"behaviordiff-build-{app}-{commits.base}-"]))
    return caches


class CachedFolder:
    """One folder of the command's cache, as an entry of the Actions cache.

    tar runs in the sandbox both ways, since a pull request decides what is in the folder and in the archive.
    """

    def __init__(self, step: ActionContext, sandbox: Sandbox, name: str, prefixes: list[str]) -> None:
        self._job, self._sandbox, self._name, self._prefixes = step.job, sandbox, name, prefixes
        root = sandbox.environment.setdefault("BEHAVIORDIFF_CACHE", user_cache_dir("behaviordiff"))
        self._folder = Path(root, name)
        self._archive = step.scratch / f"{name}.tar.zst"
        self._tar = ["tar", "--zstd", "--directory", str(self._folder), "--file", "-"]
        self._restored: set[Path] = set()
        self._untouched: set[tuple[str, int]] = set()

    def restore(self) -> None:
        if not self._prefixes or not cache.can_restore(self._job):
            return
        try:
            key = cache.restore(self._job, [self._key, *self._prefixes], self._archive)
        except GitHubError as error:
            workflow.log(f"The cache of {self._name} was not restored: {error}.")
            return
        if key is None:
            return
        self._sandbox.ask(["mkdir", "-p", str(self._folder)])
        with self._archive.open("rb") as archive:
            if self._sandbox.ask([*self._tar, "--extract"], stdin=archive).status:
                self._sandbox.ask(["rm", "-rf", str(self._folder)])
                workflow.log(f"The cache of {self._name} is damaged, and is not used.")
                return
        self._restored = self._outline()
        self._untouched = self._stamp_items()
        workflow.log(f"Restored the cache of {self._name} {key}.")

    def save(self) -> None:
        # Under pull_request_target, what a pull request saved would be given to the base branch and all others.
        if self._job.event_name not in ("pull_request", "push") or not cache.can_save(self._job):
            return
        if not self._prefixes or self._outline() == self._restored:
            return
        # The runner touches the stores that it uses. Leaving out the rest keeps old lock files from piling up.
        used = [f"./{name}" for name, _ in self._stamp_items() - self._untouched]
        if not used:
            return
        with self._archive.open("wb") as archive:
            packed = self._sandbox.ask([*self._tar, "--create", *used], stdout=archive)
        try:
            if packed.status:
                raise GitHubError(packed.tail.strip())
            cache.save(self._job, self._key, self._archive)
            workflow.log(f"Saved the cache of {self._name} {self._key}.")
        except GitHubError as error:
            workflow.log(f"The cache of {self._name} was not saved: {error}.")

    @property
    def _key(self) -> str:
        """An entry cannot be replaced, so each has a key of its own, and a look-up by prefix finds the latest."""
        return f"{self._prefixes[0]}{self._job.run_id}.{self._job.run_attempt}"

    def _stamp_items(self) -> set[tuple[str, int]]:
        return {(store.name, store.lstat().st_mtime_ns) for store in self._folder.glob("*")}

    def _outline(self) -> set[Path]:
        """Changes when a build or a store is added, or a store is marked as damaged, or has been mended."""
        return {*self._folder.glob("*.tar"), *self._folder.glob("*/*")}


def _lock_prefix(sandbox: Sandbox, checkout: Path, project: Path, commit: str) -> str | None:
    app = project.relative_to(checkout)
    names = [name for manager in MANAGERS for name in manager.locks]
    paths = [str(folder / name) for folder in (app, *app.parents) for name in names]
    locks = sandbox.ask(["git", "-C", str(checkout), "ls-tree", commit, "--", *paths]).tail
    if not locks:
        return None
    node = sandbox.ask(["node", "--version"]).tail.strip()
    return f"behaviordiff-{platform.machine()}-{hashlib.sha256((node + locks).encode()).hexdigest()[:32]}-"
