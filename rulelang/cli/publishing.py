"""`render`, `errata`, and the page of `diff --html`. Jinja2 is imported only when a page is asked for."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

import click

from rulelang.analysis.diff import Comparison
from rulelang.analysis.odds import Distribution
from rulelang.analysis.weighing import Weighing
from rulelang.analysis.witness import Witness
from rulelang.cli.output import FILE, load, say
from rulelang.diagnostics import error
from rulelang.editing.files import refuse_missing_folder, write_whole
from rulelang.report import diff as report
from rulelang.report.balance import weighing_text
from rulelang.report.errata_markdown import OWN_ENDING, markdown, markdown_file
from rulelang.report.errata_sheet import errata_sheet
from rulelang.report.witness import witness_text

# templates/base.html has this near its start.
_OWN_MARK = b'<meta name="generator" content="rulelang">'
_HEAD_BYTES = 2_000


@click.command()
@click.argument("book")
@click.option(
    "--since", metavar="BOOK", help="Mark what has changed since that version, and add an errata sheet."
)
@click.option("--no-variants", is_flag=True, help="Leave out the variants that are off.")
@click.option("-o", "--output", "path", type=FILE, required=True, help="The HTML file to write.")
@click.option("--overwrite", is_flag=True, help="Let it replace a file that is not a page of rulelang's.")
def render(book: str, since: str | None, no_variants: bool, path: Path, overwrite: bool) -> None:
    """Write the living rulebook as one HTML file."""
    from rulelang.report.pages import rulebook_page

    check_page_path(path, overwrite)
    page = rulebook_page(load(book), None if since is None else load(since), not no_variants)
    write_whole(path, page.encode())
    say(f"Wrote {path}.")


@click.command()
@click.argument("book")
@click.option("--since", metavar="BOOK", help="Mark what is new or withdrawn since that version.")
@click.option(
    "--date", type=click.DateTime(["%Y-%m-%d"]), help="The sheet's date.  [default: its latest erratum's]"
)
@click.option("-o", "--output", "path", type=FILE, help="Write it here: a page for .html, or else Markdown.")
@click.option("--overwrite", is_flag=True, help="Let it replace a file that is not a sheet of rulelang's.")
def errata(book: str, since: str | None, date: datetime | None, path: Path | None, overwrite: bool) -> None:
    """Write the errata sheet, as Markdown or as a page to print."""
    if path:
        check_page_path(path, overwrite)
    sheet = errata_sheet(
        load(book), None if since is None else load(since), date.date().isoformat() if date else None
    )
    if not path:
        say(markdown(sheet))
    elif path.suffix.lower() in (".html", ".htm"):
        from rulelang.report.pages import errata_page

        write_whole(path, errata_page(sheet).encode())
    else:
        write_whole(path, markdown_file(sheet).encode())
    if path:
        say(f"Wrote {path}.")
    if not sheet.as_of:
        say("The sheet has no date. Give one with --date, or put one in an erratum's heading.", err=True)


def write_diff_page(
    path: Path,
    comparison: Comparison,
    question: str | None,
    odds: list[Distribution],
    broken: report.Broken,
    witness: Witness | None,
    weighing: Weighing | None,
) -> None:
    from rulelang.report.pages import diff_page

    position = witness.consequence.position if witness and witness.consequence and not witness.is_bare else ""
    findings = [
        ("Examples", report.broken_text(comparison, broken) if broken else ()),
        ("Witness", witness_text(witness, comparison.changes) if witness else ()),
        ("The position of the witness", position.splitlines()),
        ("Balance", weighing_text(weighing) if weighing else ()),
    ]
    write_whole(path, diff_page(comparison, question, odds, findings).encode())


def check_page_path(path: Path, overwrite: bool) -> None:
    """Before the work, which may be long. A page is written again after every edit, so it replaces
    one of our own freely, but a slip of the hand must not replace anything else."""
    refuse_missing_folder(path)
    if path.suffix.lower() in (".pdf", ".doc", ".docx"):
        hint = "Choose a name that ends in .html. Then print that from a browser, or copy it into Word."
        raise error("file", f"This writes no file that would open as {path}.", None, hint)
    if path.is_file() and path.stat().st_size and not overwrite and not _is_own_page(path):
        message = f"{path} already exists, and is not a page that rulelang wrote."
        raise error("file", message, None, "Choose another name, or add --overwrite.")


def _is_own_page(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        file.seek(max(0, path.stat().st_size - len(OWN_ENDING)))
        return (
            head.startswith(b"<!DOCTYPE html>") and _OWN_MARK in head
        ) or file.read() == OWN_ENDING.encode()


COMMANDS = (render, errata)
