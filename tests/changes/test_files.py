"""Which lines of a diff count as changed."""

import random
import time

import pytest

from behaviordiff.changes.files import read_changes
from behaviordiff.changes.project import Project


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
    "array hole": ("a.js", "const [, b] = g();", "const [b] = g();", [1]),
    "empty body": ("a.js", "if (a) g();", "if (a); g();", [1]),
    "jsx space": ("a.jsx", "<p>Hi <b>you</b></p>;", "<p>Hi<b>you</b></p>;", [1]),
    "jsx closing tag": ("a.jsx", "<p><b>Hi</b> you</p>;", "<p><b>Hi you</b></p>;", [1]),
    "in a long text": ("a.jsx", "<p>\n  One\n  two\n  three\n</p>;", "<p>\n  One\n  too\n  three\n</p>;", [3]),
    "in a long template": ("a.js", "f(`\n  one\n  two\n`);", "f(`\n  one\n    two\n`);", [3]),
    "in a long value": ("a.css", "a {\n  margin: 1px\n    2px;\n}", "a {\n  margin: 1px\n    3px;\n}", [2]),
    "interpolation": ("a.scss", "a { top: calc(1px - #{$a}) }", "a { top: calc(1px - #{$b}) }", [1]),
    "closing tag": ("a.html", "<form>\n<button>A</button>\n</form>", "<form>\n</form>\n<button>A</button>", [2, 3]),
    "scoped": ("a.vue", "<style scoped>\na { top: 0 }\n</style>", "<style>\na { top: 0 }\n</style>", [1]),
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
        ("server/Tax.java", b"two", "languages that the run knows"),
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


@pytest.mark.parametrize(
    "path",
    ["src/pages/test/index.tsx", "src/lib/ab-test.ts", "app/.server/db.ts", "src/data/authors.json", "public/llms.txt"],
)
def test_the_app_may_have_files_with_such_names(path):
    assert len(read_changes({path: (b"one()", b"two()")})) == 1


def test_what_the_app_imports_or_still_asks_for_counts():
    files = {"src/a.js": 'import terms from "./terms.md?raw"; fetch("/data/gone.json")', "src/terms.md": "Two"}
    versions = {"src/terms.md": (b"One", b"Two"), "data/gone.json": (b"{}", None), "src/old.js": (b"f()", None)}
    found = read_changes(versions, Project(list(files), files.__getitem__))
    assert [(file.path, bool(file.unmeasurable)) for file in found] == [
        ("data/gone.json", True),
        ("src/terms.md", False),
    ]


def test_an_expression_is_vouched_for_only_by_its_own_branch():
    old, new = (
        f"{{% if a %}}<p>Total due: {{{{ {n} }}}}</p>{{% endif %}}<p>Bye</p>".encode() for n in ("net", "gross")
    )
    (file,) = read_changes({"a.njk": (old, new)})
    assert [token.proof.texts for token in file.changed] == [("Total due:",)]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.astro", "", '<script src="a.js" />' + '<a href="x" class="y">y</a>\n' * 500),
        ("a.css", "", "a{b:" + "(\n" * 3000),
        (
            "a.js",
            "function f() {\n" + "a();\nb();\nc();\n" * 2500 + "}",
            "function f() {\n" + "a();\nc();\n" * 2500 + "}",
        ),
    ],
    ids=["unclosed script", "deep brackets", "many deletions"],
)
def test_awkward_files_are_read_in_seconds(path, old, new):
    began = time.process_time()
    (file,) = read_changes({path: (old.encode(), new.encode())})
    assert (file.changed or file.unmeasurable) and time.process_time() - began < 10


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


def test_a_changed_entry_of_a_table_is_sought_by_its_label():
    menu = 'export const menu = [{ title: "Sign in", url: "/in" }, { title: "Not found", url: "/%s" }];'
    (file,) = read_changes({"menu.ts": ((menu % 404).encode(), (menu % 404).replace('url: "/4', 'to: "/4').encode())})
    assert [use.proof.texts for use in file.wanted[len(file.changed) :]] == [("Not found",)]


def test_a_components_prop_is_not_vouched_for_by_a_class_nearby():
    old, new = (f'<div class="grid">\n<Field help="{words}" />\n</div>'.encode() for words in ("Name", "Full name"))
    svelte, vue = read_changes({"Form.svelte": (old, new), "Form.vue": (old, new)})
    assert vue.has_code
    assert [token.proof.texts for token in svelte.changed] == [("Full name", "grid")]


@pytest.mark.parametrize(
    ("body", "other", "alters_logic"),
    [
        ("draw();", "save();\nshow();", True),
        ("save();\ndraw();\nlog();", "show();", True),
        ("save();\npaint();", "show();", False),
    ],
)
def test_a_call_that_moves_or_is_added_alters_the_logic_and_a_renamed_one_does_not(body, other, alters_logic):
    script = "function update() {\n%s\n}\n" + "const gap = 1;\n" * 9 + "function render() {\n%s\n}\n"
    old, new = script % ("save();\ndraw();", "show();"), script % (body, other)
    (file,) = read_changes({"app.js": (old.encode(), new.encode())})
    assert file.alters_logic == alters_logic
