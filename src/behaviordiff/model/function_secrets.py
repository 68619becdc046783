"""Takes secrets out of what calling functions gave."""

from typing import Any

from behaviordiff.model.functions import CallWitness, FunctionLog
from behaviordiff.redaction.finder import find_secrets, without_surrogates
from behaviordiff.redaction.names import is_secret, looks_made_up
from behaviordiff.redaction.redactor import Redactor, digest_of, redact


def without_secrets(log: FunctionLog) -> FunctionLog:
    exports = [
        export.model_copy(
            update={
                "load_error": redact(export.load_error),
                "not_tested": redact(export.not_tested),
                "witnesses": list(map(_redact_witness, export.witnesses)),
            }
        )
        for export in log.exports
    ]
    notes = [(module, Redactor().code(text)) for module, text in log.notes]
    return log.model_copy(update={"exports": exports, "notes": notes})


def _redact_witness(witness: CallWitness) -> CallWitness:
    """Hides the secrets in the outcomes. The inputs are made up and `replay` needs them, so they lose only keys."""
    inputs = " ".join(witness.steps)
    redactor = Redactor()
    for name, value in _list_named_texts("", witness.outcomes):
        fields = [(found.name, found.value) for found in find_secrets(value, is_code=True)]
        for own, secret in [(name, value), *fields]:
            if is_secret(own, secret) and looks_made_up(secret) and secret not in inputs:
                redactor.learn(secret, digest_of(secret))
    return CallWitness.model_validate(_hide_in_value(witness.model_dump(), redactor))


def _list_named_texts(name: str, value: Any) -> list[tuple[str, str]]:
    """Lists each text in outcomes and their snapshots, with the name of the field or the key that holds it."""
    match value:
        case str(text) | ["number", str(text)]:
            return [(name, text)]
        case dict():
            return [pair for key, inner in value.items() for pair in _list_named_texts(key, inner)]
        case ["map", _, list(pairs)]:
            return [
                one for key, inner in pairs for one in _list_named_texts(key if isinstance(key, str) else "", inner)
            ]
        case ["list" | "set" | "instance", _, inner]:
            return _list_named_texts(name, inner)
        case list():
            return [pair for inner in value for pair in _list_named_texts(name, inner)]
    return []


def _hide_in_value(value: Any, redactor: Redactor) -> Any:
    match value:
        case ["number", str(digits)] if redactor.known(digits) != digits:
            return ["text", digest_of(f"number {digits}")]
        case dict():
            return {_hide_in_value(key, redactor): _hide_in_value(inner, redactor) for key, inner in value.items()}
        case list():
            return [_hide_in_value(inner, redactor) for inner in value]
        case str():
            hidden = redactor.guessed(redactor.known(value), only=lambda found: not found.name)
            # Half of a surrogate pair may be what differs, so a text without a secret stays exactly as it is.
            return value if hidden == without_surrogates(value) else hidden
    return value
