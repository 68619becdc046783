"""Whatever differs between the two builds is shown, followed or listed."""

import sys

import pytest
from command_line import behaviordiff, make_sides, report_in

pytestmark = pytest.mark.slow
# Like MkDocs, it is no part of the app's code. Each build has other hashes and times.
GENERATOR = """
import json, time, uuid
from pathlib import Path

Path("site").mkdir()
script, footer = f"app-{uuid.uuid4().hex[:8]}.js", Path("theme.cfg").read_text()
Path("site", script).write_text(f"var module = {time.time_ns() % 9973};")
texts = {page.stem: page.read_text() for page in Path("docs").iterdir()}
for name, text in texts.items():
    if name == "rates":
        Path("site/rates.csv").write_text(text)
        continue
    Path("site", name + ".html").write_text(
        f'<!doctype html><html lang="en"><title>Care</title><link rel="icon" href="data:,">'
        f'<script src="/{script}"></script><main><h1>{name}</h1><p>{text}</p></main><footer>{footer}</footer></html>'
    )
Path("site/search.json").write_text(json.dumps([text for name, text in sorted(texts.items()) if name != "rates"]))
Path("site/version.json").write_text(json.dumps({"id": str(uuid.uuid4()), "at": round(time.time())}))
"""
SITE = {"make.cfg": GENERATOR, "theme.cfg": "By Fern", "README.md": "A site", "docs/rates.md": "soil,4"} | {
    f"docs/{name}.md": f"All about {name}" for name in ("index", "water", "light", "soil", "pots")
}
BUILD = {"build": f"{sys.executable} make.cfg"}


def compare(folder, edits, **config):
    config = {"commands": BUILD, "static": "site", "confirmationRuns": 2} | config
    done = behaviordiff(*make_sides(folder, SITE, SITE | edits, **config), cwd=folder)
    assert done.returncode == 0, done.stderr
    return report_in(folder / "behaviordiff-out"), (folder / "behaviordiff-out/report.md").read_text()


def test_edited_pages_are_followed_and_what_no_page_shows_is_listed(tmp_path):
    edits = {"docs/water.md": "Every 70 days", "docs/light.md": "In the shade", "docs/rates.md": "soil,400"}
    report, _ = compare(tmp_path, edits | {"theme.cfg": "By Fig"})
    coverage = report["coverage"]
    # The footer changed on every page, and the first has shown that.
    assert sorted(coverage["addedPages"]) == ["light.html", "water.html"]
    assert {"Every 70 days", "In the shade"} <= {finding["after"] for finding in report["findings"]}
    assert [file["path"] for file in coverage["notMeasured"]] == ["theme.cfg", "site/rates.csv"]
    assert {"site/search.json", "site/soil.html"} <= set(coverage["shown"])


def test_the_pages_of_a_server_of_its_own_are_listed_when_following_is_off(tmp_path):
    commands = BUILD | {"start": f"{sys.executable} -m http.server --bind 127.0.0.1 -d site $PORT"}
    report, comment = compare(
        tmp_path, {"docs/water.md": "Every 70 days"}, commands=commands, static=None, follow=False
    )
    assert [file["path"] for file in report["coverage"]["notMeasured"]] == ["site/water.html"]
    assert comment.startswith("## ❓")


def test_hashes_and_times_of_a_build_keep_the_tick(tmp_path):
    report, comment = compare(tmp_path, {"README.md": "A site on plants"})
    coverage = report["coverage"]
    assert (coverage["addedPages"], coverage["notMeasured"]) == ([], [])
    assert [(file["path"], file["byName"]) for file in coverage["notCounted"]] == [("README.md", True)]
    assert comment.startswith("## ✅") and "Taken for documentation, by name" in comment
