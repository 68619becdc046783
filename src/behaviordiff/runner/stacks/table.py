"""The kinds of project that the run can build and serve."""

from behaviordiff.runner.checkout.sides import Checkout
from behaviordiff.runner.stacks.generators import Hugo
from behaviordiff.runner.stacks.interface import Stack
from behaviordiff.runner.stacks.node.stack import NodeStack
from behaviordiff.runner.stacks.python.sites import MkDocs, Sphinx
from behaviordiff.runner.stacks.ruby.apps import Jekyll
from behaviordiff.runner.stacks.servers import SERVERS
from behaviordiff.runner.stacks.split import Split

STACKS: list[type[Stack]] = [Split, *SERVERS, Hugo, Jekyll, MkDocs, Sphinx, NodeStack]
"""The first that detects a project is used. Node takes any folder, so it stays last."""


def detect_stack(checkout: Checkout) -> type[Stack]:
    """A config that says how to serve the app is taken at its word, which is what the stack for Node does."""
    assert checkout.folder
    if checkout.config.static or (checkout.config.commands.start or "").strip():
        return NodeStack
    return next(stack for stack in STACKS if stack.detects(checkout.folder))
