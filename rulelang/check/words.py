"""Reads a book's `words` grids, and checks its `why` lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from rulelang.check import actions
from rulelang.check.cells import has_width
from rulelang.check.context import Context
from rulelang.check.warnings import LENT_TACTIC
from rulelang.diagnostics import Span, listing, suggest_or_list
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action, Function, Routine, Store
from rulelang.program.words import BLANK, COLUMNS, SILENT, TURN, Entry
from rulelang.syntax import nodes as n
from rulelang.values import Member, Thing

_CHANGE = re.compile(r"(\S+?)(?: ?= ?(\S.*)| (rises|falls))?")
_TRUTHS = {"yes": "true", "no": "false", "true": "true", "false": "false"}


class _Subject(NamedTuple):
    """What a row is for."""

    path: str
    # The blanks that its `name` and `plural` may have.
    fields: tuple[str, ...] = ()
    # Those that its `log` may have; None if the log never tells of it.
    blanks: tuple[str, ...] | None = None
    can_be_summed_up: bool = False
    store: Store | None = None


def read_words(context: Context) -> None:
    program, words = context.program, context.program.words
    paragraphs = (text for texts in context.book.prose.values() for text in texts)
    words.sentences = [piece for text in paragraphs for piece in text.parts if isinstance(piece, str)]
    for owner in (program.sides, *program.symbols.values()):
        if isinstance(owner, t.Enum):
            lead = "" if owner is program.sides else f"{owner.name}."
            words.paths |= {member: lead + name for name, member in owner.members.items()}
        elif isinstance(owner, t.Variants):
            lead = "" if owner.is_record else f"{owner.name}."
            words.paths |= {case.shape: lead + name for name, case in owner.cases.items()}
    ids = {x.name: x.name for x in program.symbols.values() if isinstance(x, Thing)}
    ids |= {x.name: path for x, path in words.paths.items() if isinstance(x, Member)}
    words.identifiers = {name: path for name, path in ids.items() if "_" in name}
    for node in context.book.wordings:
        if isinstance(node, n.Words):
            _read_grid(context, node)
    _check_whys(context)


def _check_whys(context: Context) -> None:
    """The book's reasons are tried before those of a library."""
    is_lent, whys = context.book.is_in_library, (x for x in context.book.wordings if isinstance(x, n.Why))
    for node in sorted(whys, key=lambda node: is_lent(node.span)):
        context.current = LENT_TACTIC if is_lent(node.span) else ""
        with _unless_outdated(context, node, n.words_in(node)):
            if host := _own_name(context, node.path[0], node.span):
                actions.check_why(context, replace(node, path=(host, *node.path[1:])))
    context.current = ""


@contextmanager
def _unless_outdated(context: Context, node: n.Cited, names: set[str]) -> Iterator[None]:
    """Words for what an erratum has removed or reshaped, or a book has taken from a library, just lapse."""
    first = len(context.diagnostics)
    yield
    if context.diagnostics[first:]:
        changed = (path for path, layer, _ in context.book.changes if layer != node.origin.layer)
        if context.book.is_in_library(node.span) or any(not names.isdisjoint(path) for path in changed):
            del context.diagnostics[first:]


def _own_name(context: Context, name: str, span: Span) -> str | None:
    """A library words only its own declarations, which may have had to make way for the book's."""
    if not context.book.is_in_library(span):
        return name
    lent = (x for x in (f"library_{name}", name) if x in context.places)
    return next((x for x in lent if context.book.is_in_library(context.places[x][0])), None)


def _read_grid(context: Context, node: n.Words) -> None:
    heading, *rows = node.rows
    first, *columns = (cell.text for cell in heading.cells)
    if first != "for" or len(set(columns) & set(COLUMNS)) != len(columns):
        hint = f"The first is `for`. The others are any of {listing(COLUMNS)}, once each."
        context.fail("syntax", "These are not the headings of a `words` grid.", heading.span, hint)
        return
    for row in (row for row in rows if has_width(context, row, len(heading.cells), "table-cell")):
        cells = {column: cell for column, cell in zip(columns, row.cells[1:], strict=True) if cell.text}
        for target in row.cells[0].text.split(","):
            with _unless_outdated(context, node, {target.strip(), *re.findall(r"\w+", target)}):
                for subject in _subjects(context, target.strip(), row.cells[0].span):
                    texts = {x: cell.text for x, cell in cells.items() if _suits(context, subject, x, cell)}
                    context.used |= {subject.path} if "summary" in texts else set()
                    entries = context.program.words.entries
                    earlier = entries.get(subject.path, Entry())
                    entries[subject.path] = replace(earlier, origin=node.origin, **texts)


