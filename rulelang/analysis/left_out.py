"""Finds the rules that a player has no use for: those that serve examples, and a library's for its bot."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rulelang.analysis.reach import leading_to
from rulelang.citations import Rule, is_numbered
from rulelang.diagnostics import Span
from rulelang.program import Program
from rulelang.syntax import nodes as n


def rules_left_out(programs: Iterable[Program]) -> set[Span]:
    """The places of the rules that are so in each of these versions that has them."""
    verdicts: dict[Span, bool] = {}
    for program in programs:
        helpers = {rule: found for rule in program.book.rules if (found := _helpers(program, rule))}
        examples = {example.origin for example in program.examples}
        for rule in program.book.rules:
            users: Iterable[Any] = leading_to(program, helpers[rule]) if rule in helpers else ()
            origins = [getattr(user, "routine", user).origin for user in users]
            is_so = bool(origins) and all(x in examples or x.rule in helpers for x in origins)
            is_so = is_so or _is_for_the_bot(program, rule)
            verdicts[rule.span] = is_so and verdicts.get(rule.span, True)
    return {span for span, is_so in verdicts.items() if is_so}


def _is_for_the_bot(program: Program, rule: Rule) -> bool:
    """It goes by the title, because a book may have replaced every tactic in it."""
    return program.book.is_in_library(rule.span) and "bot" in rule.title.split()


def _helpers(program: Program, rule: Rule) -> list[object]:
    """What it declares, or nothing if it may hold anything of the printed game.

    Use alone does not show that: a printed rule may be modelled by a def that only examples call.
    """
    is_aside = "example" in f"{rule.number} {rule.title}".casefold()
    is_wordless = program.game and rule not in program.prose
    if is_numbered(rule.number) or not (is_aside or is_wordless):
        return []
    own = [(node, symbol) for node, symbol in program.declared if node.origin.rule is rule]
    is_plain = all(isinstance(node, n.Const | n.Def | n.Procedure) for node, _ in own)
    is_marked = any(mark.rule is rule for mark in program.marks)
    return (
        [symbol for _, symbol in own] if is_plain and len(own) == rule.declarations and not is_marked else []
    )
