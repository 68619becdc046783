"""Defines each command and its options, and turns its result into an exit status."""

import asyncio
import re
import signal
import sys
import traceback
import webbrowser
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, TypeVar

import typer

from behaviordiff import orchestrator
from behaviordiff.analysis.shards import join_shards, read_shards
from behaviordiff.analysis.since import read_earlier
from behaviordiff.capture.flows.packages import install_packages
from behaviordiff.config.init import write_starter
from behaviordiff.config.settings import FailOn, ThirdParty
from behaviordiff.model.failure import RunError
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.report import Report
from behaviordiff.model.run import Shard
from behaviordiff.record import record_api
from behaviordiff.redaction.redactor import redact
from behaviordiff.replay import replay_witness
from behaviordiff.report.escaping import plain, without_commands
from behaviordiff.report.formats.terminal import render_terminal, render_terminal_failure

T = TypeVar("T")
DEFAULT_OUT = Path("behaviordiff-out")
_LIBRARY = "A git ref, folder, source file, npm:NAME@VERSION or pypi:NAME==VERSION."
Out = Annotated[Path, typer.Option(help="The folder for the report and the captures.")]
Format = Annotated[Literal["text", "json"], typer.Option("--format", help="What to print.")]
Open = Annotated[bool, typer.Option("--open", help="Show report.html in the browser.")]
Gate = Annotated[FailOn | None, typer.Option(help="What makes the exit status 1.")]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    app(prog_name="behaviordiff")


@app.callback(invoke_without_command=True)
def options(show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Shows what a pull request does to a web app."""
    if show_version:
        print(version("behaviordiff"))
        raise typer.Exit


@app.command()
def run(
    base: Annotated[str | None, typer.Option(help="A git ref, folder or URL. Default: the default branch.")] = None,
    pr: Annotated[str | None, typer.Option(help="A git ref, folder or URL. Default: the working tree.")] = None,
    config: Annotated[Path | None, typer.Option(help="Default: the pr side's behaviordiff.config.yml.")] = None,
    out: Out = DEFAULT_OUT,
    fail_on: Gate = None,
    form: Format = "text",
    third_party: Annotated[ThirdParty | None, typer.Option(help="Whether requests reach other hosts.")] = None,
    page: Annotated[list[str] | None, typer.Option(help="Only this page, by name or path. May be repeated.")] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Only the Ith of N shares of the pages.")] = None,
    show: Open = False,
) -> None:
    """Build, serve and compare two versions of an app."""
    overrides: dict[str, object] = {
        key: value for key, value in (("fail_on", fail_on), ("third_party", third_party)) if value
    }
    with _failures(None):
        request = orchestrator.RunRequest(
            Path.cwd(), out.resolve(), base, pr, config, overrides, page or [], _shard(shard)
        )
    _carry_out(request, form, show)


@app.command()
def functions(
    base: Annotated[str | None, typer.Option(help=f"{_LIBRARY} Default: the default branch.")] = None,
    pr: Annotated[str | None, typer.Option(help=f"{_LIBRARY} Default: the working tree.")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this export. May be repeated.")] = None,
    seed: Annotated[int | None, typer.Option(help="Decides which calls are made.")] = None,
    config: Annotated[Path | None, typer.Option(help="Default: the pr side's behaviordiff.config.yml.")] = None,
    out: Out = DEFAULT_OUT,
    fail_on: Gate = None,
    form: Format = "text",
    show: Open = False,
) -> None:
    """Call the exports of two versions of a library with the same inputs."""
    overrides: dict[str, object] = {"fail_on": fail_on} if fail_on else {}
    request = orchestrator.RunRequest(
        Path.cwd(), out.resolve(), base, pr, config, overrides, functions=True, only=only or [], seed=seed
    )
    _carry_out(request, form, show)


@app.command()
def demo(out: Out = DEFAULT_OUT, form: Format = "text", show: Open = False) -> None:
    """Compare two versions of a small bundled shop."""
    shop = Path(__file__).parents[1] / "demo"
    _carry_out(orchestrator.RunRequest(shop, out.resolve(), "before", "after"), form, show)


@app.command()
def compare(folder: Path, fail_on: Gate = None, form: Format = "text", show: Open = False) -> None:
    """Rebuild a run's report from its saved captures, with no browser."""
    with _failures(None):
        # Read first, so that a mistyped name makes no folder.
        RunFolder(folder).run()
        with RunFolder(folder).claim():
            report = orchestrator.publish(RunFolder(folder), None, _progress, fail_on)
    _finish(report, folder, form, show)


@app.command()
def merge(
    folders: list[Path], out: Out = DEFAULT_OUT, fail_on: Gate = None, form: Format = "text", show: Open = False
) -> None:
    """Join the output folders of a sharded run into one report."""
    with _failures(None):
        if out.resolve() in [folder.resolve() for folder in folders]:
            raise RunError(f"{out} is one of the shards.", advice="Choose another --out.")
    with _failures(None), RunFolder(out).claim(), _failures(out):
        shards, earlier = read_shards(folders), read_earlier(RunFolder(out))
        RunFolder(out).clear()
        join_shards(shards, RunFolder(out), earlier)
        report = orchestrator.publish(RunFolder(out), None, _progress, fail_on)
    _finish(report, out, form, show)


@app.command()
def replay(
    finding_id: Annotated[str, typer.Argument(metavar="ID", help="The id of a finding that has a witness.")],
    out: Annotated[Path, typer.Option(help="The folder of the run that found it.")] = DEFAULT_OUT,
    base: Annotated[str | None, typer.Option(help="A git ref, folder or URL. Default: that run's base.")] = None,
    pr: Annotated[str | None, typer.Option(help="A git ref, folder or URL. Default: that run's pr.")] = None,
    config: Annotated[Path | None, typer.Option(help="Default: the pr side's behaviordiff.config.yml.")] = None,
    headed: Annotated[bool, typer.Option("--headed", help="Show the browser.")] = False,
) -> None:
    """Play a witness again, and say whether the sides still diverge."""
    with _failures(None):
        request = orchestrator.RunRequest(Path.cwd(), out.resolve(), base, pr, config)
        for line in _until_signalled(replay_witness(request, finding_id, headed, _progress)):
            print(without_commands(plain(line)))


@app.command()
def record(
    source: Annotated[
        str | None, typer.Option("--app", help="A git ref, folder or URL. Default: the working tree.")
    ] = None,
    har: Annotated[Path | None, typer.Option(help="The file to write. Default: api.har in the config.")] = None,
    config: Annotated[Path | None, typer.Option(help="Default: behaviordiff.config.yml.")] = None,
    third_party: Annotated[ThirdParty, typer.Option(help="With block, only this machine is reached.")] = "allow",
    headed: Annotated[bool, typer.Option("--headed", help="Use the app yourself, in a window.")] = False,
) -> None:
    """Record the answers of the app's API, so that later runs need no backend."""
    with _failures(None):
        request = orchestrator.RunRequest(Path.cwd(), DEFAULT_OUT, None, source, config, {"third_party": third_party})
        for line in _until_signalled(record_api(request, har, headed, _progress)):
            print(without_commands(plain(line)))


@app.command()
def init(force: Annotated[bool, typer.Option("--force", help="Overwrite files that exist.")] = False) -> None:
    """Write a config and the workflow files for this repository."""
    with _failures(None):
        for file in write_starter(Path.cwd(), force):
            _progress(f"Wrote {file}")


@app.command()
def install() -> None:
    """Fetch the packages that flows and functions need. Otherwise the first run with either does it."""
    with _failures(None):
        _progress(f"The packages for flows and functions are in {install_packages()}")


def _carry_out(request: orchestrator.RunRequest, form: str, show: bool) -> NoReturn:
    with _failures(None), RunFolder(request.out).claim(), _failures(request.out):
        report = _until_signalled(orchestrator.compare_sides(request, _progress))
    _finish(report, request.out, form, show)


def _finish(report: Report, folder: Path, form: str, show: bool) -> NoReturn:
    print(report.model_dump_json(indent=2) if form == "json" else render_terminal(report))
    _progress(f"The report is at {folder / 'report.html'}")
    if show:
        webbrowser.open((folder / "report.html").resolve().as_uri())
    raise typer.Exit(int(report.blocked))


def _until_signalled(work: Coroutine[Any, Any, T]) -> T:
    """Turn a signal into cancellation, so that every server is stopped on the way out."""

    async def guarded() -> T:
        task = asyncio.create_task(work)
        signalled = asyncio.Event()

        def interrupt() -> None:
            # A second signal must not cut the clean-up short.
            if not signalled.is_set():
                signalled.set()
                task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, interrupt)
        try:
            return await task
        except BaseException:
            # Ctrl-C reaches the browser too, so what the run last raised may be its death.
            if signalled.is_set():
                raise RunError(orchestrator.INTERRUPTED) from None
            raise

    return asyncio.run(guarded())


