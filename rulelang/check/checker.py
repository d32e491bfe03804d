"""Checks a book in passes, since any name may be used before it is declared.

First every name is declared, then each declaration gets its shape (members, fields, parameters),
then grids are read, then bodies are checked. An error never stops a pass.
"""

from __future__ import annotations

from attrs import evolve

from rulelang import limits
from rulelang.amend import Book
from rulelang.check import (
    actions,
    areas,
    bodies,
    data,
    drawings,
    effects,
    examples,
    hides,
    history,
    maps,
    needs,
    prose,
    purposes,
    rosters,
    triggers,
    warnings,
    words,
)
from rulelang.check.cells import CellReader
from rulelang.check.context import Context
from rulelang.check.tables import build_chart
from rulelang.citations import UNSTAMPED, Origin
from rulelang.diagnostics import Diagnostic, Source, Span
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action, Function, Program, Routine, Store
from rulelang.syntax import nodes as n


def check(book: Book) -> Program:
    """Never raises: the program's `diagnostics` say what is wrong, and `loads` whether it can run."""
    limits.make_room()
    context = Context(Program(book, t.Enum("Side", UNSTAMPED)))
    context.diagnostics = context.program.diagnostics = list(book.diagnostics)
    try:
        _check(context)
    except RecursionError:
        hint = "Shorten the chain, or state the types of its constants and defs."
        context.diagnostics.append(
            Diagnostic("limit", "Declarations depend on each other too deeply.", book.start, hint)
        )
    order = {name: index for index, name in enumerate(book.version.files)}

    def place(diagnostic: Diagnostic) -> tuple[bool, int, int, int]:
        span = diagnostic.span
        where = (order.get(span.source.name, 0), span.line, span.column) if span else (0, 0, 0)
        return (diagnostic.severity == "warning", *where)

    # An expression and its first part start alike, and one fault in both is one message.
    distinct = {evolve(d, span=d.span and d.span.start): d for d in context.diagnostics}
    context.diagnostics[:] = sorted(distinct.values(), key=place)
    return context.program


def _check(context: Context) -> None:
    book, program = context.book, context.program
    for name, empty in {"phases": (), "holds": (), "outcome": None, "secrecy": 0, "paused": None}.items():
        context.internal_store(name, book.start or Span(Source("", ""), 1, 1), empty)
    for name in book.sides.names if book.sides else ():
        assert book.sides
        context.declare(name, context.add_member(program.sides, name), book.sides.span, UNSTAMPED)
    named = [
        node
        for node in book.declarations
        if isinstance(node, n.Declaration) and not isinstance(node, n.Roster)
    ]
    declared = [(node, _declare(context, node)) for node in named]
    context.program.declared += declared
    maps.declare_hexes(context)
    areas.declare(context)
    rosters.declare_things(context)
    for node, symbol in declared:
        context.current = node.name
        _shape(context, node, symbol)
    context.current = ""
    reader = CellReader(context)
    for _, symbol in declared:
        if isinstance(symbol, Chart):
            build_chart(reader, symbol)
    rosters.fill_rosters(reader)
    context.finish_all()
    for node, symbol in declared:
        if isinstance(node, n.Var) and isinstance(symbol, Store):
            rosters.fill_starts(reader, symbol, node)
        elif isinstance(node, n.Kind) and isinstance(symbol, t.Kind):
            drawings.check_drawings(context, symbol, node)
        elif isinstance(node, n.Trigger) and isinstance(symbol, Routine):
            triggers.check_trigger(context, symbol, node)
        elif isinstance(node, n.Hide) and isinstance(symbol, Origin):
            hides.check_hide(context, node, symbol)
        elif isinstance(node, n.Procedure) and isinstance(symbol, Routine) and node.purpose:
            purposes.check_purpose(context, symbol, node)
    _check_unnamed(context)
    prose.check_prose(context)
    words.read_words(context)
    context.finish_all()
    _find_game(context)
    history.keep_records(context)
    examples.read_positions(context)
    effects.analyse(context)
    needs.report(context)
    if program.loads and not book.lost:
        warnings.warn(context)


def _declare(context: Context, node: n.Declaration) -> object:
    program, name, span = context.program, node.name, node.span
    sort = node.sort if isinstance(node, n.Procedure) else type(node).__name__.lower()
    origin = context.cite(node.origin, name, sort)
    symbol: object = origin
    match node:
        case n.Enum():
            symbol = t.Enum(name, origin)
        case n.Result() | n.Record():
            symbol = t.Variants(name, origin, isinstance(node, n.Record))
        case n.Kind():
            symbol = data.declare_kind(context, node, origin)
        case n.Var():
            symbol = context.store(name, None, origin, span)
        case n.Table():
            symbol = program.charts[name] = Chart(name, origin, node, t.Enum(f"column of {name}", origin))
        case n.Const() | n.Def() | n.Modifiers() | n.Permission() | n.Invariant():
            symbol = context.function(name, sort, origin, span)
            if isinstance(node, n.Invariant):
                program.invariants.append(symbol)
        case n.Procedure() | n.Event() | n.Trigger():
            symbol = context.routine(name, sort, origin, span)
        case n.Action():
            symbol = Action(name, context.routine(name, sort, origin, span))
            program.actions.append(symbol)
    context.declare(name, symbol, span, origin)
    return symbol


def _shape(context: Context, node: n.Declaration, symbol: object) -> None:
    match node, symbol:
        case n.Enum() as enum, t.Enum() as type:
            data.fill_enum(context, type, enum)
        case n.Result() as result, t.Variants() as cases:
            data.fill_result(context, cases, result)
        case n.Record() as record, t.Variants() as cases:
            data.fill_record(context, cases, record)
        case n.Kind() as fields, t.Kind() as kind:
            data.fill_kind(context, kind, fields)
        case n.Var() as variable, Store() as store:
            data.fill_store(context, store, variable)
        case (
            n.Const() | n.Def() | n.Modifiers() | n.Permission() | n.Invariant()
        ) as pure, Function() as function:
            bodies.sign_function(context, function, pure)
        case (n.Procedure() | n.Event()) as procedure, Routine() as routine:
            bodies.sign_routine(context, routine, procedure)
        case n.Action() as written, Action() as action:
            actions.sign_action(context, action, written)


def _check_unnamed(context: Context) -> None:
    tactics = [node for node in context.book.declarations if isinstance(node, n.Tactic)]
    context.distinct((".".join(tactic.path), tactic) for tactic in tactics)
    for tactic in tactics:
        context.current = warnings.LENT_TACTIC if context.book.is_in_library(tactic.span) else ""
        actions.check_tactic(context, tactic)
    context.current = ""
    for node in context.book.declarations:
        if isinstance(node, n.Example):
            bodies.check_example(context, node)


def _find_game(context: Context) -> None:
    game = context.symbols.get("game")
    if isinstance(game, Routine) and game.sort == "phase":
        context.program.game = game
        if game.params:
            context.fail("type", "`phase game` cannot take parameters.", game.span, "Play starts there.")
