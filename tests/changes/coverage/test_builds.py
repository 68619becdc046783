"""What a build makes up is no difference between two builds, and the words of an edited document are."""

import pytest

from behaviordiff.changes.coverage.builds import Output, changed_words, compare_outputs

TRACES = changed_words([(b"Version 1.2.3: water weekly", b"Version 1.2.4: water daily")])


def differing(path, old, new):
    base, pr = (Output({path: text.encode()}, lambda _, text=text: text.encode()) for text in (old, new))
    return list(compare_outputs(base, pr, set(), TRACES, str))


@pytest.mark.parametrize(
    ("path", "template", "old", "new"),
    [
        ("lazy.js", 'import{a}from"./index-§.js"', "B3xk_aQz", "Dq4m-Pzc"),
        ("lazy.js", "const §=1", "e3", "$4"),
        ("a.html", '<script>self.push("{\\"b\\":\\"§\\"}")</script>', "k3Jd-xWq_mPzLbNcVtRsA", "Zq4hTy_uBn-mKwXeDfGcV"),
        ("a.html", '<astro-island uid="§" ssr></astro-island>', "Z1xq9A", "2kPw7"),
        ("a.html", '<label for="§">Name</label>', ":R1a:", ":R2b:"),
        ("sitemap.xml", "<url><lastmod>§</lastmod></url>", "2026-03-01", "2026-03-02"),
        ("0a1b2c.js.map", '{"mappings":"§"}', "AAAA", "AACA"),
    ],
)
def test_what_a_build_makes_up_is_no_difference(path, template, old, new):
    assert differing(path, template.replace("§", old), template.replace("§", new)) == []


@pytest.mark.parametrize(
    ("path", "template", "old", "new"),
    [
        ("lazy.js", 'const e3="Water §"', "weekly", "daily"),
        ("lazy.js", 'const e3="Soil\\n§ cups"', "3", "4"),
        ("a.html", '<script>show("Version 1.2.§")</script>', "3", "4"),
        ("sitemap.xml", "<url><loc>/§</loc></url>", "ferns", "figs"),
    ],
)
def test_other_edits_are(path, template, old, new):
    assert differing(path, template.replace("§", old), template.replace("§", new)) == [path]
