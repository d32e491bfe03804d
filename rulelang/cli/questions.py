"""The commands that ask about one expression or procedure."""

from __future__ import annotations

import re
from functools import partial

import click
from attrs import evolve

from rulelang import limits
from rulelang.analysis.evaluate import Asked, evaluate
from rulelang.analysis.odds import estimate, exact_or_bounded
from rulelang.books import find_version
from rulelang.bots.built_in import BOTS
from rulelang.cli.output import json_option, progress, say, say_json, situation_options
from rulelang.cli.starting import Whence, position_options
from rulelang.report import diagnostics
from rulelang.report.log import Log, reliance, reliance_json
from rulelang.report.odds import odds_json, odds_text, offering_an_estimate

# An expression may start with a minus sign.
_ANY_EXPRESSION = {"ignore_unknown_options": True}
choices_option = click.option(
    "--choices", type=click.Choice(list(BOTS)), help="The bot that takes decisions with no --answer."
)
answer_option = click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="[QUESTION:]ANSWER",
    help="Take a decision on the way like this. May be repeated.",
)
states_option = partial(
    click.option, "--states", type=click.IntRange(1), show_default=True, help="The budget for exact odds."
)


def _faces(ctx: click.Context, param: click.Parameter, text: str) -> list[int]:
    if not re.fullmatch(r"([0-9]{1,9}([\s,]+|$))*", text.strip()):
        raise click.BadParameter("give each die's face, with commas between: --dice 4,2")
    return [int(face) for face in re.findall("[0-9]+", text)]


@click.command("eval", context_settings=_ANY_EXPRESSION)
@click.argument("book")
@click.argument("expression", metavar="EXPR")
@click.option(
    "--dice", default="", callback=_faces, metavar="4,2", help="The faces that the dice show, in order."
)
@click.option("--seed", type=int, help="For the dice that --dice does not give.")
@situation_options
@json_option
@position_options
def evaluate_command(
    book: str,
    expression: str,
    dice: list[int],
    seed: int | None,
    given: str,
    example: str | None,
    as_json: bool,
    whence: Whence,
) -> None:
    """Work out an expression or procedure, and explain it."""
    result = evaluate(find_version(book), Asked(expression, given, example, start=whence.start()), dice, seed)
    tracer = result.tracer
    lines, marks = list(Log(tracer.position.code.program).lines(tracer.events)), tracer.marks
    if result.left_over:
        say(diagnostics.render(evolve(d, severity="warning") for d in result.left_over.diagnostics), err=True)
    if as_json:
        say_json({"value": result.value, "explanation": [*lines, *reliance(marks)], **reliance_json(marks)})
    else:
        say(*lines, f"= {result.value}", *reliance(marks))


@click.command(context_settings=_ANY_EXPRESSION)
@click.argument("book")
@click.argument("expression", metavar="EXPR")
@situation_options
@answer_option
@choices_option
@states_option(default=limits.ODDS_STATES)
@click.option("--samples", type=click.IntRange(1), help="Estimate from this many runs instead.")
@click.option("--seed", default=1, show_default=True, help="Of the first sample.")
@json_option
@position_options
def odds(
    book: str,
    expression: str,
    given: str,
    example: str | None,
    answers: tuple[str, ...],
    choices: str | None,
    states: int,
    samples: int | None,
    seed: int,
    as_json: bool,
    whence: Whence,
) -> None:
    """Give the exact odds of every value of an expression or procedure."""
    version, asked = find_version(book), Asked(expression, given, example, answers, choices, whence.start())
    if samples:
        seeds = range(seed, seed + samples)
        found = estimate(version, asked, seeds, lambda seeds: progress(seeds, len(seeds), "Sampling"))
    else:
        with offering_an_estimate(book, asked, whence.words()):
            found = exact_or_bounded(version, asked, states)
    if as_json:
        say_json(odds_json(found))
    else:
        say(*odds_text(found))


COMMANDS = (evaluate_command, odds)