def _suits(context: Context, subject: _Subject, column: str, cell: n.Cell) -> bool:
    is_a_line = column in ("log", "outcome")
    blanks = subject.blanks if is_a_line else () if column == "summary" else subject.fields
    if column == "outcome" and not (subject.store or subject.path.endswith((".new", ".delete"))):
        hint = "`outcome` is for a field, a variable, KIND.new or KIND.delete."
        message = f"`{subject.path}` is not something that an action changes."
    elif blanks is None:
        hint = "`log` is for a field, a variable, a chart, a total, or something that is done."
        message = f"The log has no line for `{subject.path}`."
    elif column == "summary" and not subject.can_be_summed_up:
        hint = "It shows a value that takes nothing or a side, or counts something that is done."
        message = f"A summary cannot show `{subject.path}`."
    elif column == "summary" and (other := _rival(context, subject, cell.text)):
        hint = "Give it another heading. Only things that are counted can share one."
        message = f"The summary's column `{cell.text}` is already that of `{other}`."
    elif unknown := [name for name in BLANK.findall(cell.text) if name not in blanks]:
        hint = f"It has {listing(f'{{{name}}}' for name in blanks) or 'no blanks'}."
        message = f"The `{column}` of `{subject.path}` has no blank called `{unknown[0]}`."
    elif re.search("[{}]", BLANK.sub("", cell.text)):
        hint = "A blank holds one name, as in {it}. For anything more, use `say` in the rule."
        message = "These braces are not a blank."
    elif cell.text == SILENT and not is_a_line:
        hint, message = "Leave the cell empty.", f"A dash is no {column}."
    else:
        return True
    context.fail("words", message, cell.span, hint)
    return False


def _rival(context: Context, subject: _Subject, heading: str) -> str | None:
    """Another row with this heading, if either shows a value. A book may name its own count of turns."""
    entries = context.program.words.entries
    for path in (x for x in entries if entries[x].summary == heading != TURN and x != subject.path):
        if any(isinstance(context.symbols.get(x), Store | Function) for x in (path, subject.path)):
            return path
    return None


def _subjects(context: Context, target: str, span: Span) -> list[_Subject]:
    if isinstance(context.symbols.get(target), Thing) and not target.isidentifier():
        return [_Subject(target)]
    if not (found := _CHANGE.fullmatch(target)):
        hint = "Write a name or NAME.PART. After a field or variable may come = VALUE, `rises` or `falls`."
        context.fail("words", f"`{target}` does not name anything.", span, hint)
        return []
    path, value, way = found.groups()
    host, _, part = path.partition(".")
    symbol = context.symbols.get(host)
    if not isinstance(symbol, t.Kind):  # A library may add fields to the book's kind.
        if not (own := _own_name(context, host, span)):
            return []
        host, symbol = own, context.symbols.get(own)
    if symbol is None and not part and (owners := context.owners.get(host)):
        subjects = [_parts(owner.name, owner)[host] for owner in owners]
    elif symbol is None:
        _unknown(
            context, host, f"There is nothing called `{host}`.", span, [*context.symbols, *context.owners]
        )
        return []
    elif not part:
        subjects = [_whole(context, host, symbol)]
    elif part in (parts := _parts(host, symbol)):
        subjects = [parts[part]]
    else:
        _unknown(context, part, f"`{host}` has no part called `{part}`.", span, list(parts))
        return []
    store = subjects[0].store
    if store and context.book.is_in_library(span) and not context.book.is_in_library(store.span):
        return []
    if not (value or way):
        return subjects
    if not store and "actor" in (subjects[0].blanks or ()) and _is_an_answer(context, value or ""):
        ending = f"= {_TRUTHS.get(str(value), value)}"
    else:
        ending = _ending(context, store, value, way, span)
    subject = _Subject(f"{subjects[0].path} {ending}", (), subjects[0].blanks, bool(store), store)
    return [subject] if ending else []


