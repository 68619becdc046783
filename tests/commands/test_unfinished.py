"""A run that ends early reports what it had confirmed, and nothing else."""

import json
import signal
import subprocess
import sys

import pytest
from command_line import COMMAND, behaviordiff, make_sides, report_in
from shop import page

pytestmark = pytest.mark.slow
SERVER = """
import http.server, os
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/later.html":
            os._exit(1)
        super().do_GET()
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


def shop(price, script=""):
    home = page(f'<p>{price}</p><a href="/later.html">Later</a>')
    return {"index.html": home, "later.html": page(f"<p>From {price}</p>", js=script), "server.py": SERVER}


def test_a_server_that_dies_in_mid_search_leaves_the_findings_so_far(tmp_path):
    start = {"start": f"{sys.executable} server.py"}
    done = behaviordiff(*make_sides(tmp_path, shop("£4"), shop("£40"), commands=start), cwd=tmp_path)
    out = tmp_path / "behaviordiff-out"
    report = report_in(out)
    assert (done.returncode, json.loads((out / "error.json").read_text())["side"]) == (2, "pr")
    assert {(finding["page"], finding["after"]) for finding in report["findings"]} == {("home", "£40")}
    assert "pr server died" in report["endedEarly"] and "pr server died" in report["notCompared"][0]["text"]
    assert behaviordiff("compare", out, cwd=tmp_path).returncode == 0 and report_in(out) == report


def test_an_interrupted_run_is_no_pass_and_reports_nothing_unconfirmed(tmp_path):
    slow = "const until = performance.now() + 3000; while (performance.now() < until);"
    base = shop("£4", slow)
    pr = base | {"later.html": shop("£40", slow)["later.html"]}
    run = make_sides(tmp_path, base, pr, pages=["/", "/later.html"], failOn="regression")
    first_capture = tmp_path / "behaviordiff-out/samples"
    with subprocess.Popen([*COMMAND, *run], cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True) as process:
        while len(list(first_capture.glob("later*/small/*/1.json"))) < 2:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
        process.send_signal(signal.SIGINT)
        assert (b"report.html" in process.communicate(timeout=60)[1], process.returncode) == (True, 2)
    report = report_in(tmp_path / "behaviordiff-out")
    assert (report["verdict"], report["blocked"], report["findings"]) == ("inconclusive", True, [])
    assert [(one["url"], one["compared"]) for one in report["pages"]] == [("/", True), ("/later.html", False)]


def test_interrupted_calls_keep_the_exports_that_were_compared(tmp_path):
    for side, fee in (("base", 4), ("pr", 40)):
        (tmp_path / side).mkdir()
        slow = f"def spin(count: int) -> int:\n    while True:\n        count += {fee}\n"
        (tmp_path / side / "a.py").write_text(f"def fee(count: int) -> int:\n    return count * {fee}\n")
        (tmp_path / side / "z.py").write_text(slow)
    words = [*COMMAND, "functions", "--base", "base", "--pr", "pr"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        next(line for line in process.stderr if "fee differs" in line)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    report = report_in(tmp_path / "behaviordiff-out")
    assert (process.returncode, report["endedEarly"]) == (2, "The run was interrupted.")
    assert [finding["symbol"] for finding in report["findings"]] == ["fee"]
