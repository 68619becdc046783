"""A run that ends early reports what it had confirmed, and nothing else."""

import json
import signal
import subprocess
import sys

import pytest
from commands import COMMAND, behaviordiff, make_sides, report_in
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
