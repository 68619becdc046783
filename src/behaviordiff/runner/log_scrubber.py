"""Takes secrets and terminal codes out of what a command prints."""

from collections.abc import Callable, Mapping

from behaviordiff.redaction.redactor import for_commands


def scrubber(*environments: Mapping[str, str]) -> Callable[[str], str]:
    return for_commands(*environments).log
