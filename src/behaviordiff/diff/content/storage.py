"""Changes in what a page keeps in the browser."""

from behaviordiff.diff.named_values import diff_named_values
from behaviordiff.diff.noise.hashes import has_hash, is_built_file, names_a_file
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.model.observations import Stored


def diff_storage(pair: SamplePair) -> Result:
    base, pr = ([_without_built_files(one) for one in side] for side in pair.records(Stored))
    return diff_named_values(base, pr, pair.context.noise, "dom", "storage")


def _without_built_files(stored: Stored) -> dict[str, str]:
    """Drops the build's own files, which a service worker keeps under names that each build makes anew."""
    return {
        name: value
        for name, value in stored.values.items()
        if not (name.startswith("Cache Storage") and _is_built(name))
        and not (name.startswith("IndexedDB") and " " not in value and _is_built(value))
    }


def _is_built(address: str) -> bool:
    return names_a_file(address) and (is_built_file(address) or has_hash(address.rpartition("/")[2]))
