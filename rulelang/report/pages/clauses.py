"""Modifiers, prohibitions and exceptions in their author's words. Their conditions are never shown."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from attrs import frozen

from rulelang.analysis.chart_use import WithModifiers
from rulelang.citations import Rule
from rulelang.program import Program
from rulelang.report.pages.errata import Changes
from rulelang.report.pages.index import Index, Link
from rulelang.report.pages.names import Names
from rulelang.report.sentences import effect_words, signed_words
from rulelang.spelling import capital
from rulelang.syntax import nodes as n
from rulelang.values import Thing, Value


@frozen
class ModifierRow:
    # Its list and its own name, with a dot between.
    path: str
    amount: str
    words: str
    # The words of the clauses that it silences.
    overrides: list[str]
    rule: Link
    is_changed: bool
    # Whether the desk offers to correct it.
    is_correctable: bool = False


@frozen
class ModifierList:
    name: str
    # What it changes in the chart above it, if any.
    role: str
    # Empty if it starts from nothing, or from a value that varies.
    start: str
    rows: list[ModifierRow]


class Limit(NamedTuple):
    """The clauses of one sort that a rule gives to one action or permission."""

    host: str
    is_exception: bool
    reasons: list[str]


def modifier_list(
    names: Names, node: WithModifiers, role: str, index: Index, changes: Changes | None
) -> ModifierList:
    changed = {id(part.entity) for change in changes.all for part in change.parts} if changes else set()
    params = {param.name for param in getattr(node, "params", ())}
    told = {clause.path[-1]: names.words.clause(clause.path[-1], clause.words) for clause in node.clauses}
    rows = [
        ModifierRow(
            f"{node.name}.{clause.path[-1]}",
            _amount(clause.operator, _fixed(clause.amount, params, names), names),
            capital(told[clause.path[-1]]),
            [told.get(name, names.words.plain(name)) for name in clause.overrides],
            index.link(names.program.clause_origins[clause.id].rule),
            id(clause) in changed,
        )
        for clause in node.clauses
    ]
    match node:
        case (
            n.Const(value=first)
            | n.Modifiers(start=n.Expr() as first)
            | n.Def(body=(n.Return(n.Expr() as first),))
        ):
            start = _fixed(first, params, names)
        case _:
            start = None
    return ModifierList(names.words.title(node.name), role, names.value(start) if start else "", rows)


def _fixed(amount: n.Expr, params: set[str], names: Names) -> Value:
    """Its value, if it is written out or is a constant; otherwise None."""
    match amount:
        case n.Literal(value):
            return value
        case n.Prefixed("-", operand):
            number = _fixed(operand, params, names)
            return -number if isinstance(number, int | Fraction) else None
        case n.Name(name) if name not in params:
            symbol, owners = names.program.symbols.get(name), names.program.owners.get(name, [])
            if symbol is None and len(owners) == 1:
                return getattr(owners[0], "members", {}).get(name)
            return symbol if isinstance(symbol, Thing) else names.constant(name)
    return None


def _amount(operator: str, value: Value, names: Names) -> str:
    if value is None or type(value) is tuple:
        return "varies"
    if operator in ("+", "-"):
        return signed_words(value if operator == "+" else -value)
    return names.value(value) if isinstance(value, bool) else effect_words(operator, names.value(value))


def limits(program: Program) -> dict[Rule | None, list[Limit]]:
    """By the rule that has the clause. One without words of its own has nothing to tell a player."""
    reasons = defaultdict[tuple[Rule | None, str, bool], list[str]](list)
    for node in program.book.declarations:
        if not isinstance(node, n.Permission | n.Action):
            continue
        for clause in node.clauses:
            if clause.words:
                is_exception = isinstance(clause, n.Clause) and clause.sort == "allow"
                host = program.words.title(node.name)
                reasons[program.clause_origins[clause.id].rule, host, is_exception].append(clause.words)
    found = defaultdict[Rule | None, list[Limit]](list)
    for (rule, host, is_exception), words in reasons.items():
        found[rule].append(Limit(host, is_exception, list(dict.fromkeys(words))))
    return found


def beyond(text: str, limits: list[Limit]) -> Iterator[Limit]:
    """Without the reasons whose every word of any weight is in one sentence of the rule's text."""
    sentences = [_weighty(sentence) for sentence in re.split(r"[.!?]\s", text)]
    for limit in limits:
        news = [x for x in limit.reasons if not any(set() < _weighty(x) <= said for said in sentences)]
        yield from [limit._replace(reasons=news)] if news else ()


def _weighty(text: str) -> set[str]:
    return set(re.findall(r"\d+|\w{4,}", text.casefold()))
