"""Changes in what a page keeps in cookies and web storage."""

from collections.abc import Sequence

from behaviordiff.diff.named_values import diff_named_values
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.model.storage import Stored


def diff_page_storage(pair: SamplePair) -> Result:
    return diff_storage(*pair.records(Stored), pair.context.noise)


def diff_storage(base: Sequence[Stored], pr: Sequence[Stored], noise: BuildNoise) -> Result:
    return diff_named_values([one.values for one in base], [one.values for one in pr], noise, "dom", "storage")
