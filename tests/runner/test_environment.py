"""What a side's commands get of the job's variables."""

from behaviordiff.config.settings import Config
from behaviordiff.runner.environment import side_environment


def test_name_of_the_container_is_no_address_to_listen_on(monkeypatch):
    monkeypatch.setenv("HOSTNAME", "3f2a9c1b7d04")
    assert "HOSTNAME" not in side_environment("pr", Config(), "", {})
    assert side_environment("pr", Config(env={"HOSTNAME": "127.0.0.1"}), "", {})["HOSTNAME"] == "127.0.0.1"
