"""Writes the report's files into the run folder."""

from pathlib import Path

from behaviordiff.model.findings.delivery import Delivery
from behaviordiff.model.report import Report
from behaviordiff.report.formats.html import render_page
from behaviordiff.report.formats.markdown import render_comment
from behaviordiff.report.formats.plugins import run_reporters
from behaviordiff.report.media.diffs import diff_images


def write_report(report: Report, folder: Path, reporters: list[str], config_folder: Path) -> list[str]:
    """Write report.json, report.md, report.html, diffs/ and the reporters' files. Return the reporters' warnings."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.json").write_bytes(report.model_dump_json(indent=2).encode() + b"\n")
    (folder / "report.md").write_bytes(render_comment(report, Delivery()).encode())
    (folder / "report.html").write_bytes(render_page(report, folder, Delivery()).encode())
    diffs = folder / "diffs"
    for stale in diffs.glob("*.png"):
        stale.unlink()
    for name, image in diff_images(report, folder):
        diffs.mkdir(exist_ok=True)
        image.save(diffs / name, compress_level=3)
    return run_reporters(report, folder, reporters, config_folder)
