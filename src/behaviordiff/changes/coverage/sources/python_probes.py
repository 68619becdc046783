"""Counts a change in Python once a function worker reports the probe that `python_changes.py` planned for it."""

from collections.abc import Mapping
from typing import Any

from behaviordiff.changes.coverage.sources.interface import CoverageSource, Seen
from behaviordiff.changes.python_changes import PythonFile


class PythonProbes(CoverageSource[Mapping[str, Any]]):
    def read(self, evidence: Mapping[str, Any]) -> Seen:
        """Reads a worker's answer, which has the `lines` and the `probes` that ran in each file."""
        seen, probes = Seen(), evidence.get("probes", {})
        for file in self.files:
            if isinstance(file, PythonFile) and (file.path in evidence["lines"] or file.path in probes):
                seen.ran[file], seen.nearness[file] = set(probes.get(file.path, ())), 1
        return seen
