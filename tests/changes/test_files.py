"""Which lines of a diff count as changed."""

import random
import time

import pytest

from behaviordiff.changes.files import read_changes


def counted(path, old, new):
    files = read_changes({path: (old if old is None else old.encode(), new.encode())})
    return sorted({file.line_of(place) for file in files for place in range(len(file.changed))})


CASES = {
    "constant": ("a.js", "let a = 1;\nlet b = 2;\n", "let a = 1;\nlet b = 3;\n", [2]),
    "comment": ("a.js", "f();\n", "// Why.\n/* More\n */\nf(); // Here.\n\n", []),
    "formatter": ("a.js", "f('a', [1, 2])\n", 'f("a", [\n  1,\n  2,\n]);\n', []),
    "types": (
        "a.ts",
        "export const f = (a) => a;\n",
        'import type { B } from "./b";\nexport interface A {\n  a: B;\n}\nexport const f = <T,>(a: T): T => a as T;\n',
        [],
    ),
    "jsx": ("a.tsx", "<p>\n  Hi\n</p>;\n", "<p>\n  {/* Note */}\n  Ho\n</p>;\n", [3]),
    "lone bracket": ("a.js", "", "function f() {\n  g();\n}\n", [1, 2]),
    "deletion": ("a.js", "function f() {\n  a();\n  b();\n  c();\n}\n", "function f() {\n  a();\n  c();\n}\n", [3]),
    "last deleted": ("a.js", "function f() {\n  a();\n  b();\n}\nf();\n", "function f() {\n  a();\n}\nf();\n", [2]),
    "brackets": ("a.js", "x = a * b + c;\n", "x = a * (b + c);\n", [1]),
    "after an emoji": ("a.js", 'a("🌿🌿🌿🌿");\nb(1);\nc();\n', 'a("🌿🌿🌿🌿");\nb(2);\nc();\n', [2]),
    "one emoji for another": ("a.js", 'a("🌿");\n', 'a("🌵");\n', [1]),
    "declaration": ("a.css", "a {\n  top: 0;\n  left: 0;\n}\n", "/* Why */\na {\n  top: 0;\n  left: 1px;\n}\n", [4]),
    "rule removed": ("a.css", "a { top: 0 }\nb { top: 0 }\ni { top: 0 }\n", "a { top: 0 }\ni { top: 0 }\n", [2]),
    "sass": ("a.scss", "$gap: 1px;\na { top: $gap }\n", "// Why\n$gap: 2px;\na { top: $gap }\n", [2]),
    "text": ("a.html", "<p>\nOne\n</p>\n", "<!-- Why -->\n<p>\nTwo\n</p>\n", [3]),
    "inline": ("a.html", "<script>\nf(1)\n</script>", "<script>\n// Why\nf(2)\n</script>", [3]),
    "vue": (
        "a.vue",
        '<template>\n<p v-if="a > 1">A</p>\n</template>',
        '<template>\n<p v-if="a < 1">A</p>\n</template>',
        [2],
    ),
    "svelte": ("a.svelte", "{#if a > 1}\n<p>A</p>\n{/if}", "{#if a > 2}\n<p>A</p>\n{/if}", [1]),
}


@pytest.mark.parametrize(("path", "old", "new", "lines"), CASES.values(), ids=CASES)
def test_what_counts(path, old, new, lines):
    assert counted(path, old, new) == lines


@pytest.mark.parametrize(("path", "old", "new", "lines"), CASES.values(), ids=CASES)
def test_a_file_saved_on_windows_counts_alike(path, old, new, lines):
    assert counted(path, old, "\ufeff" + new.replace("\n", "\r\n")) == lines


@pytest.mark.parametrize(
    "path",
    [
        "README.md",
        "docs/a.md",
        "src/a.test.ts",
        "e2e/a.ts",
        "a.d.ts",
        ".github/workflows/a.yml",
        "behaviordiff.config.yml",
    ],
)
def test_docs_tests_and_tooling_do_not_count(path):
    assert read_changes({path: (b"one()", b"two()")}) == []


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("server/tax.rb", b"two", "Only scripts"),
        ("package.json", b"{}", "how the app is built"),
        ("vendor.js", b"a();" * 2000, "minified"),
    ],
)
def test_what_cannot_be_measured_says_why(path, content, reason):
    (file,) = read_changes({path: (b"one", content)})
    assert reason in file.unmeasurable


def test_the_uses_of_a_constant_are_sought_too():
    old, new = (f'const hint = "Too {word}";\nconst show = () => alert(hint);'.encode() for word in ("long", "short"))
    (file,) = read_changes({"a.js": (old, new)})
    mention, text = file.wanted[len(file.changed) :]
    assert (file.text.line_at(mention.start), text.proof.texts) == (2, ("short",))


def test_a_renamed_file_counts_only_its_edits():
    old = "".join(f"step({number});\n" for number in range(10)).encode()
    assert read_changes({"a.js": (old, None), "b.js": (None, old)}) == []
    (file,) = read_changes({"a.js": (old, None), "b.js": (None, old.replace(b"(4)", b"(44)"))})
    assert (file.path, [file.line_of(place) for place in range(len(file.changed))]) == ("b.js", [5])


def test_an_edit_to_any_statement_counts_at_its_line():
    for seed in range(60):
        dice = random.Random(seed)
        forms = ["f({});", "if (a > {}) g();", "const b = [{}];", "h(() => `x${{{}}}`);"]
        old = [dice.choice(forms).format(number) for number in range(100, 130)]
        edited = sorted(dice.sample(range(30), dice.randint(1, 6)))
        new = [line.replace("1", "9", 1) if place in edited else line for place, line in enumerate(old)]
        assert counted("a.js", "\n".join(old), "\n".join(new)) == [place + 1 for place in edited], seed


@pytest.mark.parametrize(
    "path", ["a.js", "a.tsx", "a.css", "a.scss", "a.html", "a.vue", "a.svelte", "a.astro", "a.mdx"]
)
def test_no_garbage_is_fatal(path):
    parts = [
        *"{}()<>\"'`;:,\n\n\f\r\0 \\",
        "<script>",
        "</script>",
        "<style>",
        "</style>",
        "@media",
        "a",
        "/*",
        "{{",
        "🌿",
    ]
    for seed in range(150):
        dice = random.Random(seed)
        old, new = ("".join(dice.choices(parts, k=dice.randint(0, 40))) for _ in range(2))
        assert all(1 <= line <= new.count("\n") + 1 for line in counted(path, old, new)), seed


def test_five_thousand_lines_are_read_in_seconds():
    old, new = ("".join(f"const a{n} = (b) => b * {n + side};\n" for n in range(5000)) for side in (0, 7))
    began = time.process_time()
    assert len(counted("a.ts", old, new)) == 5000
    assert time.process_time() - began < 10
