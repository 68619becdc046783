"""What a request's query says, apart from the build's own ids."""

import pytest

from behaviordiff.diff.network.fields import query_fields

BUILD = "1db65606-5bd1-4676-9feb-90bd63f7cd38"


@pytest.mark.parametrize(
    ("url", "fields"),
    [
        (f"/about/_payload.json?_b={BUILD}", []),
        (f"/_payload.json?{BUILD}", []),
        (f"/_payload.json?page=2&_b={BUILD}", [("page", "2")]),
        (f"/orders.json?_b={BUILD}", [("_b", BUILD)]),
    ],
)
def test_nuxts_build_id_is_no_field_of_a_payloads_query(url, fields):
    assert query_fields(url) == fields
