"""Which lines of a Python file changed, and which of them a real worker then sees run."""

import ast
import asyncio
import textwrap
from pathlib import Path
from random import Random

import pytest

from behaviordiff.changes.python_changes import compare_python, probes_of
from behaviordiff.changes.syntax.python import read_tree
from behaviordiff.functions.worker import Runtime, Worker
from behaviordiff.model.functions import Library, Module


def compare(old, new):
    return compare_python(read_tree, "shop.py", old.encode(), new.encode())


def changed_lines(file, places=None):
    places = range(len(file.changed)) if places is None else places
    return sorted({file.text.lines[file.line_of(place) - 1].strip() for place in places})


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("x = a[1:]", "x = a[:1]", ["x = a[:1]"]),
        ("x = (a,)", "x = (a)", ["x = (a)"]),
        ("x = ['a', 'b']", "x = ['a' 'b']", ["x = ['a' 'b']"]),
        ("x = (a + b) * c", "x = a + b * c", ["x = a + b * c"]),
        ("x = 1", "x = 1.0", ["x = 1.0"]),
        ("x = f'{a:>3}'", "x = f'{a:>4}'", ["x = f'{a:>4}'"]),
        ("def f(a, *, b): g()", "def f(a, b): g()", ["def f(a, b): g()"]),
        ("if a:\n    b()\n    c()", "if a:\n    b()\nc()", ["b()", "c()"]),
        ("if not TYPE_CHECKING:\n    a()", "if not TYPE_CHECKING:\n    b()", ["b()"]),
        ("if __name__ == '__main__':\n    a()", "if __name__ == '__main__':\n    b()", ["b()"]),
        ("class A:\n    x: int = 1", "class A:\n    x: ClassVar[int] = 1", ["x: ClassVar[int] = 1"]),
        ("if a:\n    b()\nif c:\n    d()", "if z:\n    y()\nif a:\n    b()\nif c:\n    e()", ["e()", "if z:", "y()"]),
        ("x = f(a, b)", "x = f(\n    (a),  # first\n    b,\n)", []),
        ("x = 'ab', 16", "x = (u\"a\" 'b', 0x10)", []),
        ("if a: b(); c()", "if (a):\n\tb()\n\tc()", []),
        ("def f(a):\n    b = a", 'def f(a: int) -> None:\n    """Doc."""\n    c: str\n    b: int = a', []),
        ("a()", "if TYPE_CHECKING:\n    import b\na()", []),
    ],
)
def test_a_change_is_one_of_the_syntax_tree(old, new, lines):
    assert changed_lines(compare(old, new)) == lines


def test_to_print_a_module_anew_changes_nothing_and_any_edited_name_is_found_on_its_line():
    source, chance = Path(textwrap.__file__).read_text(), Random(1)
    printed = ast.unparse(ast.parse(source))
    assert not compare(source, printed).changed
    for _ in range(10):
        tree = ast.parse(printed)
        name = chance.choice([node for node in ast.walk(tree) if isinstance(node, ast.Name)])
        name.id = "edited"
        file = compare(source, ast.unparse(tree))
        assert [file.line_of(place) for place in range(len(file.changed))] == [name.lineno]


# Each is the pull request's code with «the base's¦its own», a call that must not count, and one that must.
PIECES = [
    ("def f(a): return «0¦400» if a else 4", "f(0)", "f(1)"),
    ("def f(a): return a and «1¦2»", "f(0)", "f(1)"),
    ("def f(a): return 0 < a < «5¦6»", "f(0)", "f(1)"),
    ("def f(a): return sorted(a, key=lambda x: «x¦-x»)", "f([])", "f([1])"),
    ("def f(a): return [x + «1¦2» for x in a if x]", "f([0])", "f([1])"),
    ("def f(a): return [x for x in a« if x¦»]", "f([])", "f([1])"),
    ("def f(a):\n    if a: return «1¦2»", "f(0)", "f(1)"),
    ("def f(a):\n    assert a, «'x'¦'y'»", "f(1)", "f(0)"),
    ("def f(a): return 1 / a «+¦-» 1", "f(0)", "f(1)"),
    ("def f(a): return f'{1 / a}«x¦y»'", "f(0)", "f(1)"),
    ("def f(a=«4¦5», *, b=0): return a", "f(5)", "f()"),
    ("def f(a=0, *, b=«4¦5»): return b", "f(b=5)", "f()"),
    ("f = lambda a=«4¦5»: a", "f(5)", "f()"),
    ("RATES = {'a': 1, 'b': «2¦3»}\ndef f(a): return RATES.get(a)", "f('a')", "f('b')"),
    ("SIZES = [1, «2¦3»]\ndef f(a): return SIZES[a]", "f(0)", "f(-1)"),
    ("class A:\n    MOST = «1¦2»\ndef f(a): return a and A.MOST", "f(0)", "f(1)"),
    ("def f(a):\n    if a:\n        return 1\n«    else:\n        print()\n¦»    return 2", "f(1)", "f(0)"),
    (
        "def f(a):\n    try:\n        1 / a\n«    except OSError:\n        pass\n¦»    finally:\n        a",
        "f(1)",
        "f(0)",
    ),
    ("def f(a):\n    match a:\n        case «1¦2»:\n            return 1", "f(0)", "f(2)"),
]


