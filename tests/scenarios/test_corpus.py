"""The corpus as it is stored and looked up."""

import pytest

from behaviordiff.model.steps.scenario import File, Target
from behaviordiff.scenarios.actions.mouse import Click
from behaviordiff.scenarios.actions.uploading import Upload
from behaviordiff.scenarios.corpus import Corpus

PAY, HELP = (Click(target=Target(role="button", name=name)) for name in ("Pay", "Help"))


def test_the_scenario_of_the_function_around_a_line_comes_first(tmp_path):
    corpus = Corpus(tmp_path / "corpus.json")
    corpus.add("/", (HELP,), [("cart.js", 24)])
    corpus.add("/cart", (HELP, PAY), [("cart.js", 10), ("tax.js", 1)])
    assert corpus.save()
    found = Corpus(tmp_path / "corpus.json").find_nearest("cart.js", {20})
    assert [(entry.url, entry.actions) for entry in found] == [("/cart", (HELP, PAY)), ("/", (HELP,))]


def test_a_newer_way_to_a_function_replaces_the_older_one(tmp_path):
    for action in (HELP, PAY):
        corpus = Corpus(tmp_path / "corpus.json")
        corpus.add("/", (action,), [("cart.js", 1)])
        corpus.save()
    assert [entry.actions for entry in Corpus(tmp_path / "corpus.json").find_nearest("cart.js", {1})] == [(PAY,)]


def test_no_upload_and_no_address_with_a_secret_is_kept(tmp_path):
    corpus = Corpus(tmp_path / "corpus.json")
    corpus.add("/", (Upload(target=PAY.target, file=File(name="customers.csv", content="Ada")),), [("a.js", 1)])
    corpus.add("/?access_token=Zx81kQp02LmVa93TtYb7", (PAY,), [("a.js", 1)])
    assert corpus.added == []


@pytest.mark.parametrize("text", [b"", b"\xff{", b'{"formatVersion": 2}', b'{"entries": [{"url": 1}]}'])
def test_a_file_that_cannot_be_read_counts_as_empty(tmp_path, text):
    (tmp_path / "corpus.json").write_bytes(text)
    assert Corpus(tmp_path / "corpus.json").find_nearest("a.js", {1}) == []


def test_version_1_opens(tmp_path):
    action = '{"use": "click", "target": {"role": "button", "name": "Pay"}}'
    entry = '{"url": "/", "actions": [' + action + '], "functions": {"a.js": [1]}}'
    (tmp_path / "corpus.json").write_text('{"formatVersion": 1, "entries": [' + entry + "]}")
    assert Corpus(tmp_path / "corpus.json").find_nearest("a.js", {1})[0].actions == (PAY,)
