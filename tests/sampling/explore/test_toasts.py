"""A toast closes at the same step, whether a timer or the end of an animation closes it."""

import asyncio

import pytest
from shop import open_shop, page

from behaviordiff.config.settings import Explore
from behaviordiff.sampling.explore.divergences import compare
from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.scenarios.actions.mouse import Click
from behaviordiff.scenarios.actions.waits import Wait

pytestmark = pytest.mark.slow

TIMER = "setTimeout(close, 1500)"
CLOSERS = {
    "Keyframes": "toast.onanimationend = close",
    "Transition": "toast.ontransitionend = close",
    "Script": "toast.animate({ opacity: [1, 0] }, 1500).onfinish = close",
    "Never": "toast.animate({ opacity: [1, 1] }, 1500)",
}
CSS = """@keyframes fade { to { opacity: 0 } } .Keyframes { animation: fade 1.5s }
    .Transition { opacity: 0; transition: opacity .3s 1.2s; @starting-style { opacity: 1 } }"""


def toasts(closers, css=""):
    js = "".join(
        f"""$("#{name}").onclick = () => {{
            const toast = $("main").appendChild(Object.assign(document.createElement("p"), {{ textContent: "Saved" }}));
            toast.className = "{name}";
            const close = () => toast.remove();
            {closer};
        }};"""
        for name, closer in closers.items()
    )
    return page("".join(f'<button id="{name}">{name}</button>' for name in closers), css=css, js=js)


def test_a_toast_that_an_animation_closes_equals_one_that_a_timer_closes(tmp_path):
    async def differences():
        sides = toasts(dict.fromkeys(CLOSERS, TIMER)), toasts(CLOSERS, CSS)
        async with open_shop(tmp_path, *sides) as workspace, workspace.guarded(Explore()) as guard:
            tabs, found = TabPair(workspace, workspace.run.pages[0], workspace.config.viewports[0], guard), {}
            for name in CLOSERS:
                async with tabs.paired_play() as play:
                    (button,) = (one for one in play.page_controls.controls if one.target.name == name)
                    assert await play.step(Click(target=button.target))
                    assert await play.step(Wait())
                    traces = await play.finish()
                assert ["Saved" in step.snapshot.xml for step in traces.base.steps] == [False, True, False]
                divergences, _ = await compare([traces], workspace.context.noise)
                found[name] = [one.step for one in divergences]
            await tabs.close()
            return found

    assert asyncio.run(differences()) == {"Keyframes": [], "Transition": [], "Script": [], "Never": [2]}
