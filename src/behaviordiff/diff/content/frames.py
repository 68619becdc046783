"""Changes in the content of the app's own sandboxed frames."""

from behaviordiff.diff.named_values import diff_named_values
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.model.observations import SealedFrames


def diff_sealed_frames(pair: SamplePair) -> Result:
    base, pr = ([record.contents for record in side] for side in pair.records(SealedFrames))
    # That a frame came or went is an edit to the DOM.
    shared = {name for one in base for name in one} & {name for one in pr for name in one}
    old, new = ([{name: one[name] for name in shared & one.keys()} for one in side] for side in (base, pr))
    return diff_named_values(old, new, pair.context.noise, "dom", "frame")