@contextmanager
def _failures(out: Path | None) -> Iterator[None]:
    try:
        yield
    except (typer.Exit, typer.Abort):
        raise
    except Exception as error:
        failure = _explained(error, out).failure
        print(render_terminal_failure(failure), file=sys.stderr)
        # An earlier run's report stays whole if this one never got as far as replacing it.
        if out and not (out / "report.json").exists():
            with suppress(OSError):
                RunFolder(out).save(out / "error.json", failure, indent=2)
        raise typer.Exit(2) from None


def _explained(error: Exception, out: Path | None) -> RunError:
    """A fault of our own must not end with Python's exit status 1, which would read as a verdict."""
    if isinstance(error, RunError | OSError):
        return error if isinstance(error, RunError) else RunError(str(error))
    advice = "Please report it."
    if out:
        with suppress(OSError):
            (out / "logs").mkdir(exist_ok=True)
            (out / "logs/behaviordiff.log").write_text(
                redact("".join(traceback.format_exception(error))), encoding="utf-8"
            )
            advice = f"Please report it, with {out / 'logs/behaviordiff.log'}."
    return RunError(f"BehaviorDiff itself failed: {error!r}", advice=advice)


def _shard(text: str | None) -> Shard | None:
    if text is None:
        return None
    numbers = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise RunError(f"--shard {text} is not I/N with I from 1 to N.", advice="For the first of three, write 1/3.")
    return Shard(index=int(numbers[1]), count=int(numbers[2]))


def _progress(line: str) -> None:
    print(without_commands(redact(plain(line))), file=sys.stderr, flush=True)
