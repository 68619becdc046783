"""Keeps what `npm ci` installed as an archive, since even from its store npm takes most of the time to unpack again.

The archive is made before any build runs, and only where the key holds all that the install reads. It is named after
its checksum. The packages' install scripts run anew on each use, as they may read the project's sources.
"""

import asyncio
import hashlib
import json
import os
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
_OWN_SCRIPTS = {"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"}

Shell = Callable[[str], Awaitable[bool]]
"""Runs a command in the project's folder, and tells whether it succeeded."""


@dataclass(frozen=True)
class Modules:
    store: Path
    key: str
    project: Path
    scripted: list[str]
    """The folders of the packages that have install scripts."""

    async def provide(self, install: Callable[[], Awaitable[None]], shell: Shell) -> bool:
        """Unpacks the archive and returns True, or else installs and makes one."""
        if await self._unpack(shell):
            return True
        async with turn_at(self.store):
            # The other side may have installed in the meantime.
            if await self._unpack(shell):
                return True
            await install()
            await self._pack(shell)
        return False

    async def _unpack(self, shell: Shell) -> bool:
        for archive in self.store.glob(f"modules-{self.key}-*.tar"):
            with suppress(OSError):
                unpacking = f"rm -rf node_modules && tar -xf {shlex.quote(str(archive))}"
                if archive == await self._name_for(archive) and await shell(unpacking) and await self._rebuild(shell):
                    os.utime(archive)
                    return True
                archive.unlink()
        return False

    async def _rebuild(self, shell: Shell) -> bool:
        return not any((self.project / one).exists() for one in self.scripted) or await shell("npm rebuild")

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
    """None where the project's own files take part in the install: as scripts, workspaces or local packages."""
    project, folder = recipe.project, recipe.install_folder
    if recipe.install != NPM.install or project.manager is not NPM or not project.lock:
        return None
    if not folder == project.workspace == project.folder or _OWN_SCRIPTS & project.scripts.keys():
        return None
    user_config = env.get("npm_config_userconfig") or env.get("NPM_CONFIG_USERCONFIG") or f"{env.get('HOME')}/.npmrc"
    variables = sorted(one for one in env.items() if one[0].lower().startswith(("npm_config_", "node_env")))
    try:
        packages = {name: one for name, one in json.loads(project.lock.read_bytes())["packages"].items() if name}
        local = any(one.get("link") or one.get("resolved", "").startswith("file:") for one in packages.values())
        files = (folder / "package.json", folder / ".npmrc", Path(user_config))
        read = [file.read_bytes() if file.exists() else None for file in files]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        # npm says best what is wrong with its files, and its oldest lock format lists no packages.
        return None
    if local or not packages or (folder / "binding.gyp").exists():
        return None
    key = hashlib.sha256(repr((read, variables)).encode()).hexdigest()[:16]
    return Modules(store, key, folder, [name for name, one in packages.items() if one.get("hasInstallScript")])
