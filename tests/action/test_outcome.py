import os

from loopback_github.reports import make_report

from behaviordiff.action.outcome import CommandResult, copy_plain_files, read_result
from behaviordiff.model.failure import Failure


def test_only_plain_files_are_collected(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret").write_text("secret")
    (written := tmp_path / "written").mkdir()
    (written / "logs").mkdir()
    (written / "logs/pr.log").write_text("log")
    (written / "report.json").symlink_to(outside / "secret")
    (written / "samples").symlink_to(outside)
    (written / "a:b").touch()
    os.mkfifo(written / "pipe")
    [notice] = copy_plain_files(written, os.getuid(), tmp_path / "collected")
    assert [file.name for file in (tmp_path / "collected").rglob("*")] == ["logs", "pr.log"]
    assert notice.endswith(": 4.")


def test_a_folder_that_is_a_link_or_holds_anothers_files_gives_nothing(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret").write_text("secret")
    (tmp_path / "link").symlink_to(outside)
    copy_plain_files(tmp_path / "link", os.getuid(), tmp_path / "first")
    copy_plain_files(outside, os.getuid() + 1, tmp_path / "second")
    assert not [*(tmp_path / "first").iterdir(), *(tmp_path / "second").iterdir()]


def test_a_report_that_is_not_valid_is_a_failure(tmp_path):
    (tmp_path / "report.json").write_text('{"verdict": "equivalent"}')
    assert isinstance(read_result(tmp_path), Failure)


def test_a_report_wins_over_a_failure_only_if_its_run_ended_early(tmp_path):
    (tmp_path / "error.json").write_text(Failure(message="The server died.").model_dump_json())
    (tmp_path / "report.json").write_text(make_report().model_dump_json())
    assert isinstance(read_result(tmp_path), Failure)
    report = make_report().model_copy(update={"ended_early": "The server died."})
    (tmp_path / "report.json").write_text(report.model_dump_json())
    assert read_result(tmp_path).ended_early == "The server died."
    assert CommandResult(report, 2, tmp_path).replace_report(report.model_copy(update={"blocked": True})).status == 2
