"""The explorer's choices, on small apps that are written as functions."""

import re
from itertools import pairwise

import pytest

from behaviordiff.config.settings import Page
from behaviordiff.model.steps.scenario import Control, Effect, FieldRules, PageControls, Target
from behaviordiff.scenarios.actions.base import Action, Move
from behaviordiff.scenarios.actions.fields import TypeText
from behaviordiff.scenarios.actions.mouse import Click
from behaviordiff.scenarios.actions.waits import Wait
from behaviordiff.scenarios.checkpoints import Checkpoints
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.script import as_script
from behaviordiff.scenarios.targets import find_control, pair_controls
from behaviordiff.scenarios.tried import PastMove
from behaviordiff.scenarios.values import edge_values, ordinary_values
from behaviordiff.scenarios.walk import Walk

SEEDS = range(8)


def button(name, **where):
    return Control(target=Target(role="button", name=name, **{"shape": f"button#{name}"} | where), uses=["click"])


def field(name, value):
    target = Target(role="textbox", name=name, shape=f"input#{name}", selector=f"#{name}", input_type="text")
    return Control(target=target, uses=["type"], entry=FieldRules(value=value), form=0)


class Wizard:
    """Three forms in a row, each of which takes only a sensible answer."""

    QUESTIONS = ("Name", "Email", "Phone")

    def __init__(self):
        self.state = (0, "")

    def offer(self):
        page, value = self.state
        own = [field(self.QUESTIONS[page], value), button("Next"), button("Back")] if page < 3 else [button("Done")]
        return PageControls(controls=[*map(button, ("Help", "Chat", "Terms")), *own])

    def do(self, action):
        page, value = self.state
        name = action.target.name if action.target else action.use
        if action.use == "type":
            self.state = (page, action.value)
        elif name == "Next" and (value.isalpha(), "@" in value, value.isdigit())[page] and len(value) < 40:
            self.state = (page + 1, "")
        elif name in ("Back", "reload"):
            self.state = (max(0, page - 1) if name == "Back" else 0, "")


class Counter:
    def __init__(self):
        self.state = 0

    def offer(self):
        return PageControls(controls=[*map(button, ("Add", "Help", "Chat", "Terms"))])

    def do(self, action):
        self.state = 0 if action.use == "reload" else self.state + (action.describe() == 'Click button "Add"')


class Basket:
    """Emptying it changes no control, and neither does the notice that opens."""

    def __init__(self):
        self.state = frozenset()

    def offer(self):
        names = ["Help", "Chat", "Terms", "Notice", "Basket", *["Empty", "Pay"] * ("Basket" in self.state)]
        return PageControls(controls=[*map(button, names)], outline=str("Notice" in self.state))

    def do(self, action):
        name = action.target.name if action.target else action.use
        self.state = frozenset() if name == "reload" else self.state | {name}


def explore(kind, seed, budget=40):
    explorer, scenarios, states = Explorer(str(seed), 8), [], set()
    while len(scenarios) < budget and not explorer.exhausted:
        app = kind()
        walk = Walk(explorer)
        scenarios.append([])
        while action := walk.choose(app.offer()):
            before = app.state
            app.do(action)
            walk.learn(app.offer(), Effect.SEEN if app.state != before else Effect.NONE)
            scenarios[-1].append(action)
            states.add(app.state)
    return scenarios, states


def test_the_end_of_a_wizard_is_reached():
    for seed in SEEDS:
        _, states = explore(Wizard, seed)
        assert (3, "") in states, seed


def test_a_counter_is_run_up_and_then_the_exploration_ends_early():
    for seed in SEEDS:
        scenarios, states = explore(Counter, seed)
        assert max(states) >= 5 and len(scenarios) < 20, seed
        assert max(map(len, scenarios)) == 8


def test_it_does_not_end_before_each_control_has_followed_each_other():
    for seed in SEEDS:
        scenarios, _ = explore(Basket, seed)
        pairs = {pair for scenario in scenarios for pair in pairwise(map(Action.describe, scenario))}
        assert ('Click button "Empty"', 'Click button "Pay"') in pairs, seed
        assert ('Click button "Notice"', "Press Escape") in pairs, seed