def test_only_the_part_of_a_line_that_ran_counts(tmp_path):
    root, files = tmp_path / "root", []
    root.mkdir()
    for number, (text, _, _) in enumerate(PIECES):
        before, _, rest = text.partition("«")
        (old, new), after = rest.partition("»")[0].split("¦"), rest.partition("»")[2]
        (root / f"m{number}.py").write_text(before + new + after)
        files.append(
            compare_python(read_tree, f"m{number}.py", (before + old + after).encode(), (before + new + after).encode())
        )
    modules = [Module(Path(file.path).stem, root / file.path) for file in files]

    async def take():
        runtime = await Runtime.prepare(Library("pr", "python", root, modules, [root]), tmp_path / "scratch")
        worker, counted = Worker(runtime, probes_of(files)), []
        try:
            for file, (_, *calls) in zip(files, PIECES, strict=True):
                for code in calls:
                    step = {
                        "code": code,
                        "arguments": [],
                        "names": {"f": (file.path[:-3], "f")},
                        "label": "",
                        "receiver": "",
                    }
                    ((outcome,),) = await worker.call([[step]], 0, 10)
                    ran = (await worker.coverage())["probes"].get(file.path, [])
                    counted.append((file.text.value, code, len(ran) == len(file.changed) > 0))
                    if code == "f()":
                        assert outcome["returned"] == ["number", "5"]
        finally:
            worker.stop()
        return counted

    expected = [
        (file.text.value, code, code == runs)
        for file, (_, idle, runs) in zip(files, PIECES, strict=True)
        for code in (idle, runs)
    ]
    assert asyncio.run(take()) == expected


def test_probes_on_every_line_leave_a_module_working(tmp_path):
    """The standard library's own modules, each as if it were new."""
    calls = {
        "textwrap": ("fill('a b c d e-f g', 7, max_lines=1)", textwrap.fill("a b c d e-f g", 7, max_lines=1)),
        "fractions": ("str(Fraction('1/3') + Fraction(2, 7) ** 2)", "61/147"),
        "dataclasses": ("repr(make_dataclass('A', ['x'], order=True)(1))", "A(x=1)"),
    }
    root, files = tmp_path / "root", []
    root.mkdir()
    for name in calls:
        source = Path(__import__(name).__file__).read_bytes()
        (root / f"own_{name}.py").write_bytes(source)
        files.append(compare_python(read_tree, f"own_{name}.py", b"", source))
    library = Library("pr", "python", root, [Module(f"own_{name}", root / f"own_{name}.py") for name in calls], [root])

    async def take():
        runtime = await Runtime.prepare(library, tmp_path / "scratch")
        worker = Worker(runtime, probes_of(files))
        try:
            for name, (code, expected) in calls.items():
                names = {one: (f"own_{name}", one) for one in ("fill", "Fraction", "make_dataclass") if one in code}
                step = {"code": code, "arguments": [], "names": names, "label": "", "receiver": ""}
                assert (await worker.call([[step]], 0, 10))[0][0]["returned"] == expected
            return (await worker.coverage())["probes"]
        finally:
            worker.stop()

    ran = asyncio.run(take())
    assert all(0 < len(ran[file.path]) < len(file.changed) for file in files)
