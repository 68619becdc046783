"""Finds new, removed and failing endpoints, and changes in how often and with what they are called."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from behaviordiff.diff.keys import key_of
from behaviordiff.diff.network.fields import Fields, body_fields, changed_fields, changed_pairing, query_fields
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.hashes import is_built_file, same_files, without_cache_busters
from behaviordiff.diff.noise.presence import is_intermittent, samples_to_judge, stable_names
from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import NOISY_SAMPLES, Result, capped
from behaviordiff.model.findings.evidence import RequestChange, ValueChange
from behaviordiff.model.findings.finding import Finding, Kind
from behaviordiff.model.sample import Exchange, endpoint_name

Calls = list[list[Exchange]]
"""One endpoint's requests in each of a side's samples."""
API_TYPES = frozenset(("fetch", "xhr", "ping", "eventsource", "document"))


def diff_page_network(pair: SamplePair) -> Result:
    base, pr = ([sample.requests for sample in side] for side in (pair.base, pair.pr))
    return diff_network(base, pr, pair.context.noise)


def diff_network(base: Sequence[Sequence[Exchange]], pr: Sequence[Sequence[Exchange]], noise: BuildNoise) -> Result:
    """Compares the requests of each side's samples, endpoint by endpoint."""
    keyed = [[[(_endpoint(request, noise), request) for request in sample] for sample in side] for side in (base, pr)]
    names = stable_names(*([{key for key, _ in sample} for sample in side] for side in keyed))
    old, new = (_by_endpoint(side, names) for side in keyed)
    gone = [name for name in old if name not in new]
    for name in [name for name in new if name not in old][:500]:
        if renamed := next((other for other in gone if same_files(other, name)), None):
            gone.remove(renamed)
            old[name] = old.pop(renamed)

    result = Result()
    findings: list[Finding] = []
    unstable = []
    for name in sorted(old.keys() | new.keys()):
        before, after = old.get(name, [[] for _ in base]), new.get(name, [[] for _ in pr])
        failures = sum(map(_fails, after))
        if 0 < failures < len(pr) and not any(map(_fails, before)) and not is_intermittent(failures, len(pr)):
            result.samples_wanted = max(result.samples_wanted, samples_to_judge(failures, len(pr)))
        findings += (found := list(_compare_endpoint(name, before, after, noise)))
        if found and any(
            len({(one.url, one.body) for calls in side for one in calls[:1]}) > 1 for side in (before, after)
        ):
            result.samples_wanted = max(result.samples_wanted, NOISY_SAMPLES)
        # A request may race with the answer that sets its cookie.
        if any(one.rule == "credentials" for one in found):
            result.samples_wanted = max(result.samples_wanted, NOISY_SAMPLES)
        if not found and any(len({(len(calls), _fails(calls)) for calls in side}) > 1 for side in (before, after)):
            unstable.append(f"requests to {_short(name)}")
    result.findings = capped(findings, "network changes")
    result.set_aside("network", unstable)
    return result


def _compare_endpoint(name: str, before: Calls, after: Calls, noise: BuildNoise) -> Iterator[Finding]:
    """Yields what differs in the requests to one endpoint."""
    example = next(request for calls in after + before for request in calls)
    short, api = _short(name), example.type in API_TYPES

    def finding(rule: str, seen: RequestChange | ValueChange, kind: Kind = "change", **fields: object) -> Finding:
        subjects = [f"url:{example.url.partition('?')[0]}", f"type:{example.type}"]
        found = Finding(
            category="network",
            kind=kind,
            rule=rule,
            evidence=seen,
            key=key_of(seen),
            subjects=subjects,
            url=example.url,
        )
        return found.model_copy(update=fields)

    failures = sum(map(_fails, after))
    was, now = (_outcome(side) if any(side) else None for side in (before, after))
    if not any(map(_fails, before)) and (failures == len(after) or is_intermittent(failures, len(after))):
        sometimes = failures < len(after)
        seen = RequestChange(endpoint=short, change="failed", before=was, after=now, intermittent=sometimes)
        yield finding("failed", seen, "regression", intermittent=sometimes)
    elif all(map(_fails, before)) and not failures:
        seen = RequestChange(endpoint=short, change="fixed", before=was if now else None, after=now)
        yield finding("fixed", seen, "improvement")
    elif example.type == "prefetch" or _is_chunk(example):
        return
    elif all(after) and not any(before):
        times = len(after[0]) if api and _stable_count(after) not in (None, 1) else 0
        yield finding("added", RequestChange(endpoint=name, change="added", pr_count=times, blocked=example.blocked))
    elif all(before) and not any(after):
        yield finding("removed", RequestChange(endpoint=name, change="removed"))
    elif all(before) and all(after):
        old_count, new_count = _stable_count(before), _stable_count(after)
        if api and old_count and new_count and old_count != new_count:
            seen = RequestChange(endpoint=short, change="count", base_count=old_count, pr_count=new_count)
            yield finding("count", seen)
        elif api and (old_count or new_count) and _polled(before) != _polled(after):
            old, new = (sorted(map(len, side)) for side in (before, after))
            if new[0] > 3 * old[-1] or old[0] > 3 * new[-1]:
                seen = RequestChange(
                    endpoint=short,
                    change="polled" if _polled(after) else "unpolled",
                    base_count=old[0],
                    pr_count=new[0],
                )
                yield finding("count", seen)
        statuses = [{_outcome([calls]) for calls in side} for side in (before, after)]
        if statuses[0] != statuses[1] and all(len(found) == 1 and "no answer" not in found for found in statuses):
            yield finding("status", ValueChange(subject=short, property="status", before=was, after=now))
        eager = [{any(request.at_load for request in calls) for calls in side} for side in (before, after)]
        if len(eager[0]) == len(eager[1]) == 1 and eager[0] != eager[1]:
            yield finding("count", RequestChange(endpoint=short, change="eager" if True in eager[1] else "lazy"))
        if api or not same_files(before[0][0].url, after[0][0].url):
            for part, changes in _changed_parts(before, after, noise).items():
                seen = RequestChange(
                    endpoint=short, change="fields", part=part, fields=readable("; ".join(changes), 160)
                )
                yield finding(part, seen, details=changes[:30])
        if api and (changes := _changed_credentials(before, after)):
            seen = RequestChange(
                endpoint=short, change="fields", part="credentials", fields=readable("; ".join(changes), 160)
            )
            yield finding("credentials", seen, details=changes[:30])


