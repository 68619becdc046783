"""Has a side's commands load our scripts into Node, and leaves the project's files as they are."""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from behaviordiff.runner.stacks.node.recipe import Project
from behaviordiff.runner.stacks.node.tools import project_node

_SCRIPTS = Path(__file__).parent / "js"
_SETS_OPTIONS = re.compile(r"NODE_OPTIONS|node-options")
_RESTRICTS_FILES = re.compile(r"--(experimental-)?permission\b")


def add_preload(script: str, line: str, env: dict[str, str], project: Project, scratch: Path) -> dict[str, str]:
    """Returns `env` with what makes each Node process of the command `line` load one of the scripts in js/."""
    own, npm_settings = env.get("NODE_OPTIONS", ""), ""
    with suppress(OSError):
        npm_settings = (project.workspace / ".npmrc").read_text(encoding="utf-8", errors="replace")
    commands = "\n".join([line, *project.scripts.values(), npm_settings])
    # Under Node's permission model, a preload that may not be read ends the process.
    if _RESTRICTS_FILES.search(f"{commands} {own}"):
        return env
    option = f"--require {json.dumps(str(_SCRIPTS / script), ensure_ascii=False)}"
    # Ours comes first, since some versions of Next.js pass only the last --require on to their workers.
    env = env | {"NODE_OPTIONS": f"{option} {own}".strip()}
    folder = scratch / "preloading"
    if _SETS_OPTIONS.search(commands) and _install_node_wrapper(folder, project.folder, env):
        env |= {"BEHAVIORDIFF_PRELOAD": option, "PATH": f"{folder}{os.pathsep}{env.get('PATH', os.defpath)}"}
    return env


def _install_node_wrapper(folder: Path, cwd: Path, env: dict[str, str]) -> bool:
    """Writes a `node` that puts the preload back after a script has set NODE_OPTIONS. False if that failed."""
    if (folder / "node").exists():
        return True
    # A version manager's `node` may search the path again, and would find ours. So the link goes to the real program.
    if not (node := project_node(cwd, env)):
        return False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "real-node").symlink_to(node.program)
        shutil.copyfile(_SCRIPTS / "node.sh", folder / "node")
        (folder / "node").chmod(0o755)
    except OSError:
        return False
    return True
