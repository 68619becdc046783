"""What every language's worker must do. A language joins by its row in the table, and its file in `samples/`."""

import asyncio
import shutil
from pathlib import Path

import pytest

from behaviordiff.functions.diff.values import find_mismatch
from behaviordiff.functions.inputs.terms import Argument, CallStep, Locator, Term, encode_step, holding, number
from behaviordiff.functions.languages.interface import language_named
from behaviordiff.functions.languages.speller import speller_of
from behaviordiff.functions.worker import Runtime, Worker
from behaviordiff.model.functions import LANGUAGES, Library, Module

ONE, TEXT = number(1), Term("str", "a  'é\"\n")
START_MS = 1_930_404_600_000


def as_number(value):
    return ["number", str(value)]


def step(member, *terms, kind="function", label="result", receiver=""):
    return CallStep(label, receiver, member, kind, tuple(map(Argument, terms)))


@pytest.fixture(scope="module", params=LANGUAGES)
def runtime(request, tmp_path_factory):
    (sample,) = Path(__file__).with_name("samples").glob(f"{request.param}.*")
    root = tmp_path_factory.mktemp("root")
    file = Path(shutil.copy(sample, root / f"sample{sample.suffix}"))
    module = Module(language_named(request.param).name_snippet(file), file)
    library = Library("pr", request.param, root, [module], [root], is_snippet=True)
    return asyncio.run(Runtime.prepare(library, tmp_path_factory.mktemp("scratch")))


@pytest.fixture(scope="module")
def worker(runtime):
    worker = Worker(runtime)
    yield worker
    worker.stop()


@pytest.fixture
def play(runtime, worker):
    """Takes steps in one play. A step without a receiver calls the export that its member names."""

    def play(*steps, seed=1, seconds=10):
        module = runtime.library.modules[0].name
        encoded = [
            encode_step(one if one.receiver else one._replace(member=""), Locator((module, one.member), {}))
            for one in steps
        ]
        return asyncio.run(worker.call([encoded], seed, seconds))[0]

    return play


def test_exports_are_described_with_their_parameters(worker):
    surface = asyncio.run(worker.describe())
    exports = {one.name: one for one in surface.exports}
    assert not surface.failures and (exports["add"].kind, exports["Tally"].kind) == ("function", "class")
    (parameters,) = exports["add"].signatures
    assert [(one.name, one.optional) for one in parameters] == [("a", False), ("b", True)]
    assert parameters[0].type.kind in ("int", "number")


@pytest.mark.parametrize(
    ("term", "snapshot"),
    [
        (Term("none"), None),
        (Term("bool", False), False),
        (TEXT, TEXT.value),
        (Term("str", ""), ""),
        (number(1 - 2**53), as_number(1 - 2**53)),
        (number(0.1), as_number(0.1)),
        (number(float("-inf")), as_number("-inf")),
        (number(float("nan")), as_number("nan")),
        (Term("literal", "0"), as_number(0)),
        (holding("list"), ["list", "", []]),
        (holding("list", holding("tuples", ONE)), ["list", "", [["list", "", [as_number(1)]]]]),
        (holding("iterator", ONE), ["list", "", [as_number(1)]]),
        (holding("set", ONE, ONE), ["set", "", [as_number(1)]]),
        (holding("map", holding("tuple", ONE, TEXT)), ["map", "", [[as_number(1), TEXT.value]]]),
        (Term("object", items=(Argument(ONE, "__proto__"),)), ["map", "", [["__proto__", as_number(1)]]]),
    ],
)
def test_a_term_becomes_its_value(play, term, snapshot):
    (outcome,) = play(step("echo", term))
    assert not find_mismatch(outcome["returned"], snapshot, across_languages=True)


def test_an_error_is_described(play):
    (outcome,) = play(step("refuse"))
    assert (outcome["raised"]["message"], outcome["raised"]["incidental"]) == ("no", False)
    assert play(step("visit", ONE))[0]["raised"]["incidental"]


def test_only_a_changed_argument_is_reported(play):
    changed, kept = play(step("append", holding("list")), step("echo", holding("list")))
    assert changed["arguments"]["0"][2] == [as_number(1)] and "arguments" not in kept


def test_output_and_callbacks_are_recorded(play):
    (outcome,) = play(step("visit", holding("callback", holding("constant", TEXT))))
    assert (outcome["returned"], outcome["printed"], outcome["emitted"]) == (TEXT.value, "visiting\n", ["begun"])
    assert [call[2] for call in outcome["callbacks"]] == [[as_number(7)]]


def test_an_object_lives_for_one_play_and_shows_only_public_state(play):
    bump = step("bump", Term("earlier", "two"), receiver="tally")
    made, *_, bumped = play(step("Tally", kind="class", label="tally"), step("add", ONE, label="two"), bump, bump)
    assert made["shape"] and [one["name"] for one in made["members"]] == ["bump"]
    assert bumped["state"] == ["instance", "Tally", {"count": as_number(4)}]
    assert play(bump) == [{"skipped": True}]


def test_the_clock_moves_only_by_waiting_and_starts_again_with_each_play(play):
    before, waited, after = play(step("now"), step("", number(5000), kind="wait"), step("now"))
    assert (before["returned"], waited["slept"], after["returned"]) == (
        as_number(START_MS),
        5,
        as_number(START_MS + 5000),
    )
    assert before["clock"] and play(step("now")) == [before]


def test_random_numbers_follow_the_seed(play):
    first, again, other = (play(step("draw"), seed=seed)[0] for seed in (1, 1, 2))
    assert first["random"] and first == again != other


def test_a_value_that_is_cut_is_marked(play):
    assert play(step("many"))[0]["unseen"] == {"parts": ""}


def test_a_write_is_stopped(play, runtime):
    assert play(step("save"))[0]["stopped"] == "writes a file"
    assert not list(runtime.scratch.rglob("saved.txt"))


def test_a_hang_costs_one_call(play):
    assert play(step("spin"), step("add", ONE), seconds=0.3) == [{"ended": "hang"}]
    assert play(step("add", ONE))[0]["returned"] == as_number(2)


def test_a_step_from_an_older_run_folder_is_taken_as_the_same_step_in_terms(play, runtime, worker):
    place = (runtime.library.modules[0].name, "echo")
    speller, term = speller_of(runtime.library.language)(Locator(place, {})), holding("list", TEXT, number(0.5))
    code = speller.call(step("", term), ["_0"])
    stored = {"code": code, "arguments": [speller.value(term)], "names": speller.imports, "label": "", "receiver": ""}
    assert asyncio.run(worker.call([[stored]], 1, 10)) == [play(step("echo", term))]
