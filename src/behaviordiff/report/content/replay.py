"""The command that plays a witness again."""

import re

from behaviordiff.model.findings.finding import Finding


def replay_command(finding: Finding) -> str:
    """Empty unless the id is one plain word. A report may come from a fork, and no quoting is safe in every shell."""
    return f"behaviordiff replay {finding.id}" if re.fullmatch(r"[0-9A-Za-z]{1,64}", finding.id) else ""
