"""The kinds of project that the run can build and serve."""

from pathlib import Path

from behaviordiff.runner.stacks.interface import Stack
from behaviordiff.runner.stacks.node.stack import NodeStack

STACKS: list[type[Stack]] = [NodeStack]
"""The first that detects a project is used. Node takes any folder, so it stays last."""


def detect_stack(folder: Path) -> type[Stack]:
    return next(stack for stack in STACKS if stack.detects(folder))
