"""The environments in which a side's build makes source maps, and its server counts what runs."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from behaviordiff.runner.stacks.node.recipe import Project

_SCRIPTS = Path(__file__).parent / "js"
_SETS_OPTIONS = re.compile(r"NODE_OPTIONS|node-options")
_RESTRICTS_FILES = re.compile(r"--(experimental-)?permission\b")


class Preloads:
    """Has one side's commands load our scripts into Node, and leaves the project's files as they are."""

    def __init__(self, project: Project, root: Path, scratch: Path) -> None:
        self._project, self._root, self._scratch = project, root, scratch

    def for_build(self, line: str, env: dict[str, str], saved: Path | None) -> dict[str, str]:
        """What runs while pages are prerendered is filed in `saved`."""
        return self._preloading("build.cjs", line, env) | (self._settings(saved=saved) if saved else {})

    def for_server(self, line: str, env: dict[str, str], **paths: Path | None) -> dict[str, str]:
        """Each process sets the breakpoints in `planned`, answers on `socket`, and files the rest in `saved`."""
        # V8 counts no blocks in a function that comes from the compile cache.
        uncached = {"NODE_DISABLE_COMPILE_CACHE": "1"}
        return self._preloading("server.cjs", line, env) | self._settings(**paths) | uncached

    def _settings(self, **paths: Path | None) -> dict[str, str]:
        settings = {name: os.path.realpath(path) for name, path in (paths | {"root": self._root}).items() if path}
        return {"BEHAVIORDIFF_COVERAGE": json.dumps(settings)}

    def _preloading(self, script: str, line: str, env: dict[str, str]) -> dict[str, str]:
        own = env.get("NODE_OPTIONS", "")
        commands = "\n".join([line, *self._project.scripts.values(), self._npm_settings()])
        # Under Node's permission model, a preload that may not be read ends the process.
        if _RESTRICTS_FILES.search(f"{commands} {own}"):
            return env
        option = f"--require {json.dumps(str(_SCRIPTS / script), ensure_ascii=False)}"
        # Ours comes first, since some versions of Next.js pass only the last --require on to their workers.
        env = env | {"NODE_OPTIONS": f"{option} {own}".strip()}
        if _SETS_OPTIONS.search(commands) and (folder := self._stand_in(env)):
            env |= {"BEHAVIORDIFF_PRELOAD": option, "PATH": f"{folder}{os.pathsep}{env.get('PATH', os.defpath)}"}
        return env

    def _npm_settings(self) -> str:
        with suppress(OSError):
            return (self._project.workspace / ".npmrc").read_text(encoding="utf-8", errors="replace")
        return ""

    def _stand_in(self, env: dict[str, str]) -> Path | None:
        """A folder whose `node` puts the preload back."""
        folder = self._scratch / "preloading"
        if (folder / "node").exists():
            return folder
        try:
            # A version manager's `node` may search the path again, and would find ours.
            real = subprocess.run(
                ["node", "--print", "process.execPath"],
                cwd=self._project.folder,
                env=env | {"NODE_OPTIONS": ""},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=True,
                timeout=10,
            )
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "real-node").symlink_to(real.stdout.strip())
            shutil.copyfile(_SCRIPTS / "node.sh", folder / "node")
            (folder / "node").chmod(0o755)
        except (OSError, subprocess.SubprocessError):
            return None
        return folder
