"""In each template language, text outside a branch does not vouch for what is inside it."""

import pytest

from behaviordiff.changes.syntax.markup import read_markup
from behaviordiff.changes.syntax.tokens import Code

TEMPLATES = {
    "jinja": ("{% if a %}", "{% else %}", "{% endif %}", "{{ NAME }}", "{% include 'a' %}"),
    "handlebars": ("{{#if a}}", "{{else}}", "{{/if}}", "{{ NAME }}", "{{> a }}"),
    "go": ("{{- if .A }}", "{{ else }}", "{{ end -}}", "{{ NAME }}", "{{ template a }}"),
    "ejs": ("<% if (a) { %>", "<% } else { %>", "<% } %>", "<%= NAME %>", "<% const b = 1 %>"),
    "erb": ("<% if a %>", "<% else %>", "<% end %>", "<%= NAME %>", "<% b = 1 %>"),
    "php": ("<?php if ($a): ?>", "<?php else: ?>", "<?php endif ?>", "<?= NAME ?>", "<?php b(); ?>"),
}


@pytest.mark.parametrize("tags", TEMPLATES.values(), ids=TEMPLATES)
def test_an_expression_is_known_by_the_text_of_its_own_branch(tags):
    opening, otherwise, end, shown, neutral = tags
    first, second, last = (shown.replace("NAME", name) for name in ("first", "second", "last"))
    tokens, _ = read_markup(f"Total{opening}Paid{neutral}{first}{otherwise} - {second}{end}{last}", ".html")
    proofs = {token.text: token.proof for token in tokens}
    assert [proofs[name].provable and proofs[name].texts for name in ("first", "second", "last")] == [
        ("Paid",),
        False,
        ("Total",),
    ]


def test_an_element_with_a_vue_directive_is_a_branch():
    source = """<template><div>Total
        <p v-if="paid"><img alt=""><b>Paid</b></p><i v-else-if="late">{{ days }}</i><hr v-else><u>!</u>
    </div></template>"""
    proofs = {token.text: token.proof for token in read_markup(source, ".vue")[0]}
    start = source.index("{{")
    assert (proofs["<p"].texts, proofs["<u"].texts) == (("Paid",), ("Total",))
    assert proofs["<i"] == Code(((start, start + len("{{ days }}")),))
    assert not proofs["<hr"].provable
