"""Changes in the document's response headers."""

from behaviordiff.diff.named_values import diff_named_values
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.model.observations import Headers


def diff_headers(pair: SamplePair) -> Result:
    base, pr = (
        [{f"header {name}": value for name, value in one.values.items()} for one in side]
        for side in pair.records(Headers)
    )
    return diff_named_values(base, pr, pair.context.noise, "network", "header")
