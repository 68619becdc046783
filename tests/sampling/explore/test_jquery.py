"""jQuery's handlers are seen as if each had been added to its own elements."""

import asyncio
import subprocess

import pytest
from shop import open_shop

from behaviordiff.sampling.explore.paired_play import TabPair
from behaviordiff.scenarios.explorer import Explorer

pytestmark = pytest.mark.slow

PAGE = """<!doctype html><html lang=en><title>Notes</title><link rel=icon href=data:,>
<ul><li><span class=text>Fern</span> <span class=date>May</span></ul><input aria-label=Note>
<script src=/jquery.js></script><script>
$("ul").on("dblclick", ".text", function () { $(this).text("Editing") });
$(document).on("keydown", "input", function (e) { if (e.altKey && e.which === 82) this.value = "Raw" });
</script>"""


@pytest.mark.parametrize("version", ["1.12.4", "3.7.1"])
def test_a_delegated_handler_is_offered_on_its_elements_alone_and_its_keys_are_read(tmp_path, version):
    subprocess.run(["npm", "install", "--silent", "--prefix", tmp_path, f"jquery@{version}"], check=True)
    site = {"/": PAGE, "/jquery.js": (tmp_path / "node_modules/jquery/dist/jquery.min.js").read_text()}

    async def list_steps():
        async with open_shop(tmp_path / "run", site, site) as workspace, workspace.guarded(None) as guard:
            tabs = TabPair(workspace, workspace.run.pages[0], workspace.config.viewports[0], guard)
            async with tabs.paired_play(1) as paired:
                return [move.action.describe() for move in Explorer("1", 1).list_moves(paired.page_controls)]

    steps = asyncio.run(list_steps())
    assert [step for step in steps if step.startswith("Double-click")] == ['Double-click span "Fern"']
    assert 'Press Alt+r on text box "Note"' in steps
