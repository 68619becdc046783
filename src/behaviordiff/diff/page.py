"""Finds a page that fails, is new, is gone or leads elsewhere. Any of these is its only finding."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from behaviordiff.diff.keys import key_of
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.presence import is_intermittent, samples_to_judge
from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.result import Result
from behaviordiff.model.findings.evidence import PageChange, PageEvent
from behaviordiff.model.findings.finding import Finding, Kind, Remark, Shots
from behaviordiff.model.sample import MISSING, Sample

_SIGN_IN = re.compile(r"[/#]((log|sign)[-_]?(in|on)|sso|authorize)($|[/.#])", re.IGNORECASE)


def diff_page(base: Sequence[Sample], pr: Sequence[Sample], noise: BuildNoise, viewport: str) -> tuple[Result, bool]:
    """Judges whether each side shows the page. Also returns whether its content can be compared."""
    old, new = _best(base), _best(pr)
    shots = Shots(viewport=viewport, base=old.screenshot, pr=new.screenshot)

    def finding(rule: str, kind: Kind, seen: PageChange, sample: Sample = new) -> Result:
        error = next((message for message in sample.messages if message.level == "exception"), None)
        errors = [readable(message.text, 200) for message in sample.messages if message.level in ("error", "exception")]
        found = Finding(
            category="page",
            kind=kind,
            rule=rule,
            evidence=seen,
            key=key_of(seen),
            url=new.asked,
            details=list(dict.fromkeys([*errors, *_lost_scripts(sample).values()]))[:10],
            source=error.source if error and rule != "fixed" else None,
            shots=[shots] if shots.base or shots.pr else [],
        )
        return Result([found])

    if not _works(old) and not _works(new):
        if old.status in MISSING and new.status not in MISSING and new.outcome != "ok":
            return finding(new.outcome, "regression", _failure("new-and-broken", new)), False
        return _not_compared(old, new), False
    if all(_lands_on_sign_in(one) and _works(one) for one in (old, new)) and _normalize_url(old.url) == _normalize_url(
        new.url
    ):
        return _not_compared(old, new), False
    if not _works(new):
        if new.status in MISSING:
            return finding(
                "gone", "regression", PageChange(change="gone", problem=_describe_failure(new), url=new.asked)
            ), False
        return finding("redirect" if new.outcome == "ok" else new.outcome, "regression", _failure("broken", new)), False
    if not _works(old):
        if old.status in MISSING or old.unknown_route:
            return finding("new", "change", _failure("new", old)), False
        kind: Kind = "change" if old.outcome == "ok" else "improvement"
        return finding("fixed", kind, _failure("fixed", old)), False

    result = Result()
    failures = [sample for sample in pr if not _works(sample)]
    if failures and all(map(_works, base)):
        if is_intermittent(len(failures), len(pr)):
            (found,) = finding("failed", "regression", _failure("intermittent", failures[0]), failures[0]).findings
            return Result([found.model_copy(update={"intermittent": True})]), False
        result.samples_wanted = samples_to_judge(len(failures), len(pr))
    result.set_aside("page", [f"one load {_describe_failure(sample)}" for sample in (*base, *pr) if not _works(sample)])
    places = [{_normalize_url(noise.canonical(sample.url)) for sample in side if _works(sample)} for side in (base, pr)]
    if len(places[0]) == len(places[1]) == 1 and places[0] != places[1]:
        before, after = (_path(sample.url) if _redirects(sample) else None for sample in (old, new))
        return finding("redirect", "change", PageChange(change="redirect", before=before, after=after)), False
    own_lost = [line for url, line in _lost_scripts(new).items() & _lost_scripts(old).items() if url.startswith("/")]
    result.notes += [Remark(text=f"On both sides, {line}.") for line in sorted(own_lost)[:3]]
    if _redirects(new):
        result.notes.append(Remark(category="page", text=f"Redirects to {_path(new.url)}, which is what was compared."))
    return result, True


def _not_compared(old: Sample, new: Sample) -> Result:
    """Returns the reason why a page that neither side shows was not compared."""
    before, after = (
        f"redirects to a {'password form' if one.password_form else 'sign-in page'} at {_route(one.url)}"
        if one.outcome == "ok"
        else _describe_failure(one)
        for one in (old, new)
    )
    reason = f"on both sides it {after}" if before == after else f"on base it {before}; on pr it {after}"
    if old.status == new.status == 401:
        reason += ". Set httpCredentials or extraHTTPHeaders in the config, or check their values"
    elif old.outcome == new.outcome == "ok":
        reason += ". The key setup can sign in first"
    return Result(not_compared=[Remark(category="page", text=f"{new.asked}: {reason}")], samples_wanted=2)


def _lands_on_sign_in(sample: Sample) -> bool:
    """Tells whether a load was sent to a sign-in page, which may ask for an address and no password yet."""
    asked, landed = _route(sample.asked), _route(sample.url)
    if _SIGN_IN.search(asked) or asked == landed:
        return False
    # Such as /docs/auth, which leads to its first article, /docs/auth/sso.
    is_below = asked != "/" and landed.startswith(asked.rstrip("/") + "/")
    return bool(_SIGN_IN.search(landed)) and (sample.password_form or (_redirects(sample) and not is_below))


def _route(url: str) -> str:
    """Returns a URL without its queries, which in a sign-in page's address are made anew each time."""
    return "#".join(part.partition("?")[0] for part in url.split("#", 1))


