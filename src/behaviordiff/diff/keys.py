"""Spells a finding's key from its evidence, for the differs that have no shorter key.

A finding's id is a hash over its key, and users keep ids. So nothing here may be reworded, not even to mend its
grammar. These keys read like titles because release 1 used its titles as keys. They share no code with titles.py on
purpose: a title can then be reworded without changing an id.
"""

from behaviordiff.model.findings.evidence import (
    ElementChange,
    ElementEvent,
    PageChange,
    RequestChange,
    Restyling,
    StepChange,
    ValueChange,
)

_ELEMENTS: dict[ElementEvent, str] = {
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
    "broken-text": "{subject} shows a broken value",
    "repainted": "{subject}: {its} pixels changed",
    "repainted-out-of-view": "{subject}: pixels changed (scrolled out of view)",
    "text-redrawn": "{subject}: {its} text is drawn differently, in the same style",
    "traps-focus": "The keyboard is {now} trapped at {subject}",
    "unreachable": "The keyboard can no longer reach {subject}",
    "invisible-on-focus": "{subject} can no longer be seen on focus",
    "no-focus-indicator": "No focus indicator any more on {subject}",
    "earlier-in-tab-order": "Tab now reaches {subject} before {other}",
}
_REVERSED: dict[ElementEvent, str] = {
    "shown": "{subject} {be} hidden, but shown on base",
    "overflows": "The page no longer scrolls sideways: {subject} overflowed it",
    "locked": "{subject} now scrolls",
    "unreachable": "The keyboard can now reach {subject}",
    "invisible-on-focus": "{subject} now shows on focus",
    "no-focus-indicator": "A focus indicator now marks {subject}",
}


def key_of(seen: ValueChange | ElementChange | Restyling | RequestChange | PageChange | StepChange) -> str:
    """Returns the key for a finding with this evidence."""
    match seen:
        case ValueChange():
            return _spell_value(seen)
        case ElementChange():
            return _spell_element(seen)
        case Restyling():
            values = ", ".join(f"{one.name} {one.before} → {one.after}" for one in seen.properties)
            return f"{seen.now or 'style'}: {values}" + (f" and {seen.more} more" if seen.more else "")
        case RequestChange():
            return _spell_request(seen)
        case PageChange():
            return _spell_page(seen)
        case StepChange():
            return _spell_step(seen)


def _spell_value(seen: ValueChange) -> str:
    before, after = (f'"{value or ""}"' if seen.quoted else value or "" for value in (seen.before, seen.after))
    if seen.before is not None and seen.after is not None:
        return " ".join(filter(None, (f"{seen.subject}:", seen.property, f"{before} → {after}")))
    value, verb = (after, "added") if seen.before is None else (before, "removed")
    return f"{seen.subject}: {seen.property}={value} {verb}"


def _spell_element(seen: ElementChange) -> str:
    template = (seen.reverse and _REVERSED.get(seen.change)) or _ELEMENTS[seen.change]
    return template.format(
        subject=seen.subject,
        other=seen.other,
        distance=seen.distance,
        first=f", first {seen.first}" if seen.first else "",
        more=" and more" if seen.several else "",
        be="are" if seen.several else "is",
        its="their" if seen.several else "its",
        now="no longer" if seen.reverse else "now",
        no_longer=" no longer" if seen.reverse else "",
    )


def _spell_request(seen: RequestChange) -> str:
    endpoint, delta = seen.endpoint, seen.pr_count - seen.base_count
    verb, was = ("now fails", f"{seen.before} → ") if seen.before else ("is new, and fails", "")
    fixed = f"no longer fails: {was}{seen.after}" if seen.after else "failed, and is no longer requested"
    times = f" ({seen.pr_count} times)" if seen.pr_count else ""
    noun = "requests" if abs(delta) > 1 else "request"
    return {
        "failed": f"{endpoint} {verb}{' intermittently' if seen.intermittent else ''}: {was}{seen.after}",
        "fixed": f"{endpoint} {fixed}",
        "added": f"New request: {endpoint}{times}" + (", blocked" if seen.blocked else ""),
        "removed": f"No longer requested: {endpoint}",
        "count": f"{delta:+} {noun} to {endpoint} ({seen.base_count} → {seen.pr_count})",
        "polled": f"{endpoint} is now requested over and over",
        "unpolled": f"{endpoint} is no longer requested over and over",
        "eager": f"{endpoint} now loads with the page, no longer on scroll",
        "lazy": f"{endpoint} now loads on scroll, no longer with the page",
        "fields": f"{endpoint}: {seen.part} {seen.fields}",
    }[seen.change]


def _spell_page(seen: PageChange) -> str:
    problem = seen.problem
    redirect = "no longer redirects" if seen.after is None else f"now redirects to {seen.after}"
    return {
        "new": f"The page is new: on base it {problem}",
        "new-and-broken": f"The page is new, and {problem}",
        "gone": f"The page is gone: it {problem}",
        "broken": f"The page is now {problem[3:]}" if problem.startswith("is ") else f"The page now {problem}",
        "intermittent": f"The page intermittently {problem}",
        "fixed": f"The page now loads: on base it {problem}",
        "redirect": f"The page {redirect}" + ("" if seen.before is None else f" (on base: to {seen.before})"),
    }[seen.change]


def _spell_step(seen: StepChange) -> str:
    match seen.change:
        case "url":
            return f"url {seen.before} → {seen.after}"
        case "focus" if seen.before is None:
            return f"The focus is on {seen.after}; on base nothing has it"
        case "focus" if seen.after is None:
            return f"Nothing has the focus; on base it is on {seen.before}"
        case "focus":
            return f"The focus is on {seen.after}, not on {seen.before}"
        case "emitted":
            return f"The emitted value differs: {seen.fields or f'{seen.before} → {seen.after}'}"
        case "next-step":
            return "another way"
        case "broken" | "mended":
            return seen.change
