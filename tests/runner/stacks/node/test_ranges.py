import pytest

from behaviordiff.runner.stacks.node.ranges import overlap


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("10", ">=9", "10"),
        ("10", "^10.4.1", "^10.4.1"),
        ("10.x", "> 10.2 <= 11", ">=10.3.0 <11.0.0"),
        ("4.0 - 4.13", "~4.13.2 || 4.15", ">=4.13.2 <4.14.0"),
        ("^0.2.3", ">=0.2.5", ">=0.2.5 <0.3.0"),
        ("11 || 12", ">=11.5", ">=11.5.0 <12.0.0 || >=12.0.0 <13.0.0"),
        ("*", "11.0.0-rc.1+sha512.ab12", "11.0.0-rc.1+sha512.ab12"),
        ("10", "<10", None),
        ("*", "latest", None),
        ("*", "10; touch x", None),
    ],
)
def test_overlap(first, second, shared):
    assert overlap(first, second) == shared
