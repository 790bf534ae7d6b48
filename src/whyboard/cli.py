"""The command line. Libraries load inside the commands, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.registry import ANALYSES, EXAMPLES

app = Typer(
    help='A workbench that answers "why?".',
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

SpecFile = Annotated[
    Path, Argument(metavar="SPEC", help="A spec file, or an analysis's name for its example.")
]
Trust = Annotated[bool, Option("--trust", help="Let the spec's models run code: pickles and import paths.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Send the tasks to this Dask scheduler.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=TOML_VALUE", help="Change a parameter.")]


@app.command()
def serve(
    specs: Annotated[list[Path] | None, Argument(metavar="[SPEC or FOLDER]...")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 5006,
    address: Annotated[str, Option(help="Any but a loopback address requires a login.")] = "127.0.0.1",
    public_url: Annotated[
        str | None, Option(metavar="URL", help="Where a proxy shows it; requires a login.")
    ] = None,
    login: Annotated[bool, Option("--login", help="Ask for the password on a loopback address too.")] = False,
    oauth: Annotated[str | None, Option(metavar="PROVIDER", help="Log in by OAuth, not by password.")] = None,
    allow: Annotated[
        list[str] | None, Option(metavar="USER", help="Who OAuth lets in; * is a wildcard.")
    ] = None,
    uploads: Annotated[bool | None, Option(help="By default, on only where there is no login.")] = None,
    warm: Annotated[bool, Option(help="Get the analyses ready in the background.")] = True,
    scheduler: Scheduler = None,
    trust: Trust = False,
) -> None:
    """Serve dashboards; with no argument, the gallery of examples."""
    from whyboard.dashboards.access import Access
    from whyboard.dashboards.server import serve

    access = Access(address, public_url, login, oauth, tuple(allow or ()))
    with _cluster(scheduler):
        serve(specs or [], port, access, trust=trust, uploads=uploads, warm=warm)
    # Python's own exit aborts if a viewer's thread is inside torch. The exit functions delete the uploads.
    atexit._run_exitfuncs()
    os._exit(0)


@app.command()
def run(
    spec: SpecFile,
    changes: Changes = None,
    table: Annotated[str | None, Option(metavar="NAME", help="Print this table as CSV.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the tables as {name: records}.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the tables there as CSV files.")] = None,
    scheduler: Scheduler = None,
    trust: Trust = False,
) -> None:
    """Print the findings, or tables."""
    from whyboard.specs.files import refuse_to_replace
    from whyboard.specs.writing import csv_text, json_text, write_tables

    results = _open(spec, changes, trust).results
    names = [table] if table else results.tables if as_json or out else []
    if out:
        refuse_to_replace([out / f"{name}.csv" for name in names], results.values)
    with _cluster(scheduler), _progress() as job:
        tables = {name: results.table(name, job) for name in names}
        findings = [] if table or as_json else results.sentences(job)
    if out:
        write_tables(tables, out)
    if as_json:
        print(json_text(tables))
    elif table and not out:
        print(csv_text(tables[table]), end="")
    elif findings:
        print("\n".join(findings))


@app.command()
def new(
    kind: Annotated[str, Argument(help=f"One of: {', '.join(ANALYSES)}.")],
    file: Annotated[Path, Argument(help="The data.")],
    out: Annotated[
        Path | None, Option("--out", "-o", help="By default, FILE's name with .toml, here.")
    ] = None,
) -> None:
    """Write a commented spec for a file, with its columns guessed."""
    from whyboard.specs.files import template
    from whyboard.specs.writing import replacing

    out = out or Path(f"{file.name.lstrip('.').partition('.')[0]}.toml")
    if out.exists():
        raise WhyboardError(f"{out} exists already. Name another file with --out.")
    text = template(kind, file, out.absolute().parent)
    with replacing(out) as temporary:
        temporary.write_text(text, encoding="utf-8")
    print(f"Wrote {out}. Check it, then run: whyboard serve {out}")


@app.command()
def report(
    spec: SpecFile,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE.html")],
    changes: Changes = None,
    rows: Annotated[bool, Option("--rows", help="Include individuals' rows and identifiers.")] = False,
    scheduler: Scheduler = None,
    trust: Trust = False,
) -> None:
    """Write one page that opens offline."""
    opened = _open(spec, changes, trust)
    if out.suffix.lower() not in (".html", ".htm"):
        raise WhyboardError(f"A report is a web page, so its name must end in .html, unlike {out}.")
    from whyboard.dashboards.report import render, write

    with _cluster(scheduler), _progress() as job:
        write(render(opened, rows=rows, job=job), out)


def _cluster(address: str | None) -> Any:
    from whyboard.engines.common.cluster import connect

    return connect(address) if address else nullcontext()


def _open(path: Path, changes: list[str] | None, trust: bool) -> Any:
    from whyboard.specs.base import example
    from whyboard.specs.files import load, parse_value

    spec = example(str(path)) if str(path) in EXAMPLES and not path.is_file() else load(path, trust=trust)
    for change in changes or []:
        key, equals, value = change.partition("=")
        if not equals:
            raise WhyboardError(f"--set takes KEY=TOML_VALUE, not {change!r}.")
        spec.update(**{key.strip(): parse_value(value)})
    return spec


@contextmanager
def _progress() -> Iterator[Job]:
    """A job that shows its progress on standard error, if a person is watching."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Starting", total=1)
        yield Job(lambda message, fraction: bar.update(task, description=message, completed=fraction or 0))


def main() -> None:
    # Imports and pages make many objects that last, and collecting every 700 of them wastes a fifth of the time.
    # A full collection stops every page for 0.2 s; Panel makes one anyway when a session ends.
    gc.set_threshold(50_000, 10, 100)
    # Results are UTF-8 whatever the terminal's locale.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="whyboard")
    except WhyboardError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Python's last collection would walk every library's objects
