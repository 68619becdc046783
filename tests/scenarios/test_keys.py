"""The keys that are read from listeners and from a page's hints."""

import pytest

from behaviordiff.scenarios.keys import find_keys


@pytest.mark.parametrize(
    ("code", "keys"),
    [
        (
            'if (event.ctrlKey && event.key === "k") open(); if (event.key === "ArrowUp") up();',
            ["Control+k", "ArrowUp"],
        ),
        ('e=>{"s"===e.key.toLowerCase()&&(e.metaKey||e.ctrlKey)&&save()}', ["Control+s"]),
        ('if (!e.ctrlKey && e.code == "KeyN") add();', ["n"]),
        ('if (e.ctrlKey) { if (e.key === "z") undo(); }', ["z", "Control+z"]),
        ("switch (e.keyCode) { case 37: left(); case 46: remove(); }", ["ArrowLeft", "Delete"]),
        ('useHotkeys("mod+shift+d", copy)', ["Control+Shift+d"]),
        ('<input @keydown.ctrl.enter="send">', ["Control+Enter"]),
        ('[{ keyCode: 9, ctrlKey: false }, { code: "KeyZ", ctrlKey: true }, { key: "name" }]', ["Tab", "Control+z"]),
        (
            "const keys = { black: 190 }, ESC = 27; if (e.which == keys.black) fill(); if (e.keyCode === ESC) stop();",
            [".", "Escape"],
        ),
        ("Search Ctrl + K", ["Control+k"]),
        ("⌘K", ["Meta+k"]),
        ('switch (kind) { case "a": shift-alt-text; if (row.key === "title") return alt + text(); }', []),
    ],
)
def test_keys_are_found(code, keys):
    assert list(find_keys(code)) == keys