def test_each_row_that_the_app_brings_is_tried_unless_only_its_numbers_differ():
    rows = [f"Order {n}, {'refunded' if n == 27 else 'paid'}" for n in range(10, 40)]

    class Orders(Counter):
        def offer(self):
            return PageControls(controls=[button("Details", nth=n, alike=30, row=row) for n, row in enumerate(rows)])

    for seed in SEEDS:
        (scenario,), _ = explore(Orders, seed, budget=1)
        assert 'Click button "Details" in "Order 27, refunded"' in map(Action.describe, scenario), seed


def test_a_wait_and_an_accepted_dialog_are_written_out():
    accepted = Click(target=button("Delete").target, accepts=True)
    assert [*map(Action.describe, (accepted, Wait()))] == [
        'Click button "Delete" and accept the dialog',
        "Wait 3 seconds",
    ]
    assert as_script((accepted, Wait()), Page(url="/", name="home")).splitlines()[1:-1] == [
        '  page.once("dialog", (dialog) => dialog.accept("Apple"));',
        '  await page.getByRole("button", { name: "Delete", exact: true }).click();',
        "  await page.waitForTimeout(3000);",
    ]


def test_the_seed_decides_the_scenarios():
    assert explore(Wizard, 1) == explore(Wizard, 1) != explore(Wizard, 2)


@pytest.mark.parametrize(
    ("input_type", "entry", "wanted"),
    [
        ("number", FieldRules(min="1", max="10"), {"0", "1", "2", "9", "10", "11", ""}),
        ("number", FieldRules(min="0", max="0.3", step="0.1"), {"0.2", "0.3", "0.4", "-0.1"}),
        ("text", FieldRules(min_length=3, max_length=5), {"", "  ", "ab", "abc", "abcde", "abcdef"}),
        ("date", FieldRules(min="2024-03-01"), {"2024-02-29", "2024-03-01", "2024-03-02"}),
        ("range", FieldRules(), {"0", "1", "99", "100"}),
    ],
)
def test_a_field_gets_its_bounds_and_their_neighbours(input_type, entry, wanted):
    assert wanted <= set(edge_values(Target(role="", input_type=input_type), entry))


def test_ordinary_values_fit_the_field():
    assert ordinary_values(Target(role="", input_type="number"), FieldRules(min="5", max="6")) == ["6", "5"]
    assert ordinary_values(Target(role="", input_type="number"), FieldRules(min="x", step="any")) == ["3", "5"]
    assert "@" in ordinary_values(Target(role="textbox", name="Your e-mail"), FieldRules())[0]
    assert {len(value) for value in ordinary_values(Target(role=""), FieldRules(min_length=12, max_length=12))} == {12}


def test_controls_are_paired_by_their_row_and_through_a_new_name():
    def buy(*rows):
        return [button("Buy", row=row, nth=nth, alike=len(rows)) for nth, row in enumerate(rows)]

    assert pair_controls(buy("Fern", "Fig"), buy("Fig", "Fern")) == {0: 1, 1: 0}
    assert pair_controls(buy("Fern", "Fig"), buy("Moss", "Fern", "Fig")) == {0: 1, 1: 2}
    assert pair_controls([button("Add", selector="#a")], [button("Add one", selector="#a")]) == {0: 0}
    before = [button("Edit", selector="p > :first-child"), button("Delete", selector="p > :last-child")]
    assert pair_controls(before, [button("Delete", selector="p > :first-child")]) == {1: 0}


def test_a_control_is_found_again_when_its_number_has_changed():
    action = Click(target=button("Clear (2)").target)
    assert find_control(action.target, action.uses, [button("Keep (2)"), button("Clear (1)")]) == button("Clear (1)")
    assert find_control(action.target, action.uses, [button("Keep (2)")]) is None


