"""The whole product, through its command."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import jsonschema
import psutil
import pytest
from command_line import COMMAND, behaviordiff, make_sides, report_in
from shop import page

from behaviordiff.model.report import Report
from behaviordiff.model.signals import CATEGORIES

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = behaviordiff("demo", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "behaviordiff-out"


@pytest.mark.slow
def test_demo_shows_every_category_of_a_page(demo):
    report = report_in(demo)
    jsonschema.validate(report, json.loads((ROOT / "docs/report.schema.json").read_text(encoding="utf-8")))
    assert {finding["category"] for finding in report["findings"]} == set(CATEGORIES) - {"function"}
    assert len({finding["id"] for finding in report["findings"]}) == len(report["findings"])


@pytest.mark.slow
def test_blocking_time_comes_with_its_interval_and_call_counts(demo):
    (finding,) = (one for one in report_in(demo)["findings"] if one["rule"] == "tbt")
    assert finding["metric"]["low"] > 100
    assert finding["details"][0].startswith("Function calls in one load")


@pytest.mark.slow
def test_compare_rebuilds_the_same_bytes_with_no_browser(demo, tmp_path, monkeypatch):
    copy = shutil.copytree(demo, tmp_path / "copy", ignore=shutil.ignore_patterns("report.*", "diffs"))
    monkeypatch.setenv("BEHAVIORDIFF_CHROMIUM", str(tmp_path / "none"))
    assert behaviordiff("compare", copy, "--fail-on", "never", cwd=tmp_path).returncode == 0
    for name in ("report.json", "report.md", "report.html"):
        assert (copy / name).read_bytes() == (demo / name).read_bytes()
    assert behaviordiff("compare", copy, "--fail-on", "regression", cwd=tmp_path).returncode == 1


def test_a_run_folder_of_version_1_opens(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    copy = shutil.copytree(ROOT / "fixtures/run-v1", tmp_path / "copy")
    done = behaviordiff("compare", copy, "--format", "json", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert {finding["category"] for finding in report["findings"]} == {"visual", "dom", "interaction"}
    assert [len(report[name]) for name in ("causes", "flows", "explorations", "notCompared")] == [5, 1, 1, 0]


@pytest.mark.parametrize("name", ["site", "lib"])
def test_a_run_folder_of_release_2_gives_the_findings_and_coverage_that_it_stored(tmp_path, name):
    copy = shutil.copytree(ROOT / "fixtures/release-2" / name, tmp_path / "copy")
    stored = Report.model_validate_json((copy / "report.json").read_bytes())
    report = Report.model_validate_json(behaviordiff("compare", copy, "--format", "json", cwd=tmp_path).stdout)

    def gist(report):
        findings = [(one.id, one.title, one.witness and one.witness.steps, one.videos) for one in report.findings]
        lines = [(file.path, file.ran, file.not_run) for file in report.coverage.files]
        return findings, lines, report.verdict, report.not_compared

    assert stored.findings and gist(report) == gist(stored)


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "run.json").write_text('{"formatVersion": 2}')
    done = behaviordiff("compare", tmp_path, cwd=tmp_path)
    assert done.returncode == 2
    assert "formatVersion" in done.stderr


@pytest.mark.slow
def test_shards_merge_and_a_missing_one_is_stated(tmp_path):
    files = {f"{name}.html": page() for name in "abc"}
    files["a.html"] = page("<button>Ask</button>")
    pr = {"a.html": page("<button>Ask</button>", js='onclick = () => console.error("No")'), "b.html": page()}
    explore = {"scenarioBudget": 1, "maxSteps": 1, "avoid": ["a"]}
    pages = [f"/{name}" for name in files]
    run = make_sides(tmp_path, files, pr, pages=pages, explore=explore, confirmationRuns=1, follow=False)
    for index in (1, 2):
        assert behaviordiff(*run, "--shard", f"{index}/2", "--out", f"part{index}", cwd=tmp_path).returncode == 0
    behaviordiff("merge", "part1", "part2", "--out", "whole", cwd=tmp_path)
    whole = report_in(tmp_path / "whole")
    findings = {(finding["page"], finding["rule"]): finding for finding in whole["findings"]}
    assert findings.keys() == {("a.html", "witness"), ("c.html", "gone")}
    videos = findings["a.html", "witness"]["videos"]
    assert [video["side"] for video in videos if (tmp_path / "whole" / video["path"]).is_file()] == ["base", "pr"]
    assert len(whole["pages"]) == len(whole["explorations"]) == 3

    assert behaviordiff("merge", "part2", "--out", "half", "--fail-on", "regression", cwd=tmp_path).returncode == 1
    half = report_in(tmp_path / "half")
    assert half["verdict"] == "inconclusive"
    assert [remark["text"] for remark in half["notCompared"]] == [f"/{n}.html: shard 1 of 2 is missing" for n in "ac"]
    assert (
        "both shard 2"
        in behaviordiff("merge", "part2", shutil.copytree(tmp_path / "part2", tmp_path / "again"), cwd=tmp_path).stderr
    )


@pytest.mark.slow
def test_a_server_that_dies_during_the_run_is_exit_2(tmp_path):
    server = """import http.server, os
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/fatal":
            print("out of ink", flush=True)
            os._exit(1)
        super().do_GET()
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
    base = {"index.html": page(), "server.py": server}
    run = make_sides(
        tmp_path,
        base,
        base | {"index.html": page(js='fetch("/fatal")')},
        commands={"start": f"{sys.executable} server.py"},
    )
    done = behaviordiff(*run, cwd=tmp_path)
    assert done.returncode == 2
    failure = json.loads((tmp_path / "behaviordiff-out/error.json").read_text())
    assert (failure["side"], "out of ink" in failure["logTail"]) == ("pr", True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_a_signal_ends_every_process(tmp_path, number):
    files = {"index.html": page(js="for (;;) {}")}
    run = make_sides(tmp_path, files, files)
    process = psutil.Popen([*COMMAND, *run], cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True)
    log = tmp_path / "behaviordiff-out/logs/pr-start.log"
    while process.poll() is None and not (log.exists() and log.read_text().count("GET / ") > 1):
        time.sleep(0.1)
    children = process.children(recursive=True)
    if number == signal.SIGINT:
        second = behaviordiff(*run, cwd=tmp_path)
        assert (second.returncode, "Another run" in second.stderr, log.exists()) == (2, True, True), second.stderr
    process.send_signal(number)
    printed = process.communicate(timeout=20)[1]
    assert number == signal.SIGKILL or (process.returncode, "interrupted" in printed) == (2, True)
    alive = psutil.wait_procs(children, timeout=5)[1]
    assert len(children) > 3
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_somebody_elses_files_are_not_cleared(tmp_path):
    (tmp_path / "videos").mkdir()
    (tmp_path / "videos/holiday.mp4").write_text("mine")
    done = behaviordiff("demo", "--out", ".", cwd=tmp_path)
    assert (done.returncode, "in the way" in done.stderr) == (2, True)
    assert (tmp_path / "videos/holiday.mp4").read_text() == "mine"


@pytest.mark.parametrize(
    ("config", "words", "message"),
    [
        ({"mask": ["p:nope("]}, [], "not valid CSS: p:nope("),
        ({}, ["--config", "behavoirdiff.yml"], "behavoirdiff.yml"),
        ({}, ["--shard", "4/3"], "--shard 4/3"),
        ({}, ["--page", "hom"], "no page named hom"),
    ],
)
@pytest.mark.slow
def test_bad_input_is_exit_2_and_keeps_the_last_run(tmp_path, config, words, message):
    run = make_sides(tmp_path, {"index.html": page()}, {"index.html": page()}, **config)
    last = shutil.copytree(ROOT / "fixtures/run-v1", tmp_path / "behaviordiff-out")
    files = set(last.rglob("*"))
    done = behaviordiff(*run, *words, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert files <= set(last.rglob("*"))