def _is_an_answer(context: Context, value: str) -> bool:
    return value in (*_TRUTHS, "none", *context.owners) or value.isdigit()


def _unknown(context: Context, name: str, message: str, span: Span, known: list[str]) -> None:
    if name not in context.book.lost:
        context.fail("unknown-name", message, span, suggest_or_list(name, known) or "It has none.")


def _ending(context: Context, store: Store | None, value: str | None, way: str | None, span: Span) -> str:
    """What marks a row that is for only some changes. Empty after an error."""
    if not (store and store.type):
        hint = (
            "A field or variable may have any value. A decision may have yes, no, none, a number or a member."
        )
        context.fail("words", "A row cannot be for just this value.", span, hint)
        return ""
    type = t.required(store.type)
    if way and (t.is_numeric(type) or isinstance(type, t.ListOf)):
        return way
    known = ["none"] if isinstance(store.type, t.Maybe) else []
    known += type.members if isinstance(type, t.Enum) else _TRUTHS if type is t.BOOL else ()
    known += [thing.name for thing in type.things] if isinstance(type, t.Kind) and not type.hides else ()
    if value in known or (value and t.is_numeric(type) and re.fullmatch("-?[0-9]+", value)):
        return f"= {_TRUTHS[value] if type is t.BOOL and value in _TRUTHS else value}"
    hint = suggest_or_list(value or "", known) or "Leave out all but the name."
    message = f"`{store.name}` cannot be `{value}`." if value else f"`{store.name}` is no number or list."
    context.fail("words", message, span, hint)
    return ""


def _of_store(path: str, store: Store, sides: t.Enum | None = None) -> _Subject:
    blanks = ("it", "old", "new", "change", *store.key_names)
    return _Subject(path, (), blanks, not store.kind and store.keys in ((), (sides,)), store)


def _whole(context: Context, name: str, symbol: object) -> _Subject:
    sides = context.program.sides
    match symbol.routine if isinstance(symbol, Action) else symbol:
        case Store() as store:
            return _of_store(name, store, sides)
        case Routine(params=params):
            return _Subject(name, (), tuple(param.name for param in params), True)
        case Function(sort="const" | "def" | "modifiers", params=params):
            return _Subject(
                name, (), ("it", "old", "change", "subject"), [x.type for x in params] in ([], [sides])
            )
        case Chart(axes=axes):
            return _Subject(name, (), ("it", *(axis.name for axis in axes)))
        case t.Variants(is_record=True, cases=cases) if name in cases:
            return _Subject(name, cases[name].shape.fields)
    return _Subject(name)


def _parts(host: str, symbol: object) -> dict[str, _Subject]:
    def named(name: str, fields: tuple[str, ...] = (), blanks: tuple[str, ...] | None = None) -> _Subject:
        return _Subject(f"{host}.{name}", fields, blanks)

    found: list[_Subject] = []
    match symbol:
        case t.Kind(fields=fields):
            found = [_Subject(f"{host}.{word}", (), ("it",), True) for word in ("new", "delete")]
            found += [_of_store(f"{host}.{name}", store) for name, store in fields.items()]
        case t.Enum(members=members):
            found = list(map(named, members))
        case t.Variants(is_record=True, cases=cases):
            found = [named(field) for case in cases.values() for field in case.shape.fields]
        case t.Variants(cases=cases):
            found = [named(name, case.shape.fields) for name, case in cases.items()]
        case Chart(axes=axes):
            found = [named(name) for name in (*(axis.name for axis in axes), "off")]
        case Action(routine=routine) | (Routine() as routine):
            blanks = ("it", "actor", "subject", *(param.name for param in routine.params))
            found = [named(pick.name) for pick in getattr(symbol, "picks", ())]
            found += [named(x, (), blanks) for x in ("roll", "draw", "choice", *routine.steps)]
    return {subject.path.partition(".")[2]: subject for subject in found}
