"""The table of actions: a row is all that a new action needs, and stored actions are read back through it."""

import asyncio

import pytest
from pydantic import ValidationError
from shop import open_shop, page

from behaviordiff.analysis.assembly import build_report
from behaviordiff.analysis.exploration import find_stored_witness
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.steps.scenario import Fault, Target
from behaviordiff.sampling.phases import sample_run
from behaviordiff.scenarios.actions.base import ControlAction
from behaviordiff.scenarios.actions.faults import InjectFault
from behaviordiff.scenarios.actions.fields import TypeText
from behaviordiff.scenarios.actions.mouse import Toggle
from behaviordiff.scenarios.actions.navigation import Reload
from behaviordiff.scenarios.actions.table import ACTIONS
from behaviordiff.scenarios.log import ExplorationLog


class MiddleClick(ControlAction):
    use: str = "middleclick"

    words, call = "Middle-click {control}", 'click({ button: "middle" })'
    listeners = ("auxclick", "onAuxClick")

    async def perform(self, page):
        await page.click(button="middle")


@pytest.mark.slow
def test_one_class_and_one_row_get_an_action_tried_confirmed_stored_and_worded(tmp_path, monkeypatch):
    monkeypatch.setitem(ACTIONS, "middleclick", MiddleClick)
    base, pr = (
        page("<p id=row>Fern</p><p id=menu></p>", js=f'row.onauxclick = () => {{ menu.textContent = "{item}" }}')
        for item in ("Rename", "Delete")
    )

    async def sample():
        settings = {"explore": {"scenarioBudget": 3, "maxSteps": 3}, "confirmationRuns": 1, "timing": False}
        async with open_shop(tmp_path, base, pr, **settings) as workspace:
            return await sample_run(workspace)

    (finding,) = build_report(RunFolder(tmp_path), asyncio.run(sample())).findings
    assert finding.witness.steps == ['Middle-click p "Fern"']
    assert 'await page.locator("#row").click({ button: "middle" });' in finding.witness.script
    assert [type(action) for action in find_stored_witness(RunFolder(tmp_path), finding)[1].actions] == [MiddleClick]


def test_each_row_has_the_tag_of_its_class():
    assert list(ACTIONS) == [kind.model_fields["use"].default for kind in ACTIONS.values()]


def test_actions_that_were_stored_with_every_field_are_read_and_written_again():
    unused = {"target": None, "value": "", "thenEnter": False, "accepts": False, "tap": False, "fault": None}
    stored = [
        {"use": "fault", "fault": {"request": "GET /plants", "kind": "500"}},
        {"use": "type", "target": {"role": "textbox"}, "value": "Fern", "thenEnter": True},
        {"use": "toggle", "target": {"role": "checkbox"}, "tap": True, "accepts": True},
        {"use": "reload"},
    ]
    log = ExplorationLog.model_validate({"viewport": "small", "scenarios": [[unused | one for one in stored]]})
    assert log.scenarios[0] == (
        InjectFault(fault=Fault(request="GET /plants", kind="500")),
        TypeText(target=Target(role="textbox"), value="Fern", then_enter=True),
        Toggle(target=Target(role="checkbox"), tap=True, accepts=True),
        Reload(),
    )
    assert ExplorationLog.model_validate_json(log.model_dump_json()) == log


def test_a_stored_action_with_an_unknown_tag_is_refused():
    with pytest.raises(ValidationError, match="use must be one of click, toggle"):
        ExplorationLog.model_validate({"viewport": "small", "scenarios": [[{"use": "shake"}]]})
