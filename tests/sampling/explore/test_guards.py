"""Keys, options and copied values keep clear of what must not be used or shown."""

import asyncio

import pytest
from shop import open_shop, page

from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.scenarios.actions.keyboard import PressShortcut

pytestmark = pytest.mark.slow


def play(folder, body, keys=()):
    """Returns the controls at the load, and the page after the keys."""

    async def press_keys():
        site = page(body)
        opening = open_shop(folder, site, site, explore={"avoid": [".barred"]})
        async with opening as workspace, workspace.guarded(None) as guard:
            tabs = TabPair(workspace, workspace.run.pages[0], workspace.config.viewports[0], guard)
            async with tabs.paired_play(1) as paired:
                controls = paired.page_controls.controls
                for key in keys:
                    assert await paired.step(PressShortcut(key=key))
                return controls, paired.pr.steps[-1].snapshot.xml

    return asyncio.run(press_keys())


def test_only_a_value_with_no_sign_of_a_secret_may_be_copied(tmp_path):
    fields = {
        "name=pin": "4711",
        "name=otp": "120934",
        "name=key aria-label='Private key'": "MIIEvQIBADANBgkqhkiG9w0",
        "name=export": "{password: hunter2}",
        "name=plan": "Three ferns",
    }
    controls, _ = play(tmp_path, "".join(f"<input {names} value='{value}'>" for names, value in fields.items()))
    assert [one.entry.value for one in controls if one.entry and one.entry.may_copy_value] == ["Three ferns"]


def test_no_option_is_offered_behind_a_barred_one_with_its_label(tmp_path):
    options = "<option>Keep<option>Delete<option class=barred>Delete<option>Delete"
    controls, _ = play(tmp_path, f"<select aria-label=Action>{options}</select>")
    assert [one.entry.options for one in controls if one.entry] == [["Keep", "Delete"]]


@pytest.mark.parametrize("keys", [("Tab", "x"), ("Enter",)])
def test_no_key_goes_to_a_barred_control(tmp_path, keys):
    first = "<button class=barred autofocus onclick=\"document.title = 'Used'\">Wipe</button>"
    _, xml = play(tmp_path, f"{first}<input class=barred oninput=\"document.title = 'Used'\">", keys)
    assert ">Used<" not in xml
