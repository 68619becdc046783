"""What a report says of its review: the news since an earlier run, the acceptances, and the rules that were kept."""

from collections.abc import Callable
from dataclasses import dataclass

from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.findings.review import Accepted, SeenFinding
from behaviordiff.model.report import Report
from behaviordiff.model.wording import format_count
from behaviordiff.report.content.entries import Entry
from behaviordiff.report.content.figures import format_list


@dataclass(frozen=True)
class Review:
    """The entries in the three groups in which they are numbered, and the sentences about them."""

    new: list[Entry]
    """On a first run, all that are open."""
    seen: list[Entry]
    accepted: list[Entry]
    gone: list[SeenFinding]
    since: str
    """Empty on a first run."""
    acceptances: list[str]
    kept_rules: list[str]


def describe_review(report: Report, entries: list[Entry]) -> Review:
    new, seen, accepted = ([one for one in entries if one.standing == name] for name in ("new", "seen", "accepted"))
    return Review(
        new=new,
        seen=seen,
        accepted=accepted,
        gone=report.since.gone_entries if report.since else [],
        since=_since(report, len(new), len(seen)),
        acceptances=_acceptances(report, entries),
        kept_rules=[_kept_rule(rule.edit, report, entries) for rule in report.kept_rules],
    )


def name_entries(entries: list[Entry]) -> str:
    return f"{'entry' if len(entries) == 1 else 'entries'} {format_list([str(entry.number) for entry in entries], 8)}"


def _name_shares(entries: list[Entry], is_meant: Callable[[Finding], bool]) -> list[str]:
    whole = [entry for entry in entries if all(map(is_meant, entry.findings))]
    part = [entry for entry in entries if any(map(is_meant, entry.findings)) and not all(map(is_meant, entry.findings))]
    names = [name_entries(whole)] if whole else []
    return [*names, f"part of {name_entries(part)}"] if part else names


def _since(report: Report, new: int, seen: int) -> str:
    since = report.since
    if not since or not (report.findings or since.gone):
        return ""
    same_commit = since.commit is None or since.commit == report.pr.commit
    gone = (
        f"{len(since.gone_entries)} gone" if since.gone_entries else f"{format_count(len(since.gone), 'finding')} gone"
    )
    parts = [f"{new} new" if new else "nothing new"]
    if since.gone:
        parts.append(gone)
    if seen:
        parts.append(f"{seen} seen before")
    return f"Since {'the last run' if same_commit else str(since.commit)[:7]}: {', '.join(parts)}."


def _acceptances(report: Report, entries: list[Entry]) -> list[str]:
    def describe(accepted: Accepted) -> str:
        what = _name_shares(entries, lambda finding: finding.accepted == accepted)
        if any(remark.accepted == accepted for remark in report.not_compared):
            what.append("what only the base's config tried to compare")
        return f"{accepted.by} accepted {', and '.join(what)} at {accepted.commit[:7]}."

    given = [one.accepted for one in report.findings] + [one.accepted for one in report.not_compared]
    return [describe(accepted) for accepted in dict.fromkeys(given) if accepted]


def _kept_rule(edit: str, report: Report, entries: list[Entry]) -> str:
    what = _name_shares(entries, lambda finding: finding.hidden_by == edit)
    if any(remark.hidden_by == edit for remark in report.not_compared):
        what.append("what could not be compared")
    return f"It {edit}" + (f", which would hide {', and '.join(what)}." if what else ".")
