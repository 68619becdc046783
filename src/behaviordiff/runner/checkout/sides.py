"""Gives each side a folder of its own and its config, leaving the user's files as they are."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from behaviordiff.config.loading import find_config, load_config
from behaviordiff.config.settings import Config
from behaviordiff.config.widening import widen
from behaviordiff.model.failure import RunError
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.findings.review import KeptRule
from behaviordiff.model.record import Side
from behaviordiff.model.times import find_times
from behaviordiff.runner.checkout.copies import copy_commit, copy_folder, copy_working_tree
from behaviordiff.runner.checkout.gaps import config_gaps, is_empty_folder, missing_content
from behaviordiff.runner.checkout.git import ask, find_repository, tree
from behaviordiff.runner.checkout.published import fetch_package
from behaviordiff.runner.checkout.refs import (
    Folder,
    Published,
    Revision,
    ServerUrl,
    SideSource,
    Snippet,
    find_branch_point,
    find_sources,
)

MOST_SEARCHED_BYTES = 2**21
_BUILD_KEYS = {
    "commands": "commands",
    "env": "env",
    "static": "static",
    "basePath": "base_path",
    "healthCheck": "health_check",
}
"""What the base takes from its own config, by key and by attribute."""


@dataclass(frozen=True)
class Checkout:
    """One side's private copy, or its URL, and the config that it is built with."""

    side: Side
    label: str
    commit: str | None = None
    root: Path | None = None
    """The copy of the whole repository or folder. None for a side given as a URL."""
    folder: Path | None = None
    """The app's folder in that copy."""
    url: str | None = None
    config: Config = field(default_factory=Config)
    """How this side is built and served."""
    snippet: Path | None = None
    """The copy of a side that is one file."""


@dataclass(frozen=True)
class Checkouts:
    """Both sides' checkouts, and the config that governs the comparison."""

    base: Checkout
    pr: Checkout
    config: Config
    """The pr side's, which is used for both. After `with_wider_config`, it sees all that the base's does too."""
    config_folder: Path
    """What the config's paths are relative to."""
    config_edited: bool = False
    changed_files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    base_config: Path | None = None
    """The base's own config file."""
    base_interactions: Path | None = None
    kept_rules: list[KeptRule] = field(default_factory=list)
    base_source: Path | None = None
    """The root of the copy that has the base's config and tests. For a URL, that of the default branch."""
    pr_source: Path | None = None
    """The same for the pull request. For a URL, the repository that is checked out."""
    base_rules: Config | None = None
    """The base's whole config, once `with_wider_config` has read it."""
    gaps: list[Remark] = field(default_factory=list)
    """The changes that cannot be compared, whatever the run does."""
    written_times: list[str] = field(default_factory=list)
    """The times on the lines that the diff adds or removes."""

    def suite_roots(self) -> tuple[Path, Path | None]:
        """The root of what holds the pull request's tests, and that of the base's version of them."""
        folder, root, base = self.config_folder, self.pr_source, self.base_source
        if base and self.folder_for("tests") != folder:
            return base, base
        if root and folder.is_relative_to(root) and (self.pr.root or base):
            return root, base
        return folder, None

    def folder_for(self, key: str) -> Path:
        """What a key's path is relative to. One that the pull request dropped names a file of the base."""
        is_kept = any(rule.key == key for rule in self.kept_rules)
        return self.base_config.parent if is_kept and self.base_config else self.config_folder


@dataclass(frozen=True)
class _ConfigFile:
    """A config file that was found for a side."""

    path: Path
    name: str
    """What the user knows it as."""
    within: Path | None = None
    """The checkout that it came with, and may not lead out of."""


