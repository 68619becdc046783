"""The starter files are valid, fit the repository, and replace nothing unasked."""

from pathlib import Path

import pytest
import yaml
from runner.projects import CONFIG, commit, git, write

from behaviordiff.commands.init import write_starter
from behaviordiff.config.loading import load_config
from behaviordiff.config.settings import Config
from behaviordiff.model.failure import RunError


def test_starter_files(tmp_path):
    commit(
        tmp_path, {"package.json": {"dependencies": {"vite": "*"}}, "pnpm-lock.yaml": "", "playwright.config.ts": ""}
    )
    config, workflow, review = write_starter(tmp_path, force=False)
    assert "# tests: ./playwright.config.ts" in config.read_text()
    assert load_config(config) == Config()
    assert "Vite with pnpm" in config.read_text()
    assert workflow == tmp_path / ".github/workflows/behaviordiff.yml"
    read = yaml.safe_load(workflow.read_text())
    assert read["permissions"] == {"contents": "read", "pull-requests": "write", "actions": "read"}
    assert "github.event.pull_request.number" in read["concurrency"]["group"]
    assert read["jobs"]["compare"]["steps"][-1] == {"uses": "behaviordiff/behaviordiff@v1"}
    # scripts/check-workflows checks the example.
    assert review.read_text() == (Path(__file__).parents[2] / ".github/examples" / review.name).read_text()


def test_app_in_a_monorepo(tmp_path):
    commit(tmp_path, {"apps/a: b/index.html": ""})
    git(tmp_path, "branch", "--move", "master")
    config, workflow, review = write_starter(tmp_path / "apps/a: b", force=False)
    assert (config.parent.name, workflow.parent) == ("a: b", tmp_path / ".github/workflows")
    read = yaml.load(workflow.read_text(), yaml.BaseLoader)
    assert read["on"]["push"] == {"branches": ["master"]}
    assert read["jobs"]["compare"]["steps"][0]["with"] == {"working_directory": "apps/a: b"}
    second = yaml.load(review.read_text(), yaml.BaseLoader)
    assert second["on"]["workflow_run"]["workflows"] == [read["name"]]
    assert second["jobs"]["review"]["steps"] == read["jobs"]["compare"]["steps"]


def test_nothing_is_overwritten_unasked(tmp_path):
    config = write(tmp_path, {CONFIG: "mine"}) / CONFIG
    assert [path.name for path in write_starter(tmp_path, force=False)] == [
        "behaviordiff.yml",
        "behaviordiff.review.yml",
    ]
    with pytest.raises(RunError, match="already there"):
        write_starter(tmp_path, force=False)
    assert config.read_text() == "mine"
    assert config in write_starter(tmp_path, force=True)
    assert load_config(config) == Config()
