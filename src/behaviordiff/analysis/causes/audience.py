"""Says of each finding whether users meet it, and why."""

from behaviordiff.analysis.causes.links import CauseLink, chain
from behaviordiff.analysis.causes.rules import named, tag_of
from behaviordiff.model.findings.finding import Finding, Remark
from behaviordiff.model.signals import CATEGORIES, Audience

AudienceAnswer = tuple[Audience, str]

BY_RULE: dict[tuple[str, str], AudienceAnswer] = {
    ("dom", "storage"): ("unknown", "The browser keeps it, and this or a later visit may read it."),
    ("dom", "scrolled-text"): ("user-facing", "It shows to whoever scrolls there."),
    ("dom", "frame"): ("user-facing", "It shows in a frame on the page."),
    ("dom", "dead-link"): ("user-facing", "Whoever follows the link gets an error."),
    ("network", "header"): ("unknown", "Browsers, caches or search engines may act on it."),
    ("console", "log"): ("safe", "It is a message for the developer console."),
    ("interaction", "emitted"): ("unknown", "Only the flow's author knows what this value means."),
}
BY_ATTRIBUTE: dict[str, AudienceAnswer] = {
    **dict.fromkeys(("alt", "title", "role", "lang", "for", "aria"), ("user-facing", "Screen readers use it.")),
    **dict.fromkeys(("href", "target", "action", "method"), ("user-facing", "It changes what a link or a form does.")),
    **dict.fromkeys(
        ("disabled", "required", "readonly", "type", "tabindex", "min", "max", "maxlength", "pattern", "autocomplete"),
        ("user-facing", "It changes how the control works."),
    ),
    **dict.fromkeys(("data-testid", "data-test", "data-cy"), ("safe", "By convention only tests read it.")),
}
NOT_CONTROLS = ("link", "script", "style", "meta", "source", "use", "image")
"""Tags on which `href`, `type` and the like mean something else."""
LEADS: AudienceAnswer = ("user-facing", "It leads to a change that users meet.")
PROBABLY_LEADS: AudienceAnswer = ("unknown", "It probably leads to a change that users meet.")
AUDIENCES: list[Audience] = ["user-facing", "unknown", "safe"]


def with_audiences(findings: list[Finding], links: dict[str, CauseLink], notes: list[Remark]) -> list[Finding]:
    """Gives each finding its audience. One that leads to a change that users meet is met by them too."""
    # A page whose pixels differ, or were not all compared, cannot vouch for a new wrapper.
    doubtful = {item.page for item in findings if item.category == "visual"}
    doubtful |= {note.page for note in notes if note.category == "visual"}
    answers = {finding.id: _guess_audience(finding, finding.page in doubtful) for finding in findings}
    for finding in [finding for finding in findings if answers[finding.id][0] == "user-facing"]:
        answer = answers[finding.id]
        for effect in chain(finding, links)[:-1]:
            link = links[effect.id]
            if not link.same_edit:
                answer = PROBABLY_LEADS if link.probable or answer == PROBABLY_LEADS else LEADS
            if answers[link.cause.id][0] != "user-facing":
                answers[link.cause.id] = answer
    return [
        finding.model_copy(update={"audience": answers[finding.id][0], "audience_reason": answers[finding.id][1]})
        for finding in findings
    ]


def _guess_audience(finding: Finding, pixels_in_doubt: bool) -> AudienceAnswer:
    """Returns who meets a finding and why, going by its category, rule and attribute."""
    default = BY_RULE.get((finding.category, finding.rule), CATEGORIES[finding.category].audience)
    if finding.category != "dom" or finding.rule in ("storage", "scrolled-text", "frame", "dead-link"):
        return default
    if finding.flow:
        default = ("unknown", "The page differs after this step. Pixels are compared only where a flow ends.")
    elif finding.rule in ("wrapped", "unwrapped") and not pixels_in_doubt:
        return "safe", "It only wraps content, and no visible change was found on the page."
    if finding.rule == "text" and finding.element and finding.element.selector.endswith("head > title"):
        return "user-facing", "It shows in the browser's tab and in search results."
    if (
        finding.rule == "attribute"
        and tag_of(finding) not in NOT_CONTROLS
        and (names := sorted(named(finding, "attribute:")))
    ):
        answers = [BY_ATTRIBUTE.get("aria" if name.startswith("aria-") else name, default) for name in names]
        return min(answers, key=lambda answer: AUDIENCES.index(answer[0]))
    return default