def _changed_credentials(before: Calls, after: Calls) -> list[str]:
    """Says which credentials the requests lost or gained, in every sample."""
    old, new = (
        [[one.credentials for one in calls if one.credentials is not None] for calls in side]
        for side in (before, after)
    )
    if not all(old + new):
        return []
    changes = []
    for name in sorted({name for sample in old + new for request in sample for name in request}):
        was, now = ({sum(name in request for request in sample) for sample in side} for side in (old, new))
        if now == {0} and 0 not in was:
            changes.append(f"{name} removed")
        elif was == {0} and 0 not in now:
            changes.append(f"{name} added")
        # Where the number of requests changes, so does the number that carry it.
        elif len(was) == len(now) == len(set(map(len, old + new))) == 1 and was != now:
            changes.append(f"{name}: in {was.pop()} → {now.pop()} of {len(old[0])} requests")
    return changes


def _changed_parts(before: Calls, after: Calls, noise: BuildNoise) -> dict[str, list[str]]:
    """Returns the changed fields of the query and of the body."""
    # The last of a run of polls may carry a counter.
    sides = [[calls[:1] if calls[0].polled else calls for calls in side] for side in (before, after)]
    found = {}
    for part in ("query", "body"):
        old, new = ([[field for one in calls for field in _fields(one, part)] for calls in side] for side in sides)
        if changes := changed_fields(old, new, noise):
            found[part] = changes
    if found or max(len(side[0]) for side in sides) < 2:
        return found
    base, pr = ([[_fields(one, "query") + _fields(one, "body") for one in calls] for calls in side] for side in sides)
    pairing = changed_pairing(base, pr)
    return {"body" if after[0][0].body else "query": [pairing]} if pairing else {}


def _fields(request: Exchange, part: str) -> Fields:
    if part == "body":
        return body_fields(request.body)
    asks_for_data = request.is_data and request.url.partition("?")[0].endswith(".json")
    return query_fields(request.url if asks_for_data else without_cache_busters(request.url))


def _by_endpoint(samples: list[list[tuple[str, Exchange]]], names: dict[str, str]) -> dict[str, Calls]:
    """Groups one side's requests by endpoint, and within that by sample."""
    calls: dict[str, Calls] = defaultdict(lambda: [[] for _ in samples])
    for number, sample in enumerate(samples):
        for key, request in sample:
            calls[names[key]][number].append(request)
    return dict(calls)


def _endpoint(request: Exchange, noise: BuildNoise) -> str:
    return endpoint_name(request.method, noise.canonical(request.url), request.operation)


def _short(name: str) -> str:
    return readable(name.removeprefix("GET "), 120)


def _is_chunk(request: Exchange) -> bool:
    """Tells whether a bundler made the file. Such files are compared only by their total size."""
    path = request.url.partition("?")[0]
    return request.type in ("script", "stylesheet") and path.startswith("/") and is_built_file(path)


def _fails(calls: list[Exchange]) -> bool:
    return any(request.failed for request in calls)


def _outcome(side: Calls) -> str:
    """Returns the worst status or network error among the requests."""
    requests = [request for calls in side for request in calls]
    worst = max(requests, key=lambda request: (request.failed, request.status is not None and request.status != 304))
    return worst.failure or str({304: 200, 206: 200}.get(worst.status or 0, worst.status) or "no answer")


def _polled(side: Calls) -> bool:
    return any(request.polled for calls in side for request in calls)


def _stable_count(side: Calls) -> int | None:
    """Returns how often each sample made the request, or None if that varies or it is polled."""
    counts = {len(calls) for calls in side}
    return counts.pop() if len(counts) == 1 and not _polled(side) else None
