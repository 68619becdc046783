"""Words a finding's title from its evidence. No id and no link depends on this wording, so it is free to change."""

from typing import assert_never

from behaviordiff.model.findings.evidence import (
    AfterAction,
    CallChange,
    ConsoleChange,
    ElementChange,
    ElementEvent,
    Evidence,
    InertClasses,
    MetricChange,
    Omitted,
    PageChange,
    PageLink,
    Place,
    RequestChange,
    Restyling,
    StepChange,
    ValueChange,
    ViolationChange,
)
from behaviordiff.model.findings.finding import Finding

MESSAGES = {
    "exception": "uncaught exception",
    "error": "console error",
    "warning": "console warning",
    "log": "console log",
}
METRICS = {"TBT": "Total blocking time (TBT)", "Bundle": "JS bundle"}
ELEMENTS: dict[ElementEvent, str] = {
    "added": "{subject} added{first}",
    "removed": "{subject} removed{first}",
    "moved": "{subject} moved{first}",
    "wrapped": "{subject} added as a wrapper around {other}{more}",
    "unwrapped": "{subject} removed as a wrapper around {other}{more}",
    "shown": "{subject} {be} shown, but hidden on base",
    "shown-late": 'text "{subject}"{more} {now} shows a few seconds after the load',
    "hidden-late": 'text "{subject}"{more} {now} goes away a few seconds after the load',
    "covered": "{subject} {be}{no_longer} covered",
    "covered-by": "{subject} {be}{no_longer} covered by {other}{first}",
    "unclickable": "{subject} {be}{no_longer} covered: it takes no clicks{first}",
    "offscreen": "{subject} {be}{no_longer} off screen{first}",
    "clipped": "{subject} {be}{no_longer} cut off{first}",
    "overflows": "The page now scrolls sideways by {distance}: {subject} overflows it",
    "shifted": "{subject}: moved {distance}",
    "locked": "{subject} no longer scrolls",
    "broken-text": '{subject} shows a broken value: "{other}"',
    "repainted": "{subject}: {its} pixels changed",
    "repainted-out-of-view": "{subject}: pixels changed (scrolled out of view)",
    "text-redrawn": "{subject}: {its} text is drawn differently, in the same style",
    "traps-focus": "The keyboard is {now} trapped at {subject}",
    "unreachable": "The keyboard can no longer reach {subject}",
    "invisible-on-focus": "{subject} can no longer be seen on focus",
    "no-focus-indicator": "No focus indicator any more on {subject}",
    "earlier-in-tab-order": "Tab now reaches {subject} before {other}",
}
REVERSED: dict[ElementEvent, str] = {
    "shown": "{subject} {be} hidden, but shown on base",
    "overflows": "The page no longer scrolls sideways: {subject} overflowed it",
    "locked": "{subject} now scrolls",
    "unreachable": "The keyboard can now reach {subject}",
    "invisible-on-focus": "{subject} now show{s} on focus",
    "no-focus-indicator": "A focus indicator now marks {subject}",
}
"""For the changes whose reverse takes more than `no longer`."""


def title_of(finding: Finding) -> str:
    return describe(finding.evidence) if finding.evidence else finding.title


def describe(seen: Evidence) -> str:
    match seen:
        case ValueChange():
            return f"{describe_place(seen.subject, seen.place)}: {describe_values(seen)}"
        case ElementChange():
            return _element(seen)
        case Restyling():
            values = ", ".join(f"{one.name} {one.before} → {one.after}" for one in seen.properties)
            subject = describe_place(seen.subject, seen.place) + (f" now {seen.now}" if seen.now else "")
            more = f" and {seen.more} more" if seen.more else ""
            where = (" (scrolled out of view)" if seen.out_of_view else "") + (
                ", which changes what sticks on scrolling" if seen.on_scroll else ""
            )
            return f"{subject}: {values}{more}{where}"
        case InertClasses():
            what = describe_values(seen.only) if seen.only else f"{seen.count} class changes"
            return f"{seen.subject}: {what}, with no effect on style"
        case ConsoleChange():
            return _message(seen)
        case RequestChange():
            return _request(seen)
        case MetricChange():
            share = f"{seen.share}, " if seen.share else ""
            most = f", most of it in {seen.main_file}" if seen.main_file else ""
            return f"{METRICS.get(seen.name, seen.name)} {seen.delta} ({share}threshold: {seen.threshold}){most}"
        case ViolationChange():
            state = "New" if seen.new else "Resolved"
            subject = describe_place(seen.subject, seen.place)
            return f"{state} {seen.impact} violation on {subject}: {seen.help} ({seen.rule})"
        case PageChange():
            return _page(seen)
        case StepChange():
            return _step(seen)
        case CallChange():
            return f"{seen.call} {seen.after}; on base it {seen.before}"
        case Omitted():
            return f"{seen.count} more {seen.noun}, not listed"
        case AfterAction():
            return f"{seen.action}{', then wait' if seen.waited else ''}: {describe(seen.seen)}"
    assert_never(seen)


def describe_values(seen: ValueChange) -> str:
    """The change without its subject, such as `class old → new`."""
    before, after = (f'"{value or ""}"' if seen.quoted else value or "" for value in (seen.before, seen.after))
    if seen.before is not None and seen.after is not None:
        return " ".join(filter(None, (seen.property, f"{before} → {after}")))
    value, verb = (after, "added") if seen.before is None else (before, "removed")
    what = ("=" if seen.quoted else " ").join(filter(None, (seen.property, value)))
    return f"{what} {verb}" if what else verb