def test_a_row_is_found_again_without_the_class_that_a_dropped_step_gave_it():
    done = Target(role="", name="Fern", shape="main ul li.done", selector="ul > li:nth-of-type(2)")
    row = Control(target=Target(role="", name="Fern", shape="main ul li", selector="ul > li"), uses=["hover"])
    assert find_control(done, ["hover"], [row]) == row


def test_a_script_has_its_pages_name_and_quotes_what_is_typed():
    typed = TypeText(target=field("Note", "").target, value='"); x("', then_enter=True)
    assert as_script((typed,), Page(url="/", name="2 step/form")).splitlines() == [
        "export async function _2StepForm(page: Page) {",
        '  await page.getByRole("textbox", { name: "Note", exact: true }).selectText();',
        '  await page.keyboard.type("\\"); x(\\"");',
        '  await page.keyboard.press("Enter");',
        "}",
    ]


class Ledger:
    """A dialog that adds a record, and a report on another page that adds them up."""

    def __init__(self):
        self.state = ("list", "", "", 0)

    def offer(self):
        view, cost, note, _ = self.state
        if view == "dialog":
            return PageControls(outline=view, controls=[field("Amount", cost), field("Note", note), button("Save")])
        return PageControls(outline=view, controls=[*map(button, ("Help", "Chat", "Terms", "New", "Report"))])

    def do(self, action):
        view, cost, note, count = self.state
        name = action.target.name if action.target else action.use
        if action.use == "type":
            self.state = (view, *((action.value, note) if name == "Amount" else (cost, action.value)), count)
        elif name == "Save" and cost.isdigit() and note.strip():
            self.state = ("list", "", "", count + 1)
        elif name != "Save":
            self.state = ({"New": "dialog", "Report": "report"}.get(name, "list"), "", "", count)


def test_two_records_are_made_and_then_looked_at_elsewhere():
    for seed in SEEDS:
        _, states = explore(Ledger, seed, budget=8)
        assert any(view == "report" and count >= 2 for view, _, _, count in states), seed


def test_a_remembered_scenario_is_played_first_as_far_as_the_page_offers_it():
    explorer, app = Explorer("1", 0), Basket()
    explorer.remembered = [tuple(Click(target=button(name).target) for name in ("Basket", "Pay", "Sign out", "Help"))]
    walk = Walk(explorer)
    names = []
    while action := walk.choose(app.offer()):
        app.do(action)
        walk.learn(app.offer(), Effect.SEEN)
        names.append(action.target.name)
    assert names == ["Basket", "Pay"]


@pytest.mark.parametrize("pattern", [r"[A-Z]{2}-\d{4}", r"\d{5}(-\d{4})?", r"#[0-9a-f]{6}", r"[A-Za-z ]+", r"(a+)+b"])
def test_the_ordinary_values_of_a_field_match_its_pattern(pattern):
    values = ordinary_values(Target(role="textbox", name="Code"), FieldRules(pattern=pattern))
    assert values and all(re.fullmatch(pattern, value) for value in values)


def test_a_second_record_needs_no_step_that_only_led_to_a_control_which_is_still_there():
    def taken(action, *available):
        control = field("Cost", "") if action.use == "type" else None
        return PastMove(0, Move(action, action.family, control=control), {one.family for one in available})

    link, new, save = (Click(target=button(name).target) for name in ("Shop", "New", "Save"))
    cost = TypeText(target=field("Cost", "").target, value="Apple")
    trail = [taken(link, link), taken(new, new), taken(cost, cost, save), taken(save, cost, save)]
    for offered, first in (({new.family}, new), ({link.family}, link)):
        assert Checkpoints().plan_second_record(trail, "", offered)[0] == first


class Switch(Counter):
    """Its button shows one of two texts in turn."""

    def offer(self):
        return super().offer().model_copy(update={"digest": str(self.state % 2)})


def test_a_button_that_goes_back_to_an_earlier_text_is_not_clicked_to_the_end():
    for seed in SEEDS:
        _, states = explore(Switch, seed, budget=2)
        assert max(states) < 7