def with_blanks(samples: Sequence[Sample], others: Sequence[Sample]) -> list[Sample]:
    """Marks as blank each placeholder whose script failed, unless the other side shows no more when it works."""
    most = max(other.characters for other in others)
    judged = []
    for sample in samples:
        blank = sample.broken_by_script and (
            most > sample.characters + 10 or all(other.broken_by_script for other in others)
        )
        judged.append(
            sample.model_copy(update={"outcome": "blank", "problem": "is all but blank"}) if blank else sample
        )
    return judged


def usable(samples: Sequence[Sample]) -> list[Sample]:
    """Returns the samples that show the page, without a first one that a cold server spoilt."""
    good = [sample for sample in samples if _works(sample)]
    failed = [sample.failed_requests for sample in good]
    return good[1:] if len(good) > 2 and failed[0] > max(failed[1:]) else good


def _best(samples: Sequence[Sample]) -> Sample:
    return next(filter(_works, samples), samples[-1])


def _works(sample: Sample) -> bool:
    return sample.outcome == "ok" and not (sample.password_form and _redirects(sample))


def _redirects(sample: Sample) -> bool:
    return _normalize_url(sample.url) != _normalize_url(sample.asked)


def _normalize_url(url: str) -> str:
    """Returns a URL without what hosts add and drop at will. A fragment counts where it is a route."""
    route = re.search(r"#!?(/[^?]+)", url)
    return re.sub(r"(/index)?(\.html?)?/?$", "", unquote(_path(url))) + (route[1] if route else "")


def _path(url: str) -> str:
    return re.split(r"[?#]", url)[0]


def _failure(change: PageEvent, sample: Sample) -> PageChange:
    return PageChange(change=change, problem=_describe_failure(sample))


def _describe_failure(sample: Sample) -> str:
    """Says what a sample does instead of showing the page. It is part of a key, so rewording it changes ids."""
    if sample.outcome == "ok":
        return f"redirects to a password form at {_path(sample.url)}"
    problem = sample.problem
    if sample.outcome != "blank":
        return problem
    errors = [message for level in ("exception", "error") for message in sample.messages if message.level == level]
    causes = [*_lost_scripts(sample).values()][:2] or [readable(error.text, 160) for error in errors[:1]]
    return f"{problem}: {'; '.join(causes)}" if causes else problem


def _lost_scripts(sample: Sample) -> dict[str, str]:
    """Maps the URL of each script that did not load to a sentence that says why."""
    lost = [request for request in sample.requests if request.type == "script" and (request.failed or request.blocked)]
    reasons = ("blocked by thirdParty" if one.blocked else one.failure or one.status for one in lost)
    return {one.url: f"the script {one.url} did not load ({why})" for one, why in zip(lost, reasons, strict=True)}
