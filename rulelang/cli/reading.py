"""The commands that look at a book without playing a game of it."""

from __future__ import annotations

import sys
from itertools import chain
from pathlib import Path

import click

from rulelang.amend import Version
from rulelang.analysis.examples import Outcome, run_examples
from rulelang.analysis.versions import build, other_variants
from rulelang.books import find_version
from rulelang.cache import remembered
from rulelang.cli.output import FILE, json_option, load, say, say_file, say_json
from rulelang.diagnostics import Diagnostic, RulesError, error, plural, suggest_or_list
from rulelang.editing.files import refuse_to_replace, write_whole
from rulelang.extras import needs_extra
from rulelang.program import Program
from rulelang.program.charts import Chart
from rulelang.report import diagnostics
from rulelang.report.log import Log, without_library_detail
from rulelang.report.reference import grid_of, rule_text, table_text

# Of a failed example's explanation.
_LAST_LINES = 30


@click.command()
@click.argument("book")
@json_option
def check(book: str, as_json: bool) -> None:
    """Report every error and warning, in the book and in each of its variants."""
    try:
        version = find_version(book)
        found = remembered(("diagnostics", version), lambda: _diagnose(version))
    except RulesError as failure:
        if not all(diagnostic.span for diagnostic in failure.diagnostics):
            raise
        found = list(failure.diagnostics)
    errors = sum(diagnostic.severity == "error" for diagnostic in found)
    if as_json:
        say_json({"diagnostics": [diagnostics.as_json(diagnostic) for diagnostic in found]})
    else:
        if found:
            say(diagnostics.render(found), "")
        say(f"{plural(errors, 'error')}, {plural(len(found) - errors, 'warning')}.")
    sys.exit(int(errors > 0))


def _diagnose(version: Version) -> list[Diagnostic]:
    from rulelang.analysis.diagnosis import diagnose  # An answer from the cache does not need it.

    return diagnose(build(version, keeps=False), may_use_processes=True)


@click.command()
@click.argument("book")
@click.option(
    "--only", default="", metavar="TEXT", help="Just the examples of this rule, or with this in the title."
)
@json_option
def test(book: str, only: str, as_json: bool) -> None:
    """Run the examples, those in variants too."""
    code = load(book)
    outcomes = list(run_examples(code, only))
    if only and not outcomes:
        raise error(
            "usage", f'No example matches "{only}".', None, "Give a rule's number, or part of a title."
        )
    failures = []
    for outcome in outcomes:
        if outcome.failure and outcome.tracer:
            found = outcome.failure.diagnostics
            story = list(Log(code.program).lines(without_library_detail(code.program, outcome.tracer.events)))
            failures.append({**_named(outcome), **diagnostics.as_json(found[0]), "explanation": story})
            if not as_json:
                say(
                    f"FAILED {_called(outcome)}",
                    *(["...", *story[-_LAST_LINES:]] if len(story) > _LAST_LINES else story),
                )
                say(diagnostics.render(found), "")
    aside = [outcome for outcome in outcomes if outcome.outdated]
    passed = len(outcomes) - len(failures) - len(aside)
    if as_json:
        set_aside = [{**_named(outcome), "reason": outcome.outdated} for outcome in aside]
        counts = {"passed": passed, "failed": len(failures), "failures": failures}
        say_json(counts | ({"set_aside": set_aside} if aside else {}))
    else:
        if aside:
            say("These examples rest on stand-ins that have been replaced, so they are set aside:")
            say(*(f"  {_called(outcome)}. {outcome.outdated}" for outcome in aside), "")
        say(f"{passed} passed, {len(failures)} failed" + (f", {len(aside)} set aside" if aside else ""))
    sys.exit(int(bool(failures)))


def _named(outcome: Outcome) -> dict[str, str | None]:
    return {"title": outcome.title, "rule": outcome.origin.number or None}


def _called(outcome: Outcome) -> str:
    return f'"{outcome.title}"' + (f" (rule {outcome.origin.number})" if outcome.origin.rule else "")


def find_table(program: Program, name: str) -> tuple[Program, Chart]:
    """The table, and the book with the variant that has it, if it needs one. Raises RulesError."""
    known: list[str] = []
    for version in chain([program], (other for _, other in other_variants(program) if other.loads)):
        known += [other for other in version.charts if other not in known]
        if chart := version.charts.get(name):
            return version, chart
    raise error("unknown-name", f"There is no table called `{name}`.", None, suggest_or_list(name, known))


@click.command()
@click.argument("book")
@click.argument("name")
@click.option("--csv", "as_csv", is_flag=True, help="Print it for a spreadsheet.")
@click.option("--xlsx", type=FILE, metavar="FILE", help="Write it to a workbook, as text cells.")
@click.option("--overwrite", is_flag=True, help="Let --xlsx replace a file.")
@json_option
def table(book: str, name: str, as_csv: bool, xlsx: Path | None, overwrite: bool, as_json: bool) -> None:
    """Show a table, even one in a variant that is off."""
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    if xlsx and xlsx.suffix.lower() != ".xlsx":
        raise click.UsageError("The file for --xlsx must end in .xlsx.")
    if xlsx and not overwrite:
        refuse_to_replace(xlsx)
    program, chart = find_table(load(book).program, name)
    if xlsx:
        with needs_extra("xlsx", "Writing an xlsx file"):
            from rulelang.sheets.exporting import Draft
            from rulelang.sheets.writing import write_workbook
        write_whole(xlsx, write_workbook([Draft(name, grid=grid_of(chart))]))
    if as_json:
        say_json({"name": name, "rule": chart.origin.number or None, "grid": grid_of(chart)})
    elif as_csv:
        from rulelang.sheets.csv_writing import csv_text

        say_file(csv_text(grid_of(chart)))
    elif xlsx:
        say(f"Wrote {xlsx}")
    else:
        headings = chart.declaration.headings
        say(*([table_text(program.charts[headings[0]]), ""] if headings else []), table_text(chart))


@click.command()
@click.argument("book")
@click.argument("number", required=False)
@click.option("--find", "wanted", metavar="WORDS", help="List the rules that have all these words.")
@json_option
def rule(book: str, number: str | None, wanted: str | None, as_json: bool) -> None:
    """Show a rule's text, rulings, stand-ins and mechanics, or search the rules."""
    from rulelang.report import mechanics

    if (number is None) == (wanted is None):
        raise click.UsageError('Give a rule\'s number, or --find "some words" with the words in quotes.')
    code = load(book)
    if wanted is not None:
        matches = mechanics.find_rules(code, wanted)
        if as_json:
            say_json({"rules": [match._asdict() for match in matches]})
        else:
            say(*mechanics.matches_text(matches, wanted))
        return
    whole = code.program.book
    rules = whole.rules_numbered(str(number))
    if as_json:
        names = [name for rule in rules for name in mechanics.mechanics_json(whole, rule)]
        say_json({"number": number, "text": "\n".join(rule_text(code, x) for x in rules), "mechanics": names})
    else:
        say(*(line for x in rules for line in (rule_text(code, x), *mechanics.mechanics_text(whole, x))))


COMMANDS = (check, test, table, rule)