def check_out(base: str | None, pr: str | None, cwd: Path, work: Path, config: Path | None) -> Checkouts:
    """Copies both sides into the empty folder `work`."""
    cwd, work = cwd.resolve(), work.resolve()
    repository = find_repository(cwd)
    old, new = find_sources(base, pr, cwd, repository, work)
    # Paths reach bundles and hashes, so the two copies have the same name and paths of the same length.
    name = (repository or cwd).name or "app"
    app = cwd.relative_to(repository) if repository else Path()
    with ThreadPoolExecutor() as pool:
        copies = (
            pool.submit(_copy, "base", old, work / "a" / name, app, work),
            pool.submit(_copy, "pr", new, work / "b" / name, app, work),
        )
    before, after = (copy.result() for copy in copies)

    named = (cwd / config).parent.resolve() / config.name if config else None
    base_file = _own_config(before, old, named, cwd, repository)
    pr_file = _own_config(after, new, named, cwd, repository)
    file = pr_file or _local_config(new, named, cwd, repository)
    doubts: list[str] = []
    settings = load_config(file.path, shown_as=file.name, warn=doubts.append) if file else Config()
    if file:
        _check_paths(settings, file)
    if named and not pr_file:
        base_file = None
    base_settings, warnings = _base_settings(settings, base_file)
    changed = _changed_files(old, new, before, after)
    roots = (before.root, after.root) if before.root and after.root else None
    config_edited = bool(roots) and _content(base_file) != _content(pr_file)
    base_source = before.root
    if before.url and repository and file and (point := find_branch_point(new, cwd, repository, work)):
        try:
            parted = _copy("base", point, work / "c" / name, app, work)
            base_source, base_file = parted.root, _own_config(parted, point, named, cwd, repository)
        except RunError as error:
            warnings.append(f"The pr's config alone decides what is compared, as {point.label} cannot be read: {error}")
    return Checkouts(
        base=replace(before, config=base_settings),
        pr=replace(after, config=settings),
        config=settings,
        config_folder=file.path.parent if file else after.folder or cwd,
        config_edited=config_edited,
        changed_files=changed,
        warnings=doubts + warnings,
        base_config=base_file.path if base_file else None,
        base_source=base_source,
        pr_source=after.root or repository,
        gaps=list(missing_content(*roots, changed)) if roots else [],
        written_times=sorted({time for path in changed for time in _written_times(*roots, path)}) if roots else [],
    )


def with_wider_config(checkouts: Checkouts) -> Checkouts:
    """Keeps a pull request from narrowing what it is judged by."""
    if not (file := checkouts.base_config) or not (root := checkouts.base_source):
        return checkouts
    try:
        own = load_config(file, shown_as=(name := str(file.relative_to(root))))
        _check_paths(own, _ConfigFile(file, name, root))
    except RunError as error:
        warning = f"The pr's config alone decides what is compared, because the base's is wrong: {error}"
        return replace(checkouts, warnings=[*checkouts.warnings, warning])
    # Otherwise the pull request that mends the key could never be compared.
    if own.tests and "*" not in own.tests and not (file.parent / own.tests).exists():
        own = own.model_copy(update={"tests": None})
    config, rules = widen(own, checkouts.config)
    flows = file.parent / own.interactions if own.interactions else None
    gaps = [*checkouts.gaps, *config_gaps(name, own, file.parent, config, checkouts.config_folder)]
    return replace(checkouts, config=config, kept_rules=rules, base_interactions=flows, base_rules=own, gaps=gaps)


def _copy(side: Side, source: SideSource, root: Path, app: Path, work: Path) -> Checkout:
    if isinstance(source, ServerUrl):
        return Checkout(side, source.label, url=source.url)
    try:
        if isinstance(source, Folder):
            copy_folder(source.path, root, work)
            return Checkout(side, source.label, root=root, folder=root)
        if isinstance(source, Snippet):
            root.mkdir(parents=True)
            return Checkout(
                side,
                source.label,
                root=root,
                folder=root,
                snippet=shutil.copyfile(source.path, root / source.path.name),
            )
        if isinstance(source, Published):
            registry, _, version = source.label.partition(":")
            fetch_package(registry, version, root)
            return Checkout(side, source.label, root=root, folder=root)
        if source.uncommitted:
            copy_working_tree(source.repository, root)
        else:
            copy_commit(source.repository, source.commit, root)
    except OSError as error:
        raise RunError(f"The {side} side could not be copied: {str(error)[:500]}", side=side, step="checkout") from None
    except RunError as error:
        about = error.failure.model_dump(by_alias=False, exclude={"format_version", "message", "side"})
        raise RunError(f"The {side} side could not be checked out. {error}", side=side, **about) from None
    folder = (root / app).resolve()
    if not folder.is_dir() or not folder.is_relative_to(root):
        raise RunError(f"The {side} side ({source.label}) has no folder {app}.", side=side, step="checkout")
    return Checkout(side, source.label, source.commit, root, folder)


def _own_config(
    checkout: Checkout, source: SideSource, named: Path | None, cwd: Path, repository: Path | None
) -> _ConfigFile | None:
    """The version of the config that came with a side."""
    if checkout.root is None or checkout.folder is None:
        return None
    original = source.path if isinstance(source, Folder) else repository or cwd
    if named is None:
        path = find_config(checkout.folder)
    else:
        path = checkout.root / named.relative_to(original) if named.is_relative_to(original) else None
    if path is None or not path.is_file():
        return None
    name = str(path.relative_to(checkout.root))
    if not path.resolve().is_relative_to(checkout.root):
        raise RunError(f"{name} is a link that leads out of the checkout.", side=checkout.side, step="config")
    return _ConfigFile(path, name, checkout.root)


