"""The shrinker, against seeded random apps whose divergence is known."""

import asyncio
import random

import pytest

from behaviordiff.model.steps.scenario import Target
from behaviordiff.scenarios.actions.fields import TypeText
from behaviordiff.scenarios.actions.mouse import Click
from behaviordiff.scenarios.actions.table import SIMPLIFIER
from behaviordiff.search.shrinker import Simplifier, shorter_texts, shrink

FIELD = Target(role="textbox", name="Note")
SEEDS = range(150)
size = SIMPLIFIER.size


def click(name):
    return Click(target=Target(role="button", name=name))


def typing(value, then_enter=False):
    return TypeText(target=FIELD, value=value, then_enter=then_enter)


def random_app(seed):
    """A state machine in which some states diverge and some controls are absent, and a scenario that diverges."""
    dice = random.Random(seed)
    while True:
        states, longest = range(dice.randint(2, 9)), dice.randint(0, 30)
        inputs = [*"ABCD", *((long, enter) for long in (False, True) for enter in (False, True))]
        table = {(state, one): dice.choice([*states, state, None]) for state in states for one in inputs}

        def play(scenario, table=table, longest=longest, bad=states[-1]):
            state, taken = 0, []
            for action in scenario:
                one = (len(action.value) > longest, action.then_enter) if action.use == "type" else action.target.name
                if table[state, one] is not None:
                    state = table[state, one]
                    taken.append(action)
                if state == bad:
                    return tuple(taken)
            return None

        actions = [*map(click, "ABCD"), *(typing("x" * dice.randint(0, 60), enter) for enter in (False, True))]
        if scenario := play(dice.choices(actions, k=25)):
            return play, scenario


def run(play, scenario, **options):
    batches = []

    async def probe(batch):
        batches.append(batch)
        assert len(batches) < 2000, "it does not end"
        return [play(candidate) for candidate in batch]

    return asyncio.run(shrink(scenario, probe, SIMPLIFIER, **options)), batches


def test_it_ends_with_a_scenario_that_diverges_and_needs_every_step():
    for seed in SEEDS:
        play, scenario = random_app(seed)
        idle = set(random.Random(seed).sample(range(len(scenario)), len(scenario) // 2))
        result, _ = run(play, scenario, idle=idle)
        assert play(result) == result, seed
        assert size(result) <= size(scenario), seed
        for index in range(len(result)):
            assert play(result[:index] + result[index + 1 :]) is None, seed


def test_batches_change_nothing_and_no_scenario_is_played_twice():
    for seed in SEEDS:
        play, scenario = random_app(seed)
        result, batches = run(play, scenario, batch=4)
        assert result == run(play, scenario)[0], seed
        played = [candidate for batch in batches for candidate in batch]
        assert len(played) == len(set(played)) and all(len(batch) <= 4 for batch in batches), seed


def test_it_ends_however_the_probe_answers():
    for seed in SEEDS:
        dice = random.Random(seed)
        _, scenario = random_app(seed)
        result, _ = run(lambda one: dice.choice([one, None, one + scenario]), scenario)  # noqa: B023
        assert result and size(result) <= size(scenario), seed


@pytest.mark.parametrize(
    ("diverges", "wanted"),
    [(lambda value: len(value) > 140, "x" * 141), (lambda value: "<" in value, "<"), (lambda value: bool(value), "a")],
)
def test_a_value_shrinks_to_what_matters(diverges, wanted):
    scenario = (click("A"), typing("x" * 150 + "<" + "x" * 149, then_enter=True))
    result, _ = run(lambda one: one if one[-1].use == "type" and diverges(one[-1].value) else None, scenario)
    assert result == (typing(wanted),)


def test_a_number_stays_a_number():
    amount = TypeText(target=Target(role="spinbutton", input_type="number"), value="-15")
    assert run(lambda scenario: scenario if "-" in scenario[0].value else None, (amount,))[0][0].value == "-1"


def test_steps_that_did_nothing_go_in_one_probe():
    scenario = tuple(map(click, "ABCDEFGH"))
    needed = (scenario[2], scenario[7])
    _, batches = run(lambda one: one if set(needed) <= set(one) else None, scenario, idle={0, 1, 3, 4, 5, 6})
    assert batches[0] == [needed] and len(batches) <= 3


def test_it_shrinks_steps_that_are_no_actions():
    calls = Simplifier(lambda text: shorter_texts(text, ""), lambda text: (len(text),))

    async def probe(batch):
        return [steps if "(" in "".join(steps[:-1]) and ")" in steps[-1] else None for steps in batch]

    assert asyncio.run(shrink(("one", "f(two", "three", "four) five"), probe, calls)) == ("(", ")")
