"""Chooses the Node on which the team's flows and tests run."""

import os
from pathlib import Path
from typing import NamedTuple

from behaviordiff.config.settings import Config
from behaviordiff.runner.checkout.sides import Checkouts
from behaviordiff.runner.environment import side_environment
from behaviordiff.runner.stacks.node.tools import project_node


class ScriptNode(NamedTuple):
    program: str | None
    """None for Playwright's own."""
    warnings: list[str]


def flows_node(checkouts: Checkouts) -> str | None:
    config = checkouts.config
    return script_node(checkouts.folder_for("interactions"), config).program if config.interactions else None


def script_node(folder: Path, config: Config) -> ScriptNode:
    """The project's, for which its native addons were built. Call it once the project's packages are installed."""
    env = side_environment("pr", config, "", {})
    tools = [str(parent / "node_modules/.bin") for parent in (folder, *folder.parents)]
    node = project_node(folder, env | {"PATH": os.pathsep.join([*tools, env.get("PATH", os.defpath)])})
    if node is None:
        return ScriptNode(None, [])
    # Our helper needs `require` to load an ES module, which these versions brought.
    if node.version >= (22, 12) or (20, 19) <= node.version < (21,):
        return ScriptNode(node.program, [])
    version = ".".join(map(str, node.version))
    warning = f"Flows and tests ran on Playwright's Node, since they need 20.19 or 22.12 and the project has {version}."
    return ScriptNode(None, [warning])
