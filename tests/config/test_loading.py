"""Untidy config files read like clean ones, and wrong ones say where they are wrong."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from behaviordiff.config.loading import find_config, known_keys, load_config
from behaviordiff.config.schema import config_schema
from behaviordiff.config.settings import Commands, Config, Discover, Explore, SideValues
from behaviordiff.model.failure import RunError

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "configuration.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def load(tmp_path):
    def load(text: str | bytes) -> Config:
        file = tmp_path / "behaviordiff.config.yml"
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        config = load_config(file)
        assert Config.model_validate_json(config.model_dump_json()) == config
        return config

    return load


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Nothing yet\n",
        "---\n",
        "pages:\nviewports: []\ncommands:\nthresholds: { lcp: }\nstatic: ''\nfailOn: ~\nexplore: false\n",
        "version: '1'\nconfirmationRuns: '3'\nthresholds: { cls: '0.05' }\npages: [{ url: /, name: }]\n",
    ],
)
def test_empty_and_quoted_values_are_the_defaults(load, text):
    assert load(text) == load_config(None) == Config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_saved_on_windows(load, encoding):
    config = load("pages:\r\n  - url: über\r\n    name: Übersicht / 首页\r\n".encode(encoding))
    assert [(page.url, page.name) for page in config.pages] == [("/über", "Übersicht / 首页")]


@pytest.mark.parametrize(
    ("given", "url", "name"),
    [
        ("/", "/", "home"),
        ("login", "/login", "login"),
        ("./docs/intro/", "/docs/intro/", "docs/intro"),
        ("'#/cart'", "/#/cart", "#/cart"),
        ("404", "/404", "404"),
        ("https://shop.example/cart?step=2", "/cart?step=2", "cart?step=2"),
        ("{ url: /caf%C3%A9 }", "/caf%C3%A9", "café"),
        ("{ url: /a, name: no }", "/a", "no"),
        ("{ url: /a, name: 1.10 }", "/a", "1.10"),
    ],
)
def test_page_forms(load, given, url, name):
    (page,) = load(f"pages:\n  - {given}\n").pages
    assert (page.url, page.name) == (url, name)


def test_empty_command_is_skipped_and_absent_one_is_worked_out(load):
    assert load("commands:\n  install:\n  build: ''\n").commands == Commands(install="", build="", start=None)
    assert load("commands: { install: false, build: true }").commands == Commands(install="", build="true")


@pytest.mark.parametrize("value", ["", "{}", "true"])
def test_empty_explore_is_on(load, value):
    assert load(f"explore: {value}").explore == Explore()


def test_short_forms(load):
    config = load("discover: links\nbasePath: docs/\nenv: { A: 1, B: { pr: '007' }, C: }")
    assert config.discover == Discover(source="links")
    assert config.base_path == "/docs"
    assert config.env == {"A": "1", "B": SideValues(pr="007"), "C": ""}


def test_anchors_and_merges(load):
    config = load("viewports:\n  - &wide { name: a, width: 900, height: 600 }\n  - { <<: *wide, name: b }\n")
    assert [(each.name, each.width) for each in config.viewports] == [("a", 900), ("b", 900)]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("version: 1\ntreshholds: { lcp: 1 }", 2, ["`treshholds`", "`thresholds`"]),
        ("version: 1\ntreshholds:", 2, ["`treshholds`", "`thresholds`"]),
        ("pages:\n  - url: /\n    nmae: x", 3, ["`pages[0].nmae`", "`pages.name`"]),
        ("fail_on: never", 1, ["`failOn`"]),
        ("start: node server.js", 1, ["`commands.start`"]),
        ("failOn: never\n\nfailOn: change", 3, ["`failOn`", "line 1"]),
        ("pages:\n  - { url: /, name: home }\n  - { url: /a, name: home }", 3, ["`pages[1].name`", "'home'"]),
        ("viewports:\n  - &a { name: a, width: 99, height: 99 }\n  - { <<: *a }", 3, ["`viewports[1].name`"]),
        ("viewports:\n  - name: a\n    width: 0\n    height: 99", 3, ["`viewports[0].width`", "50"]),
        ("viewports:\n  - { name: a, width: 99 }", 2, ["`viewports[0].height` is missing"]),
        ("pages:\n  - file:///etc/hosts", 2, ["`pages[0]`", "http(s)"]),
        ("pages:\n  - { url: 'javascript:void(0)', name: a }", 2, ["`pages[0].url`"]),
        ("pages:\n  - //other.example/a", 2, ["`pages[0]`"]),
        ("pages: /login", 1, ["`pages` must be a list"]),
        ("mask:\n  - #advert", 2, ["`mask[0]`", "quotes"]),
        ("thresholds:\n  lcp: 200ms", 2, ["`thresholds.lcp`", "'200ms'"]),
        ("thresholds:\n  lcp: -1", 2, ["`thresholds.lcp`"]),
        ("thresholds:\n  lcp: inf", 2, ["`thresholds.lcp`"]),
        ("ports:\n  base: 3000\n  pr: 3000", 3, ["`ports.pr`"]),
        ("ports: { pr: 70000 }", 1, ["`ports.pr`", "65535"]),
        ("confirmationRuns: 0", 1, ["`confirmationRuns`"]),
        ("failOn: always", 1, ["'regression'", "'always'"]),
        ("version: 2", 1, ["`version`"]),
        ("version: 1\nsetup: signIn", 2, ["`setup`", "`interactions`"]),
        ("commands: { start: x }\nstatic: dist", 2, ["`static`", "`commands.start`"]),
        ("timing:\n  viewports: [tablet]", 2, ["'tablet'", "desktop, mobile"]),
        ("env:\n  A B: c", 2, ["`env.A B`", "name"]),
        ("env:\n  A: { head: c }", 2, ["`env.A`", "base"]),
        ("pages:\n\t- /", 2, ["not valid YAML"]),
        ("- /login", 1, ["keys and values"]),
        ("mask: &a [*a]", 1, ["refers to itself"]),
    ],
)
def test_error_gives_file_line_and_key(load, text, line, words):
    with pytest.raises(RunError) as raised:
        load(text)
    assert f"behaviordiff.config.yml, line {line}: " in str(raised.value)
    for word in words:
        assert word in str(raised.value)


def test_all_faults_are_reported_at_once(load):
    with pytest.raises(RunError, match=r"line 1: .*`failOn`.*\n.*line 2: .*`pgaes`"):
        load("failOn: x\npgaes: [/]")


def test_unreadable_files(load, tmp_path):
    with pytest.raises(RunError, match="cannot be read"):
        load_config(tmp_path / "absent.yml")
    with pytest.raises(RunError, match="not YAML text"):
        load("pages: [/übersicht]".encode("latin-1"))


def test_find_config(tmp_path):
    assert find_config(tmp_path) is None
    (tmp_path / "behaviordiff.config.yaml").touch()
    assert find_config(tmp_path) == tmp_path / "behaviordiff.config.yaml"


def test_published_schema_is_current():
    assert json.loads((DOCS / "config.schema.json").read_text()) == config_schema()


@pytest.mark.parametrize("text", ["pgaes: [/]", "pages: [{ name: a }]", "ports: { pr: 0 }", "env: { A B: c }"])
def test_schema_rejects(text):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text), config_schema())


def test_manual_lists_exactly_the_keys_of_the_models():
    keys = {".".join(path) for path in known_keys()}
    leaves = {key for key in keys if not any(other.startswith(f"{key}.") for other in keys)}
    assert set(re.findall(r"^\| `([\w.]+)` \|", MANUAL, re.MULTILINE)) == leaves


def test_manual_gives_the_defaults_of_the_models():
    defaults = Config(explore=Explore(), discover=Discover()).model_dump()
    rows = re.findall(r"^\| `([\w.]+)` \| `([^`]+)` \|", MANUAL, re.MULTILINE)
    assert len(rows) > 15
    for key, default in rows:
        value = defaults
        for part in key.split("."):
            value = (value[0] if isinstance(value, list) else value)[part]
        assert value == yaml.safe_load(default), key


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_examples_in_the_manual_load_and_fit_the_schema(load, example):
    assert load(example) != Config()
    jsonschema.validate(yaml.safe_load(example), config_schema())


@pytest.mark.parametrize("key", ["follow", "timing"])
@pytest.mark.parametrize(("value", "on"), [("false", False), ("Off", False), ("true", True), ("", True)])
def test_what_is_on_by_default_can_be_turned_off(load, key, value, on):
    assert getattr(load(f"{key}: {value}"), key) == (getattr(Config(), key) if on else None)


@pytest.mark.parametrize("value", ["80", "80%", "'80 %'", "80.0"])
def test_min_coverage_is_a_percentage(load, value):
    assert load(f"minCoverage: {value}").min_coverage == 80


def test_a_selector_that_yaml_reads_as_a_comment_is_named(tmp_path):
    (file := tmp_path / "behaviordiff.config.yml").write_text("mask: #map\npages: # the usual ones\n  - /\n")
    warnings = []
    assert load_config(file, warn=warnings.append).mask == []
    assert ["reads #map as a comment" in warning for warning in warnings] == [True]