def _local_config(pr: SideSource, named: Path | None, cwd: Path, repository: Path | None) -> _ConfigFile | None:
    """The user's own file, for a pr side that brings none."""
    path = named or find_config(cwd)
    if path is None:
        return None
    # A committed config belongs to the branch that is checked out, which the pr side need not be.
    if not named and isinstance(pr, Revision) and repository and ask(cwd, "ls-files", "--", path.name):
        return None
    return _ConfigFile(path, str(path.relative_to(cwd) if path.is_relative_to(cwd) else path))


def _check_paths(config: Config, file: _ConfigFile) -> None:
    folder = file.path.parent
    paths = [("interactions", config.interactions), ("tests", config.tests), ("api.har", config.api.har)]
    paths += [("reporters", entry) for entry in config.reporters]
    for key, path in paths:
        if path and file.within and not Path(os.path.realpath(folder / path)).is_relative_to(file.within):
            raise RunError(f"{file.name}: `{key}` leads out of the checkout: {path}.", side="pr", step="config")
    if config.interactions and not (folder / config.interactions).is_file():
        raise RunError(
            f"{file.name}: `interactions` names {config.interactions}, and there is no such file.",
            side="pr",
            step="config",
            advice="The path is relative to the config file, and the file must be part of the pr side.",
        )


def _base_settings(config: Config, file: _ConfigFile | None) -> tuple[Config, list[str]]:
    if file is None:
        return config, []
    try:
        own = load_config(file.path, shown_as=file.name, only=_BUILD_KEYS)
    except RunError as error:
        # Otherwise the pull request that mends a config could never be compared.
        return config, [f"The base is built as the pr's config says, because its own is wrong: {error}"]
    # Were only one side reset, the two would differ for no fault of the pull request.
    reset = config.commands.reset and (own.commands.reset or config.commands.reset)
    own = own.model_copy(update={"commands": own.commands.model_copy(update={"reset": reset})})
    return config.model_copy(update={name: getattr(own, name) for name in _BUILD_KEYS.values()}), []


def _content(file: _ConfigFile | None) -> list[bytes] | None:
    return file.path.read_bytes().splitlines() if file else None


def _changed_files(old: SideSource, new: SideSource, before: Checkout, after: Checkout) -> list[str]:
    if isinstance(old, Revision) and isinstance(new, Revision):
        differing = tree(old.repository, old.commit).items() ^ tree(new.repository, new.commit).items()
        paths = {path for path, _ in differing} | {*old.uncommitted, *new.uncommitted}
        if before.root and after.root:
            paths = {inner for path in paths for inner in _within_submodule(before.root, after.root, path)}
    elif before.folder and after.folder:
        paths = _differing_files(before.folder, after.folder)
    else:
        paths = set()
    # A file's name may be any bytes, but the run folder is UTF-8.
    return sorted(os.fsencode(path).decode(errors="replace") for path in paths)


def _within_submodule(base: Path, pr: Path, path: str) -> Iterator[str]:
    """For a submodule that was fetched, the files in it that differ. For any other path, that path."""
    copies = (base / path, pr / path)
    is_submodule = any((copy / ".git").exists() for copy in copies)
    if not is_submodule or any(copy.is_symlink() or copy.is_file() or is_empty_folder(copy) for copy in copies):
        yield path
    else:
        yield from (f"{path}/{inner}" for inner in _differing_files(*copies) if Path(inner).name != ".git")


def _differing_files(base: Path, pr: Path) -> set[str]:
    every = list_files(base) | list_files(pr)
    return every - set(filecmp.cmpfiles(base, pr, every, shallow=False)[0])


def _written_times(base: Path, pr: Path, path: str) -> set[str]:
    def lines(file: Path) -> set[bytes]:
        # A link could lead to any file of the machine.
        is_own = os.path.realpath(file) == str(file) and file.is_file()
        return set(file.read_bytes().splitlines()) if is_own and file.stat().st_size <= MOST_SEARCHED_BYTES else set()

    return find_times(b"\n".join(lines(base / path) ^ lines(pr / path)).decode(errors="replace"))


def list_files(folder: Path) -> set[str]:
    found: set[str] = set()
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        found.update(str(Path(parent, name).relative_to(folder)) for name in names)
    return found
