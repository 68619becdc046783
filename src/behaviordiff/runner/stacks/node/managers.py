"""What is known of package managers, and which of them a project uses."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from behaviordiff.runner.stacks.node.ranges import ANY, overlap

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
    readers: tuple[tuple[str, str], ...] = ()
    """Marks of lock files, each with the versions that install it unchanged. The first that is found counts."""
    usual: str = ""
    """The version to take from Corepack where the project leaves a choice. Empty if Corepack has none."""
    takes_turns: bool = False
    """Whether two installs at once would spoil its store."""
    without_scripts: str = "--ignore-scripts"
    run_scripts: str = ""
    """Runs the install scripts that `without_scripts` left out. With none, installs are not archived."""
    later_scripts: tuple[str, ...] = ()
    """The project's own scripts that an install runs, and `run_scripts` does not."""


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
    usual="10",
    run_scripts="npm rebuild",
    later_scripts=("dependencies", "prepublish", "prepare"),
)
PNPM = PackageManager(
    "pnpm",
    ("pnpm-lock.yaml",),
    "pnpm install --frozen-lockfile",
    "pnpm install",
    "npm install -g pnpm",
    # The prefix changed with pnpm 11.
    {f"{tool}_config_{name}": value for tool in ("npm", "pnpm") for name, value in _PNPM_SETTINGS.items()},
    (
        (r"(?m)^lockfileVersion: '?5\.[0-3]", "6"),
        (r"(?m)^lockfileVersion: '?5", "7"),
        (r"(?m)^lockfileVersion: '?6", "8"),
        # From here on all write the format 9.0, and yet refuse what the others put in it.
        (r"(?m)^    packageManagerDependencies:\n(?: {6}.*\n)*? {6}pnpm:\n.*\n {8}version: (\d[\w.-]*)", r"\1"),
        (r"\A---\n", "11 || 12"),
        (r"(?m)^patchedDependencies:\n  \S.*: \S", "11 || 12"),
        (r"(?m)^(    hash|pnpmfileChecksum|packageExtensionsChecksum): '?\w{26,32}'?$", "9"),
        (r"(?m)^(    hash|pnpmfileChecksum|packageExtensionsChecksum): \S{50}", ">=10"),
    ),
    usual="10",
    run_scripts="pnpm rebuild --recursive --pending --config.include-workspace-root=true",
)
YARN = PackageManager(
    "yarn",
    ("yarn.lock",),
    "yarn install --frozen-lockfile",
    "yarn install",
    "npm install -g yarn",
    # Yarn 1 trusts its cache blindly and cannot share it, but it checks the tarballs of its mirror.
    {"YARN_YARN_OFFLINE_MIRROR": "{store}", "YARN_CACHE_FOLDER": "{scratch}/yarn"},
    usual="1",
    takes_turns=True,
    # It has no such command of its own, and lays packages out as npm does.
    run_scripts="npm rebuild",
    later_scripts=("prepublish", "prepare"),
)
YARN_BERRY = PackageManager(
    "yarn",
    ("yarn.lock",),
    "yarn install --immutable",
    "yarn install --no-immutable",
    "npm install -g corepack",
    {"YARN_GLOBAL_FOLDER": "{store}"},
    (
        # Corepack lists 2.4.3 among the registry's versions, but cannot download it from there.
        (r"__metadata:\n  version: 4\n  cacheKey: [1-7]", "2 <=2.4.2"),
        (r"__metadata:\n  version: 4\n", "3.0"),
        (r"__metadata:\n  version: 5\n", "3.1"),
        (r"__metadata:\n  version: 6\n", "^3.2"),
        (r"__metadata:\n  version: [78]\n", "4.0 - 4.13"),
        (r"__metadata:\n  version: 9\n", "4.14"),
        (r"__metadata:\n", ">=4.15"),
        ("", ">=2"),
    ),
    usual="4",
    without_scripts="--mode=skip-build",
    run_scripts="yarn install --immutable",
)
BUN = PackageManager(
    "bun",
    ("bun.lock", "bun.lockb"),
    # By default it makes hard links to its cache, which the two sides share.
    "bun install --frozen-lockfile --backend=copyfile",
    "bun install --backend=copyfile",
    "npm install -g bun",
)
MANAGERS = (PNPM, YARN, BUN, NPM)
"""npm is last, as its lock file is the one that gets left behind by mistake."""


@dataclass(frozen=True)
class Pin:
    """The manager that a package.json asks for."""

    name: str
    version: str
    """A range, if it is from `devEngines`."""
    in_dev_engines: bool = False


def read_pin(packages: list[dict[str, Any]], workspace: Path) -> Pin | None:
    """From the first of these package.json files with a `packageManager`, or else with one in `devEngines`."""
    for package in packages:
        if isinstance(pin := package.get("packageManager"), str):
            name, _, version = pin.partition("@")
            return Pin(name, version)
    for package in packages:
        allowed = {entry["name"]: entry for entry in read_dev_engines(package, "packageManager")}
        locked = [each.name for each in MANAGERS if each.name in allowed and find_lock(workspace, each)]
        if entry := next((allowed[name] for name in locked or allowed), None):
            # npm comes with Node, and is replaced only where it would refuse to run.
            lenient = entry["name"] == NPM.name and entry.get("onFail") in ("warn", "ignore")
            return Pin(entry["name"], ANY if lenient else str(entry.get("version") or ANY), in_dev_engines=True)
    return None


def read_dev_engines(package: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    """Each kind is one entry, or a list of alternatives."""
    engines = package.get("devEngines")
    given = engines.get(kind) if isinstance(engines, dict) else None
    entries = given if isinstance(given, list) else [given]
    return [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("name"), str)]


def choose_manager(workspace: Path, pin: Pin | None) -> PackageManager:
    named = (each for each in MANAGERS if pin and each.name == pin.name)
    locked = (each for each in MANAGERS if find_lock(workspace, each))
    manager = next(named, None) or next(locked, NPM)
    if manager is not YARN:
        return manager
    allowed = pin.version if pin and pin.name == YARN.name else ANY
    if not overlap(allowed, "<2"):
        return YARN_BERRY
    lock = find_lock(workspace, YARN)
    is_berry = b"\n__metadata:" in lock.read_bytes() if lock else (workspace / ".yarnrc.yml").is_file()
    return YARN_BERRY if is_berry and overlap(allowed, ">=2") else YARN


def choose_versions(manager: PackageManager, lock: Path | None, pin: Pin | None) -> str:
    """The range of versions that will do. Where the lock file and `devEngines` disagree, the latter counts."""
    text = lock.read_text(encoding="utf-8", errors="replace") if lock and manager.readers else ""
    found = (match.expand(versions) for mark, versions in manager.readers if (match := re.search(mark, text)))
    readers = next(found, ANY)
    asked = pin.version if pin and pin.in_dev_engines else ANY
    return overlap(readers, asked) or overlap(asked) or readers


def find_lock(folder: Path, manager: PackageManager) -> Path | None:
    return next((folder / name for name in manager.locks if (folder / name).is_file()), None)
