"""Keeps what `npm ci` installed as an archive, since even from its store npm takes most of the time to unpack again.

The archive is made before any script or build runs, since those may read the project's sources. It is named after its
checksum.
"""

import asyncio
import hashlib
import json
import os
import re
import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.runner.cache import drop_least_used, turn_at
from behaviordiff.runner.frameworks import NPM
from behaviordiff.runner.recipe import Recipe

MAX_ARCHIVES = 2
"""For each lock file: the sides may differ in their package.json."""
_OWN_SCRIPTS = re.compile(r"(pre|post)?(install|prepare|dependencies)|prepublish")

Shell = Callable[[str], Awaitable[bool]]
"""Runs a command in the project's folder, and tells whether it succeeded."""


@dataclass(frozen=True)
class Modules:
    store: Path
    key: str
    project: Path
    scripted: dict[str, bool]
    """For each package's folder, whether the lock file says that it has an install script."""

    async def provide(self, install: Callable[[str], Awaitable[None]], shell: Shell) -> None:
        if not await self._unpack(shell):
            async with turn_at(self.store):
                # The other side may have installed in the meantime.
                if not await self._unpack(shell):
                    await install(f"{NPM.install} --ignore-scripts")
                    await self._pack(shell)
        # npm also compiles a package that has a binding.gyp and no script.
        signs = (self.project / name / ("" if scripted else "binding.gyp") for name, scripted in self.scripted.items())
        # Unlike a rebuild, an install gets over an optional package whose script fails.
        if any(map(Path.exists, signs)) and not await shell("npm rebuild"):
            await install(NPM.install)

    def discard(self) -> None:
        """npm passes over an optional package that it fails to download, which may show only as a later failure."""
        with suppress(OSError):
            for archive in self._archives():
                archive.unlink()

    def _archives(self) -> list[Path]:
        return list(self.store.glob(f"modules-{self.key}-*.tar"))

    async def _unpack(self, shell: Shell) -> bool:
        for archive in self._archives():
            with suppress(OSError):
                unpacking = f"rm -rf node_modules && tar -xf {shlex.quote(str(archive))}"
                if archive == await self._name_for(archive) and await shell(unpacking):
                    os.utime(archive)
                    return True
                archive.unlink()
        return False

    async def _pack(self, shell: Shell) -> None:
        draft = self.store / "modules.draft"
        with suppress(OSError):
            if await shell(f"tar -cf {shlex.quote(str(draft))} node_modules"):
                draft.rename(await self._name_for(draft))
            draft.unlink(missing_ok=True)
            drop_least_used(self.store.glob("modules-*.tar"), MAX_ARCHIVES)

    async def _name_for(self, archive: Path) -> Path:
        with archive.open("rb") as file:
            digest = await asyncio.to_thread(hashlib.file_digest, file, "sha256")
        return self.store / f"modules-{self.key}-{digest.hexdigest()}.tar"


def open_modules(recipe: Recipe, store: Path, env: dict[str, str]) -> Modules | None:
    """None where the project's own files take part in the install: as scripts, workspaces or local packages.

    Likewise with a package from git, which its scripts have to build before it can be unpacked.
    """
    project, folder = recipe.project, recipe.install_folder
    if recipe.install != NPM.install or project.manager is not NPM or not project.lock:
        return None
    if not folder == project.workspace == project.folder or any(map(_OWN_SCRIPTS.fullmatch, project.scripts)):
        return None
    user_config = env.get("npm_config_userconfig") or env.get("NPM_CONFIG_USERCONFIG") or f"{env.get('HOME')}/.npmrc"
    variables = sorted(one for one in env.items() if one[0].lower().startswith(("npm_config_", "node_env")))
    try:
        packages = {name: one for name, one in json.loads(project.lock.read_bytes())["packages"].items() if name}
        local = any(one.get("link") or not one.get("resolved", "http").startswith("http") for one in packages.values())
        files = (folder / "package.json", folder / ".npmrc", Path(user_config))
        read = [file.read_bytes() if file.exists() else None for file in files]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        # npm says best what is wrong with its files, and its oldest lock format lists no packages.
        return None
    if local or not packages or (folder / "binding.gyp").exists():
        return None
    key = hashlib.sha256(repr((read, variables)).encode()).hexdigest()[:16]
    return Modules(store, key, folder, {name: bool(one.get("hasInstallScript")) for name, one in packages.items()})
