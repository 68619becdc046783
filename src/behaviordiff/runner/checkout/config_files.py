"""Finds the config file that each side is built by."""

import os
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.config.loading import find_config, load_config
from behaviordiff.config.settings import Config
from behaviordiff.model.failure import RunError
from behaviordiff.model.record import Side
from behaviordiff.runner.checkout.git import ask
from behaviordiff.runner.checkout.refs import Folder, Revision, SideSource

_BUILD_KEYS = {
    "commands": "commands",
    "env": "env",
    "static": "static",
    "basePath": "base_path",
    "healthCheck": "health_check",
}
"""What the base takes from its own config, by key and by attribute."""


@dataclass(frozen=True)
class ConfigFile:
    """A config file that was found for a side."""

    path: Path
    name: str
    """What the user knows it as."""
    within: Path | None = None
    """The checkout that it came with, and may not lead out of."""


def find_own_config(
    side: Side,
    root: Path | None,
    folder: Path | None,
    source: SideSource,
    named: Path | None,
    cwd: Path,
    repository: Path | None,
) -> ConfigFile | None:
    """The version of the config that came with a side."""
    if root is None or folder is None:
        return None
    original = source.path if isinstance(source, Folder) else repository or cwd
    if named is None:
        path = find_config(folder)
    else:
        path = root / named.relative_to(original) if named.is_relative_to(original) else None
    if path is None or not path.is_file():
        return None
    name = str(path.relative_to(root))
    if not path.resolve().is_relative_to(root):
        raise RunError(f"{name} is a link that leads out of the checkout.", side=side, step="config")
    return ConfigFile(path, name, root)


def find_local_config(pr: SideSource, named: Path | None, cwd: Path, repository: Path | None) -> ConfigFile | None:
    """The user's own file, for a pr side that brings none."""
    path = named or find_config(cwd)
    if path is None:
        return None
    # A committed config belongs to the branch that is checked out, which the pr side need not be.
    if not named and isinstance(pr, Revision) and repository and ask(cwd, "ls-files", "--", path.name):
        return None
    return ConfigFile(path, str(path.relative_to(cwd) if path.is_relative_to(cwd) else path))


def check_paths(config: Config, file: ConfigFile) -> None:
    """Raises RunError for a path in the config that leaves the checkout, or names no file."""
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


def read_base_settings(config: Config, file: ConfigFile | None) -> tuple[Config, list[str]]:
    """The pull request's config with the base's own keys for building, and any warning."""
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


def read_lines(file: ConfigFile | None) -> list[bytes] | None:
    return file.path.read_bytes().splitlines() if file else None