def describe_place(subject: str, place: Place | None) -> str:
    """Such as `cell in row "Oolong", column "Price"`."""
    if not place:
        return subject
    parts = (
        (" ", place.name),
        (" for ", place.term),
        (" in row ", place.row),
        (", column " if place.row else " in column ", place.column),
        (" in ", place.item),
        (" under ", place.heading),
    )
    return subject + "".join(f'{words}"{name}"' for words, name in parts if name)


def describe_link(link: PageLink) -> str:
    return f'link "{link.text}" on {link.page}' if link.text else f"a link on {link.page}"


def _element(seen: ElementChange) -> str:
    template = (seen.reverse and REVERSED.get(seen.change)) or ELEMENTS[seen.change]
    return template.format(
        subject=describe_place(seen.subject, seen.place),
        other=seen.other,
        distance=seen.distance,
        first=f", first {seen.first}" if seen.first else "",
        more=" and more" if seen.several else "",
        be="are" if seen.several else "is",
        its="their" if seen.several else "its",
        s="" if seen.several else "s",
        now="no longer" if seen.reverse else "now",
        no_longer=" no longer" if seen.reverse else "",
    )


def _message(seen: ConsoleChange) -> str:
    if seen.level == "dialog":
        return f"New {seen.text}" if seen.new else f"No longer shown: {seen.text}"
    state = "New" + (" intermittent" if seen.intermittent else "") if seen.new else "Resolved"
    return f"{state} {MESSAGES[seen.level]}: {seen.text}"


def _request(seen: RequestChange) -> str:
    endpoint, counts = seen.endpoint, f"({seen.base_count} → {seen.pr_count})"
    match seen.change:
        case "failed":
            verb, was = ("now fails", f"{seen.before} → ") if seen.before else ("is new, and fails", "")
            return f"{endpoint} {verb}{' intermittently' if seen.intermittent else ''}: {was}{seen.after}"
        case "fixed" if seen.after:
            return f"{endpoint} no longer fails: {seen.before} → {seen.after}"
        case "fixed":
            return f"{endpoint} failed, and is no longer requested"
        case "added":
            times = f" ({seen.pr_count} times)" if seen.pr_count else ""
            return f"New request: {endpoint}{times}" + (", blocked" if seen.blocked else "")
        case "removed":
            return f"No longer requested: {endpoint}"
        case "count":
            delta = seen.pr_count - seen.base_count
            return f"{delta:+} request{'s' if abs(delta) > 1 else ''} to {endpoint} {counts}"
        case "polled":
            return f"{endpoint} is now requested over and over {counts}"
        case "unpolled":
            return f"{endpoint} is no longer requested over and over {counts}"
        case "eager":
            return f"{endpoint} now loads with the page, no longer on scroll"
        case "lazy":
            return f"{endpoint} now loads on scroll, no longer with the page"
        case "fields":
            return f"{endpoint}: {seen.part} {seen.fields}"


def _page(seen: PageChange) -> str:
    match seen.change:
        case "new":
            return f"The page is new: on base it {seen.problem}"
        case "new-and-broken":
            return f"The page is new, and {seen.problem}"
        case "gone":
            return _gone(seen)
        case "broken" if seen.problem.startswith("is "):
            return f"The page is now {seen.problem.removeprefix('is ')}"
        case "broken":
            return f"The page now {seen.problem}"
        case "intermittent":
            return f"The page intermittently {seen.problem}"
        case "fixed":
            return f"The page now loads: on base it {seen.problem}"
        case "redirect":
            now = "no longer redirects" if seen.after is None else f"now redirects to {seen.after}"
            return f"The page {now}" + ("" if seen.before is None else f" (on base: to {seen.before})")


def _gone(seen: PageChange) -> str:
    gone = f"The page is gone: {seen.url or 'it'} {seen.problem}"
    if not seen.links:
        return gone
    others = len(seen.links) - 1
    also = f", as {'does a link on 1 other page' if others == 1 else f'do links on {others} other pages'}"
    return f"{gone}, but {describe_link(seen.links[0])} still leads to it{also if others else ''}"


def _step(seen: StepChange) -> str:
    match seen.change:
        case "url":
            return f"Leads to {seen.after}, not to {seen.before}"
        case "focus" if seen.before is None:
            return f"The focus is on {seen.after}; on base nothing has it"
        case "focus" if seen.after is None:
            return f"Nothing has the focus; on base it is on {seen.before}"
        case "focus":
            return f"The focus is on {seen.after}, not on {seen.before}"
        case "emitted":
            return f"The emitted value differs: {seen.fields or f'{seen.before} → {seen.after}'}"
        case "next-step":
            before, after = ("ends" if step is None else f"goes on to {step}" for step in (seen.before, seen.after))
            return f"The flow {after}; on base it {before}"
        case "broken":
            when = "intermittently" if seen.intermittent else "now"
            return f"The {'page' if seen.explored else 'flow'} {when} {seen.after}"
        case "mended":
            return f"The {'page goes on' if seen.explored else 'flow passes'} only on pr; on base it {seen.before}"
