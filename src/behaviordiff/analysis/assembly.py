"""Runs the differs over a run folder and has the result judged."""

from collections import Counter

from behaviordiff.analysis.exploration import compare_explorations
from behaviordiff.analysis.flows import compare_flows
from behaviordiff.analysis.gathering import Gathering
from behaviordiff.analysis.pages import compare_page
from behaviordiff.diff.view import Setting
from behaviordiff.intelligence.judge import judge
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.report import Comparison, Report
from behaviordiff.model.run import Run


def build_report(folder: RunFolder, run: Run) -> Report:
    setting = Setting.of(run, folder.picture)
    gathering = Gathering()
    hidden: Counter[str] = Counter()
    pages = [compare_page(folder, run, page, setting, gathering, hidden) for page in run.pages]
    flows = compare_flows(folder, run, setting, gathering)
    explorations = compare_explorations(folder, run, setting, gathering)
    comparison = Comparison(
        findings=gathering.findings(),
        unstable=gathering.remarks("unstable"),
        not_compared=gathering.remarks("not_compared"),
        notes=gathering.remarks("notes"),
        hidden=dict(sorted(hidden.items())),
        pages=pages,
        flows=flows,
        explorations=explorations,
    )
    return judge(comparison, run)
