"""Changes in the messages of WebSockets and event streams."""

from collections.abc import Sequence

from behaviordiff.diff.network.fields import body_fields, changed_fields
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.words import excerpts, readable
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import NOISY_SAMPLES, RACE_SAMPLES, Result, capped
from behaviordiff.model.findings.evidence import ValueChange
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.observations import Streams

Messages = list[list[str]]
"""One stream's, in one direction, in each of a side's samples."""


def diff_page_streams(pair: SamplePair) -> Result:
    return diff_streams(*pair.records(Streams), pair.context.noise)


def diff_streams(base: Sequence[Streams], pr: Sequence[Streams], noise: BuildNoise) -> Result:
    """Gives one finding for each stream and direction, about the first message that differs."""
    result, findings = Result(), []
    for way, verb in (("sent", "sent to"), ("received", "received from")) if base and pr else ():
        for url in sorted({url for one in (*base, *pr) for url in getattr(one, way)}):
            old, new = ([getattr(one, way).get(url, []) for one in side] for side in (base, pr))
            subject = f"Message {verb} {readable(url, 120)}"
            steady = all(one == side[0] for side in (old, new) for one in side)
            if seen := _changed_message(subject, old, new, noise):
                if not steady:
                    result.samples_wanted = max(result.samples_wanted, NOISY_SAMPLES)
            elif seen := _lone_message(subject, old, new, counts=way == "sent"):
                # A stream goes on, so one side may only have been looked at later.
                result.samples_wanted = RACE_SAMPLES
            else:
                result.set_aside("network", [f"the messages {verb} {readable(url, 120)}"] if not steady else [])
                continue
            fields = {"evidence": seen, "before": seen.before, "after": seen.after, "url": url, "key": f"{way} {url}"}
            findings.append(
                Finding.model_validate({"category": "network", "kind": "change", "rule": "message"} | fields)
            )
    result.findings = capped(findings, "changes to streams")
    return result


def _changed_message(subject: str, old: Messages, new: Messages, noise: BuildNoise) -> ValueChange | None:
    for place in range(min(map(len, old + new))):
        base, pr = ([body_fields(messages[place]) for messages in side] for side in (old, new))
        if changed_fields(base, pr, noise):
            before, after = excerpts(old[0][place], new[0][place], 100)
            return ValueChange(subject=subject, before=before, after=after)
    return None


def _lone_message(subject: str, old: Messages, new: Messages, counts: bool) -> ValueChange | None:
    """Finds a message that only one side has. A server's count varies with time, so only its silence counts."""
    for fewer, more in ((old, new), (new, old)):
        most = max(map(len, fewer))
        if most < min(map(len, more)) and (not most or (counts and min(map(len, fewer)) == most)):
            text = readable(more[0][most], 100)
            return (
                ValueChange(subject=subject, before=text) if more is old else ValueChange(subject=subject, after=text)
            )
    return None
