"""The command line: arguments in, exit status out."""

from behaviordiff.cli.commands import main

__all__ = ["main"]
