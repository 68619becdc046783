from pathlib import Path

import pytest
import yaml

from behaviordiff.action.context import Inputs, read_inputs
from behaviordiff.model.failure import RunError


def test_action_yml_and_the_code_agree_on_inputs_and_defaults():
    declared = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())["inputs"]
    assert declared.keys() == Inputs.model_fields.keys()
    given = read_inputs({f"INPUT_{name.upper()}": entry.get("default", "") for name, entry in declared.items()})
    assert given == Inputs(github_token=given.github_token)


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("fail_on", "regressions", "'regression'"),
        ("comment", "true", "'always'"),
        ("shard", "4/3", "i/n"),
        ("shard", "0/3", "i/n"),
        ("pr_url", "file:///etc", "http"),
        ("retention_days", "0", "greater than 0"),
    ],
)
def test_a_wrong_input_is_named_with_what_would_do(name, value, advice):
    with pytest.raises(RunError, match=f"The input {name} is '{value}', but .*{advice}"):
        read_inputs({"INPUT_GITHUB_TOKEN": "t", f"INPUT_{name.upper()}": value})


def test_any_key_becomes_a_safe_and_distinct_one():
    keys = [Inputs(github_token="t", comment_key=key).key for key in ("web", "a b", "a/b", "x -->", "店", "x" * 300)]
    assert keys[0] == "web"
    assert len(set(keys)) == len(keys)
    assert all(key.isascii() and key.replace("-", "").isalnum() and "--" not in key and len(key) < 70 for key in keys)
