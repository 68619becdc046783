"""The entry point as the runner starts it: a process of its own, with real builds."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest
from loopback_github.web import Reply

pytestmark = pytest.mark.slow

TINY = {"viewports": [{"name": "tiny", "width": 200, "height": 150}], "static": "."}


def page(text):
    return f"<!doctype html><html lang=en><title>Shop</title><main><h1>{text}</h1></main>"


def configure(**keys):
    return {"behaviordiff.config.yml": json.dumps(TINY | keys)}


@pytest.fixture
def start(tmp_path):
    def start(job, **variables):
        own = {"HOME": os.environ["HOME"], "TMPDIR": str(tmp_path), "BEHAVIORDIFF_CACHE": str(job.folder / "cache")}
        return subprocess.Popen(
            [sys.executable, "-I", "-m", "behaviordiff.action"],
            cwd=job.workspace,
            env=os.environ | job.environment | own | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


@pytest.fixture
def act(start):
    def act(job, status, **variables):
        process = start(job, **variables)
        log = process.communicate(timeout=180)[0]
        assert (process.returncode, "Traceback" in log) == (status, False), log
        return log

    return act


def test_a_blocked_pull_request_is_accepted_and_stays_so_until_its_value_changes(hub, act):
    app = configure(commands={"install": 'mkdir -p "$npm_config_cache/kept"'}, timing=False, confirmationRuns=1)
    app |= {"package.json": "{}", "package-lock.json": "{}", "index.html": page("Old prices")}
    hub.push({f"web/{name}": text for name, text in app.items()})
    run = hub.pull_request({"web/index.html": page("New prices")})
    job = hub.prepare(run, depth=1, working_directory="web", fail_on="change")
    act(job, 1)
    assert "New prices" in hub.comments()[0]
    assert job.outputs["verdict"] == "changed"
    assert json.loads((job.workspace / job.outputs["report_path"]).read_text())["pr"]["commit"] == run.sha
    assert [item.name.removeprefix("behaviordiff-web-") for item in hub.storage.artifacts] == [
        "report.html",
        "screenshots",
        "data",
    ]
    assert [cache.finalized for cache in hub.storage.caches] == [True]

    hub.finish(run, "failure")
    hub.rest.roles["mia"] = "write"
    fetches = len(hub.server.requests("git-upload-pack"))
    act(hub.prepare(hub.say("mia", "/behaviordiff accept"), working_directory="web"), 0)
    assert hub.rest.runs[run.summary["id"]]["run_attempt"] == 2
    act(job := hub.prepare(run.again(), working_directory="web", fail_on="change"), 0)
    assert len(hub.server.requests("git-upload-pack")) == fetches
    accepted = {"by": "mia", "commit": run.summary["head_sha"]}
    report = json.loads((job.workspace / job.outputs["report_path"]).read_text())
    assert (report["verdict"], [one["accepted"] for one in report["findings"]]) == ("changed", [accepted] * 2)
    said = f"mia accepted entry 1 at {accepted['commit'][:7]}"
    assert said in hub.comments()[0].replace("`", "")
    assert said.encode() in hub.storage.named("behaviordiff-web-report.html").blob.content

    act(hub.prepare(hub.pull_request({"README.md": "Hello"}), working_directory="web", fail_on="change"), 0)
    assert said in hub.comments()[0].replace("`", "")
    assert "nothing new" in hub.comments()[0]

    run = hub.pull_request({"web/index.html": page("Newer prices")})
    act(hub.prepare(run, working_directory="web", fail_on="change"), 1)
    assert "mia" not in hub.comments()[0]
    assert "1 new, 1 gone" in hub.comments()[0]


def test_a_build_gets_the_workflows_variables_but_no_token_and_no_voice(hub, act):
    build = "env > $SEEN; echo '::error::forged'; echo 'a ##[warning]forged'; echo missing semicolon; exit 3"
    hub.push({"index.html": page("Shop")} | configure())
    job = hub.prepare(hub.pull_request(configure(commands={"build": build})))
    token = job.environment["INPUT_GITHUB_TOKEN"]
    log = act(job, 2, SEEN=str(job.folder / "seen"), API_BASE="kept", ALIAS=f"Bearer {token}")
    seen = (job.folder / "seen").read_text()
    assert "API_BASE=kept" in seen
    for withheld in (token, job.environment["ACTIONS_RUNTIME_TOKEN"], "file_commands"):
        assert withheld not in seen
    assert "forged" in log
    assert not [line for line in log.splitlines() if line.lstrip().startswith("::error::") or "##[" in line]
    assert "missing semicolon" in hub.comments()[0], log
    assert "pr" in hub.comments()[0].split("missing semicolon")[0]
    assert "error.json" in hub.storage.named("behaviordiff-data").files
    assert job.outputs["verdict"] == "error"


@pytest.mark.parametrize("thread", [0, -1], ids=["main thread", "another thread"])
def test_a_cancel_ends_even_a_stubborn_daemon(hub, start, thread):
    build = "trap '' TERM INT; (setsid env -i sleep 120 & echo $! > $PID.new; mv $PID.new $PID); sleep 120"
    hub.push({"index.html": page("Shop")} | configure())
    job = hub.prepare(hub.pull_request(configure(commands={"build": build})))
    process = start(job, PID=str(job.folder / "pid"))
    while not (job.folder / "pid").exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.05)
    started = [psutil.Process(int((job.folder / "pid").read_text())), *psutil.Process(process.pid).children(True)]
    # The kernel may give a signal to any thread, and prefers the one whose id it was sent to.
    receiver = psutil.Process(process.pid).threads()[thread].id
    os.kill(receiver, signal.SIGINT)
    os.kill(receiver, signal.SIGTERM)
    # The runner's 7.5 s are held in scripts/check-image, as here the machine may be busy.
    process.communicate(timeout=30)
    assert not [child for child in started if child.is_running()]
    assert not hub.comments()


def test_a_forks_code_is_not_even_fetched_under_pull_request_target(hub, act):
    job = hub.prepare(replace(hub.pull_request({"a": "1"}, fork=True), event_name="pull_request_target"))
    assert "::error title=BehaviorDiff::A fork's code is not built" in act(job, 2)
    assert not hub.server.exchanges
    assert job.outputs == {"verdict": "error"}


@pytest.mark.parametrize("name", ["config", "working_directory"])
def test_a_path_may_not_lead_out_of_the_repository(hub, act, tmp_path, name):
    act(hub.prepare(hub.pull_request({"link": tmp_path}), **{name: "link"}), 2)
    assert "leads out of the repository" in hub.comments()[0]


def test_preview_deployments_take_the_place_of_the_builds(hub, act):
    hub.push(configure(healthCheck={"timeout": 1}, commands={"build": "echo built; exit 1"}))
    urls = {f"{side}_url": f"{hub.server.url}/preview-{side}" for side in ("base", "pr")}
    hub.server.fail("GET /preview", Reply(503), times=999)
    act(hub.prepare(hub.pull_request({"a": "1"}), **urls), 2)
    assert "/preview-" in hub.comments()[0]
    assert "echo built" not in hub.comments()[0]


def test_shards_make_one_comment_that_states_the_missing_one(hub, act):
    pages = [{"url": "/a.html", "name": "a"}, {"url": "/b.html", "name": "b"}]
    hub.push({"a.html": page("A"), "b.html": page("B")} | configure(pages=pages, timing=False))
    lost = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 3\n"
    run = hub.pull_request({".gitattributes": "*.psd filter=lfs", "logo.psd": lost})
    act(hub.prepare(run, shard="1/2"), 0)
    assert not hub.comments()
    act(job := hub.prepare(run, shard="merge", fail_on="regression"), 1)
    assert job.outputs["verdict"] == "inconclusive"
    # The other page and the file in LFS are the two that were not.
    assert "1 of 3 compared" in hub.comments()[0]
    assert "its content could not be fetched for pr" in hub.comments()[0]


def test_shards_that_all_failed_give_their_failure(hub, act):
    run = hub.pull_request({"a": "1"})
    act(hub.prepare(run, shard="1/2", config="absent.yml"), 2)
    act(hub.prepare(run, shard="merge"), 2)
    assert "names nothing in the commit" in hub.comments()[0]
