"""A step that opens a popup is compared in the page behind it too."""

import asyncio

import pytest
from shop import open_shop, page

from behaviordiff.sampling.explore.divergences import compare
from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.scenarios.actions.mouse import Click

pytestmark = pytest.mark.slow


def test_what_changes_behind_a_popup_is_seen_and_the_popup_only_reads(tmp_path):
    sent = []

    def side(word):
        js = f"""const order = (text) => () => {{ $(".last").textContent = text; open("/pay.html"); }};
            $("#same").onclick = order("Thanks"); $("#other").onclick = order("{word}");"""
        return {
            "/": page('<button id="same">Same</button><button id="other">Other</button>', js=js),
            "/pay.html": page(js="fetch('/pay', { method: 'POST' })"),
            "/pay": lambda hits: sent.append(hits) or "{}",
        }

    async def differences():
        async with open_shop(tmp_path, side("Ordered"), side("Sent")) as workspace:
            found = {}
            async with workspace.guarded(None) as guard:
                for name in ("Same", "Other"):
                    async with TabPair(
                        workspace, workspace.run.pages[0], workspace.config.viewports[0], guard
                    ).paired_play(1) as play:
                        (button,) = (one for one in play.page_controls.controls if one.target.name == name)
                        await play.step(Click(target=button.target))
                        divergences, _ = await compare([await play.finish()], workspace.context.noise)
                    found[name] = [one.divergence.findings[0].after for one in divergences]
            return found

    assert (asyncio.run(differences()), sent) == ({"Same": [], "Other": ["Sent"]}, [])
