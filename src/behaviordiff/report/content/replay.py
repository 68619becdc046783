"""The command that plays a witness again."""

import re

from behaviordiff.model.findings.finding import Finding


def replay_command(finding: Finding) -> str:
    """Returns the command, or nothing if the id is not one plain word, since a report may come from a fork."""
    return f"behaviordiff replay {finding.id}" if re.fullmatch(r"[0-9A-Za-z]{1,64}", finding.id) else ""
