"""Says why changed code does not count as run, though the code around it ran or its file was loaded."""

from behaviordiff.changes.coverage.tracker import Doubt, Tracker
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.syntax.tokens import Code, Markup, Rule

_DOUBTS: dict[Doubt, str] = {
    "flood": "So many exceptions were thrown that what they skipped could not be told from what ran.",
    "skipped": "An exception was thrown before these lines each time that their block was entered.",
    "default": "The code around this default value ran, but nothing was seen to leave the value out.",
    "entry": "The table was made, but nothing was seen to read this entry.",
    "unmeasured": "It cannot be measured whether this default value or this entry of a table was used.",
}


def why_unproven(file: ChangedFile, tracker: Tracker) -> str:
    """Empty where the lines were simply not reached."""
    left = tracker.left(file)
    proofs = [file.changed[place].proof for place in left]
    doubts = [tracker.doubts.get((file, place)) for place in left]
    reasons = [text for doubt, text in _DOUBTS.items() if doubt in doubts]
    if reasons and any(not doubt and isinstance(proof, Code) for doubt, proof in zip(doubts, proofs, strict=True)):
        reasons.append("Nothing reached the other lines.")
    if tracker.too_costly and any(isinstance(proof, Code) for proof in proofs):
        name = min(tracker.too_costly).partition("?")[0].rpartition("/")[2][:100]
        reasons.append(f"The script {name} is so large that counting what ran was given up on the pages that load it.")
    if any(isinstance(proof, Rule) and tracker.total.rules.get(proof) == "other-condition" for proof in proofs):
        reasons.append(
            "Its selector matched, but the condition around it, such as @container or @supports, never held."
        )
    markup = [proof for proof in proofs if isinstance(proof, Markup)]
    if markup and not (tracker.can_recognise(file) and all(proof.provable for proof in markup)):
        reasons.append("This markup has too little text of its own to tell whether a page showed it.")
    return " ".join(reasons)


def why_unshown(file: ChangedFile, tracker: Tracker) -> str:
    """For a picture. Empty unless a page requested it."""
    if file not in tracker.requested:
        return ""
    return "A page requested it, but it was not seen in a screenshot that was compared."
