"""Changes that take several steps in the right order, or one that no control invites."""

import pytest
from following import SCRIPT, follow
from shop import page

pytestmark = pytest.mark.slow
QUICK = {"follow": {"timeLimit": 120}}


def witnesses(report):
    return [one.witness.steps for one in report.findings]


def test_steps_that_ran_new_code_are_built_on_though_the_page_does_not_show_their_effect(tmp_path):
    names = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Larch", "Maple", "Oak"]
    body = "".join(f"<button id={name.lower()}>{name}</button>" for name in names) + f"<p id=note></p>{SCRIPT}"
    script = """const lock = {};
const on = (id, handle) => document.getElementById(id).addEventListener("click", handle.bind(null));
for (const id of ["ash", "cedar", "fir", "maple"]) on(id, () => { note.textContent = id });
function first() {
  lock.isTurned = true;
}
function second() {
  if (lock.isTurned) { lock.isPushed = true }
}
function third() {
  if (lock.isPushed) { lock.isLifted = true }
}
function fourth() {
  if (lock.isLifted) { note.textContent = «"Open"|"Stuck"» }
}
[first, second, third, fourth].forEach((handle, at) => on(["oak", "birch", "larch", "elm"][at], handle));"""
    report = follow(tmp_path, {"index.html": page(body), "app.js": script}, **QUICK)
    assert witnesses(report) == [[f'Click button "{name}"' for name in ("Oak", "Birch", "Larch", "Elm")]]


def test_the_second_option_of_a_label_is_chosen_on_a_page_that_has_its_own_event_class(tmp_path):
    groups = "".join(f"<optgroup label={one}><option value={one}>Left</optgroup>" for one in ("Graph", "Tree"))
    body = f"<select id=layout aria-label=Layout><option>Map{groups}</select><p id=note></p>{SCRIPT}"
    script = """var Event = {};
layout.onchange = () => { if (layout.value === "Tree") note.textContent = «"Straight"|"Bent"» };"""
    report = follow(tmp_path, {"index.html": page(body), "app.js": script}, **QUICK)
    assert witnesses(report) == [['Select "Left" (number 2) in drop-down "Layout"']]


def test_a_prompt_is_answered_with_markup(tmp_path):
    script = """rename.onclick = () => {
  const answer = prompt("Name?");
  if (answer) note.«textContent|innerHTML» = answer;
};"""
    files = {"index.html": page(f"<button id=rename>Rename</button><p id=note></p>{SCRIPT}"), "app.js": script}
    (steps, *_) = witnesses(follow(tmp_path, files, **QUICK))
    assert steps[0].startswith('Click button "Rename" and answer "<b>')


def test_a_shortcut_is_pressed_on_selected_text(tmp_path):
    script = """note.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey && event.key === "b") || note.selectionStart === note.selectionEnd) return;
  note.value = «"*"|"_"» + note.value;
});"""
    files = {"index.html": page(f"<textarea id=note aria-label=Note>Fern</textarea>{SCRIPT}"), "app.js": script}
    (steps, *_) = witnesses(follow(tmp_path, files, **QUICK))
    assert steps in (
        ['Select the text of text box "Note" and press Control+b'],
        ['Press Control+a on text box "Note"', 'Press Control+b on text box "Note"'],
    )


def test_a_value_that_the_app_made_is_typed_back_in(tmp_path):
    body = "<button id=save>Save</button><textarea id=text aria-label=Plan></textarea><p id=note></p>"
    script = """const made = btoa("a plan");
save.onclick = () => { text.value = made };
text.oninput = () => {
  if (text.value === made) note.textContent = «"Loaded"|"Broken"»;
};"""
    report = follow(tmp_path, {"index.html": page(body + SCRIPT), "app.js": script}, **QUICK)
    assert witnesses(report) == [['Type "YSBwbGFu" into text box "Plan"']]
