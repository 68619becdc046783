"""Why a run could not take place."""

from typing import Literal

from behaviordiff.model.record import Record, Side
from behaviordiff.redaction.redactor import redact


class Failure(Record):
    """Stored as error.json in place of a report."""

    format_version: Literal[1] = 1
    message: str
    side: Side | None = None
    step: str | None = None
    command: str | None = None
    log_tail: str = ""
    advice: str | None = None


class RunError(Exception):
    """Ends the run with exit status 2 and a message in place of a traceback."""

    def __init__(
        self,
        message: str,
        *,
        side: Side | None = None,
        step: str | None = None,
        command: str | None = None,
        log_tail: str = "",
        advice: str | None = None,
    ) -> None:
        message = redact(message)
        super().__init__(message)
        self.failure = Failure(
            message=message,
            side=side,
            step=step,
            command=command and redact(command),
            log_tail=redact(log_tail),
            advice=advice and redact(advice),
        )
