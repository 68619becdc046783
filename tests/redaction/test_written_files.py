"""What is hidden as the run folder is written."""

import json
from datetime import UTC, datetime

from command_line import behaviordiff

from behaviordiff.config.settings import Config
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Build, Run
from behaviordiff.model.sample import Sample
from behaviordiff.redaction.redactor import Redactor, digest_of

SECRET = "-".join(["made", "up", "4471", "fern"])
LIBRARY = """
def settings():
    made = "-".join(["made", "up", "{word}", "4471"])
    return dict(apiKey=made, password=4471 * {factor}, note="ghp" + "_" + "Fern0Fig1" * 4, url=f"db://a:{{made}}@b")

def split(text: str):
    return dict(token=text + "{word}")
"""


def test_a_secret_that_was_learnt_late_is_hidden_in_earlier_files(tmp_path):
    folder = RunFolder(tmp_path)
    place = folder.place("pr", f"/{SECRET}", "desktop")
    folder.save_sample(place, 1, Sample(url=f"/{SECRET}"), b"picture")
    (log := tmp_path / "logs/pr-start.log").parent.mkdir()
    log.write_text(f"got {SECRET} for section")
    Redactor([SECRET, "section"])
    assert folder.hide_late_secrets()
    (sample,) = folder.samples(place)
    assert (sample.url, log.read_text()) == (f"/{digest_of(SECRET)}", f"got {digest_of(SECRET)} for section")
    assert folder.picture(sample.screenshot) == b"picture"
    assert not folder.hide_late_secrets()


def test_the_stored_config_holds_no_secret_and_keeps_the_rest(tmp_path):
    env = {"API_KEY": SECRET, "DB": {"pr": f"postgres://app:{SECRET}b@db/pr"}, "NPM_TOKEN": "$TOKEN", "MODE": "test"}
    pages = [f"/reset?token={SECRET}{end}&page=2" for end in "cd"]
    config = Config.model_validate({"env": env, "commands": {"build": f"make {SECRET}"}, "pages": pages})
    side, now = Build(label=f"https://ada:{SECRET}e@shop.example"), datetime.now(UTC)
    folder = RunFolder(tmp_path)
    folder.save_run(Run(tool_version="1", base=side, pr=side, config=config, clock_start=now, started=now))
    assert "4471-fern" not in (tmp_path / "run.json").read_text()
    stored = folder.run()
    assert [page.name for page in stored.pages] == [page.name for page in config.pages]
    assert (stored.config.env["NPM_TOKEN"], stored.config.env["MODE"]) == ("$TOKEN", "test")
    assert stored.pages[0].url.endswith("]&page=2") and stored.pr.label.endswith("]@shop.example")


def test_what_functions_return_is_hidden_and_still_differs(tmp_path):
    for name, word, factor in (("old", "fern", 100003), ("new", "fig", 100019)):
        (tmp_path / f"{name}.py").write_text(LIBRARY.format(word=word, factor=factor))
    done = behaviordiff("functions", "--base", "old.py", "--pr", "new.py", "--out", "out", cwd=tmp_path)
    found = {one["symbol"]: one for one in json.loads((tmp_path / "out/report.json").read_text())["findings"]}
    assert "[hidden:" in found["settings"]["before"] != found["settings"]["after"]
    assert "fern" in found["split"]["before"]
    written = done.stdout + done.stderr + "".join(file.read_text() for file in (tmp_path / "out").glob("*.*"))
    assert not [one for one in ("made-up-f", "447113413", "447184949", "Fern0Fig1Fern0") if one in written]
