"""What is known of package managers, and which of them a project uses."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NODE_ADVICE = "Install Node.js with `sudo apt-get install nodejs npm`, or on macOS with `brew install node`."


@dataclass(frozen=True)
class PackageManager:
    """How one package manager is recognised, installs and keeps its downloads."""

    name: str
    locks: tuple[str, ...]
    install: str
    """Installs exactly what the lock file says."""
    install_unlocked: str
    setup: str
    """The command that installs the manager itself."""
    store: dict[str, str] = field(default_factory=dict)
    """Variables that put its downloads in the cached folder {store}. {scratch} is the side's own."""
    versions: tuple[tuple[str, str], ...] = ()
    """A mark of each lock file format, oldest first, and the version that reads it, for Corepack to provide."""
    takes_turns: bool = False
    """Whether two installs at once would spoil its store."""


_PNPM_SETTINGS = {
    "store_dir": "{store}/store",
    "cache_dir": "{store}/metadata",
    # With hard links, a script that patches a package on one side would patch it on both.
    "package_import_method": "clone-or-copy",
    "side_effects_cache": "false",
}

NPM = PackageManager(
    "npm",
    ("package-lock.json", "npm-shrinkwrap.json"),
    "npm ci",
    "npm install",
    "npm install -g npm",
    {"npm_config_cache": "{store}", "npm_config_prefer_offline": "true", "npm_config_logs_max": "0"},
)
PNPM = PackageManager(
    "pnpm",
    ("pnpm-lock.yaml",),
    "pnpm install --frozen-lockfile",
    "pnpm install",
    "npm install -g pnpm",
    # The prefix changed with pnpm 11.
    {f"{tool}_config_{name}": value for tool in ("npm", "pnpm") for name, value in _PNPM_SETTINGS.items()},
    ((r"lockfileVersion: '?5\.[0-3]", "6"), (r"lockfileVersion: '?5", "7"), (r"lockfileVersion: '?6", "8"), ("", "10")),
)
YARN = PackageManager(
    "yarn",
    ("yarn.lock",),
    "yarn install --frozen-lockfile",
    "yarn install",
    "npm install -g yarn",
    # Yarn 1 trusts its cache blindly and cannot share it, but it checks the tarballs of its mirror.
    {"YARN_YARN_OFFLINE_MIRROR": "{store}", "YARN_CACHE_FOLDER": "{scratch}/yarn"},
    (("", "1"),),
    takes_turns=True,
)
YARN_BERRY = PackageManager(
    "yarn",
    ("yarn.lock",),
    "yarn install --immutable",
    "yarn install --no-immutable",
    "npm install -g corepack",
    {"YARN_GLOBAL_FOLDER": "{store}"},
    ((r"\n  version: [4-6]\n", "3"), (r"\n  version: ", "4"), ("", "4")),
)
BUN = PackageManager(
    "bun", ("bun.lock", "bun.lockb"), "bun install --frozen-lockfile", "bun install", "npm install -g bun"
)
MANAGERS = (PNPM, YARN, BUN, NPM)
"""npm is last, as its lock file is the one that gets left behind by mistake."""


@dataclass(frozen=True)
class Pin:
    """The manager that a package.json asks for."""

    name: str
    version: str


def read_pin(packages: Iterable[dict[str, Any]]) -> Pin | None:
    """From the first of these package.json files that names a manager."""
    for package in packages:
        if isinstance(pin := package.get("packageManager"), str):
            name, _, version = pin.partition("@")
            return Pin(name, version)
    return None


def choose_manager(workspace: Path, pin: Pin | None) -> PackageManager:
    named = (each for each in MANAGERS if pin and each.name == pin.name)
    locked = (each for each in MANAGERS if find_lock(workspace, each))
    manager = next(named, None) or next(locked, NPM)
    if manager is not YARN:
        return manager
    if pin and pin.name == "yarn":
        return YARN if pin.version.startswith("1.") else YARN_BERRY
    lock = find_lock(workspace, manager)
    return YARN_BERRY if lock and b"\n__metadata:" in lock.read_bytes() else YARN


def find_lock(folder: Path, manager: PackageManager) -> Path | None:
    return next((folder / name for name in manager.locks if (folder / name).is_file()), None)
