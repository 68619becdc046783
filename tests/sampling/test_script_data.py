"""JSON in a script tag is compared as data."""

import json
import random

import pytest
from shop import compare_cases, page, said

pytestmark = pytest.mark.slow


def holding(*scripts):
    return page(head="".join(f"<script {kind}>{text}</script>" for kind, text in scripts))


def shuffled(hits):
    fields = [("a", 1), ("b", 2), ("c", 3), ("d", 4), ("nonce", random.random())]
    return holding((JSON, json.dumps(dict(fields[hits % 5 :] + fields[: hits % 5]))))


LD, JSON, MAP = 'type="application/ld+json"', 'type="application/json"', "type=importmap"
SAME = [
    holding(
        (LD, '{"name": "Café", "offers": {"price": 9.0, "sku": "A1"}}'),
        (JSON, '{"theme": "dark", "buildId": "3f2a1b9c"}'),
        (MAP, '{"imports": {"cart": "/cart-3f2a1b9c.js", "/ui-0a1b2c3d.js": "/ui.js"}}'),
        (f"{JSON} id=__NEXT_DATA__", '{"dynamicIds": [17]}'),
    ),
    holding(
        (LD, '{\n"offers":{"sku":"A1","price":9},"name":"Caf\\u00e9"}'),
        (JSON, '{"buildId": "77d0e4aa", "theme": "dark"}'),
        (MAP, '{"imports": {"/ui-ffee9911.js": "/ui.js", "cart": "/cart-77d0e4aa.js"}}'),
        (f"{JSON} id=__NEXT_DATA__", '{"dynamicIds": [43]}'),
    ),
]
CHANGED = [
    holding(
        (LD, '{"name": "Pen", "offers": {"price": 9}}'),
        (JSON, '{"note": "a, b"}'),
        (MAP, '{"imports": {"cart": "/cart.js"}}'),
    ),
    holding(
        (LD, '{"offers": {"price": 90}, "name": "Pen"}'),
        (JSON, '{"note": "a,b"}'),
        (MAP, '{"imports": {"cart": "/menu.js"}}'),
    ),
]


def test_the_order_of_keys_is_no_finding_and_a_value_is_named(tmp_path):
    report = compare_cases(
        tmp_path, {"same": SAME, "changed": CHANGED, "shuffled": (shuffled, lambda hits: shuffled(hits + 2))}
    )
    assert said(report, "same") == said(report, "shuffled") == []
    assert {(one.evidence.property, one.evidence.before, one.evidence.after) for one in report.findings} == {
        ("offers.price", "9", "90"),
        ("note", '"a, b"', '"a,b"'),
        ("imports.cart", '"/cart.js"', '"/menu.js"'),
    }
