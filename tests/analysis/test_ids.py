"""Ids stay as release 1 gave them, whatever the titles say."""

from pathlib import Path

from behaviordiff.analysis.assembly import build_report
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.report import Report
from behaviordiff.report.content.entries import list_entries

FOLDER = RunFolder(Path(__file__).parents[2] / "fixtures/run-v1")
RELEASE_1_IDS = [
    *["be2f875813cc", "589ee0ca2ad8", "3dfef0c4910c", "6f55a7ed51c9"],
    *["40c78ddd88af", "b41b21a022d7", "095b2aaca6e9", "b81244c3e98b"],
]


def built():
    return build_report(FOLDER, FOLDER.run())


def known_ids(report):
    """Release 1 told a flow's first divergence only as a DOM edit."""
    return [finding.id for finding in report.findings if finding.rule != "first-divergence"]


def test_a_run_of_release_1_keeps_its_ids():
    assert known_ids(built()) == RELEASE_1_IDS


def test_rewording_the_titles_changes_no_id_and_no_cause(monkeypatch):
    causes = [(cause.findings, cause.effects) for cause in built().causes]
    monkeypatch.setattr("behaviordiff.diff.titles.describe", lambda seen: "Reworded")
    report = built()
    assert {finding.title for finding in report.findings} == {"Reworded"}
    assert known_ids(report) == RELEASE_1_IDS
    assert [(cause.findings, cause.effects) for cause in report.causes] == causes


def test_a_report_without_evidence_loads_and_reads_the_same():
    def lines(report):
        shown = (line for entry in list_entries(report) for line in entry.lines)
        return [(line.title, line.where, line.action, line.values, line.details) for line in shown]

    report = built()
    old = Report.model_validate_json(report.model_dump_json(exclude={"findings": {"__all__": {"evidence"}}}))
    assert not any(finding.evidence for finding in old.findings)
    assert lines(old) == lines(report)
