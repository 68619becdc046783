"""Takes secrets out of what a run was asked to do. What is run again comes from the config, not from this copy."""

from behaviordiff.config.settings import Page, SideValues
from behaviordiff.model.record import SIDES
from behaviordiff.model.run import Run
from behaviordiff.redaction.names import secrets_of
from behaviordiff.redaction.redactor import Redactor, digest_of, redact


def without_secrets(run: Run) -> Run:
    config = run.config
    given = [(name, text) for name, value in config.env.items() for text in _list_values(value)]
    in_commands = Redactor(secret for name, text in given for secret in secrets_of({name: text}) if "$" not in secret)

    def redact_variable(name: str, text: str | None) -> str | None:
        if text and secrets_of({name: text}) and not text.startswith("$"):
            return digest_of(text)
        return text and in_commands.text(text)

    env = {
        name: redact_variable(name, value)
        if isinstance(value, str)
        else value.model_copy(update={side: redact_variable(name, getattr(value, side)) for side in SIDES})
        for name, value in config.env.items()
    }
    commands = config.commands.model_copy(
        update={step: line and in_commands.text(line) for step, line in config.commands}
    )
    hidden = {
        "config": config.model_copy(update={"env": env, "commands": commands, "pages": _redact_pages(config.pages)}),
        "added": run.added.model_copy(update={"pages": _redact_pages(run.added.pages)}),
        "base": run.base.model_copy(update={"label": redact(run.base.label)}),
        "pr": run.pr.model_copy(update={"label": redact(run.pr.label)}),
        "warnings": list(map(redact, run.warnings)),
        "notes": list(map(redact, run.notes)),
        "missing": {page: redact(reason) for page, reason in run.missing.items()},
        "ended_early": redact(run.ended_early),
    }
    return run.model_copy(update=hidden)


def _list_values(value: str | SideValues) -> list[str]:
    return [value] if isinstance(value, str) else [text for text in (value.base, value.pr) if text]


def _redact_pages(pages: list[Page]) -> list[Page]:
    return [page.model_copy(update={"url": redact(page.url)}) for page in pages]
