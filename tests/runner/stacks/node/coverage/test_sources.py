"""Which files a build's maps name, in each bundler's spelling."""

import pytest
from runner.projects import write

from behaviordiff.runner.stacks.node.coverage import sources
from behaviordiff.runner.stacks.node.coverage.sources import built_sources, list_files

PAGE = "web/src/[id]/page.ts"
START = {"line": 0, "column": 0}


def named(root, content):
    own = list_files(write(root, {PAGE: "", "web/src/other.ts": "", "old.js.map": {"sources": ["web/src/other.ts"]}}))
    write(root, {"web/dist/assets/app.js.map": content, "web/generated.ts": ""})
    return built_sources(root, [root / "web", root], own)


@pytest.mark.parametrize(
    "content",
    [
        {"sources": ["../../src/[id]/page.ts", None, "../../generated.ts", "../../node_modules/a/b.js", "\0virtual"]},
        {"sources": ["../../src/%5Bid%5D/page.ts?used"]},
        {"sources": ["src/[id]/page.ts"]},
        {"sourceRoot": "../../src/", "sources": ["[id]/page.ts"]},
        {"sources": ["webpack://_N_E/./src/[id]/page.ts"]},
        {"sources": ["webpack://@acme/web/./src/[id]/page.ts"]},
        {"sections": [{"offset": START, "map": {"sources": [f"turbopack:///[project]/{PAGE}"], "mappings": "AAAA"}}]},
        {"sources": [PAGE], "sourcesContent": ['{"sources": ["src/other.ts"]}']},
    ],
)
def test_spellings(tmp_path, content):
    assert named(tmp_path, content) == {PAGE}


@pytest.mark.parametrize("content", ["", "[]", '{"sources": 1}', '{"sources": ["a" "b"]}', f'{{"sources": ["{PAGE}"'])
def test_a_broken_map_names_nothing(tmp_path, content):
    assert named(tmp_path, content) == set()


def test_a_huge_map_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_MAP_BYTES", 10)
    assert named(tmp_path, {"sources": [PAGE]}) == set()


def test_map_of_a_script_that_astro_inlined_names_nothing(tmp_path):
    scripts = {name: f"dist/{name}.astro_astro_type_script_index_0_lang.js" for name in ("inlined", "kept")}
    maps = {f"{script}.map": {"sources": [f"../{name}.astro"]} for name, script in scripts.items()}
    write(tmp_path, maps | {scripts["kept"]: ""})
    assert built_sources(tmp_path, [tmp_path], {"inlined.astro", "kept.astro"}) == {"kept.astro"}
