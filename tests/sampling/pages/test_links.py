"""A link that the pull request changes or adds is a regression if it leads nowhere."""

import pytest
from shop import compare_cases, page, reply, said

pytestmark = pytest.mark.slow


def links(**targets):
    return "".join(f'<p><a href="{href}">{text}</a></p>' for text, href in targets.items())


def test_a_link_that_now_leads_nowhere_is_a_regression(tmp_path):
    asked = []
    routes = dict.fromkeys(("/about", "/team", "/care"), page()) | {
        "/old": reply(status=301, headers={"Location": "/lost"}),
        "/cold": lambda hits: reply(status=500 if hits == 1 else 200),
        "/3/delete": lambda hits: asked.append(hits) or reply(status=404),
    }
    base = links(Typo="/about", Moved="/care", Fine="/about", Cold="/about", Dead="/dead", Still="/still", Drop="/team")
    pr = links(Typo="abuot", Moved="/old", Fine="/team", Cold="/cold", Dead="/daed", Still="/still", Drop="/3/delete")
    cases = {
        "changed": (routes | {"/": page(base)}, routes | {"/": page(pr)}),
        "added": (page(links(About="/about")), page(links(About="/about", New="/soon", Good="/care"))),
        "routed": (page(links(One="/client/1")), page(links(One="/client/1", Two="/client/2"))),
    }
    sides = {name: [side if isinstance(side, dict) else {"/": side} for side in pair] for name, pair in cases.items()}
    # The template's own link leads to the home page, which `compare_cases` does not serve.
    for pair in sides.values():
        for side in pair:
            side["/"] = side["/"].replace('<a href="/">', "<a>")
    report = compare_cases(tmp_path, sides, confirmationRuns=1)
    assert {name: sorted(line for line in said(report, name) if "regression" in line) for name in cases} == {
        "changed": [
            'dom regression: The link "Moved" to /old now fails: 200 → 404',
            'dom regression: The link "Typo" to /abuot now fails: 200 → 404',
        ],
        "added": ['dom regression: The link "New" to /soon is new, and fails: 404'],
        "routed": [],
    }
    assert not asked
    (typo,) = (cause for cause in report.causes if "abuot" in cause.title)
    assert typo.kind == "regression"
