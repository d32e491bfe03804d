"""What `set` does. Each function raises RulesError if it cannot."""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from rulelang.amend import amendments, grids, maps, steps, tables
from rulelang.amend.book import Start
from rulelang.amend.draft import Draft, Slot, amended, in_place_of
from rulelang.citations import Mark, Origin
from rulelang.diagnostics import error, suggest, suggest_or_list
from rulelang.syntax import nodes as n
from rulelang.syntax.headings import heading


def set_value(draft: Draft, change: n.Set) -> None:
    name, span = change.path[0], change.span
    things = grids.roster_ids(draft)
    if name in things and len(change.path) == 2 and change.keys is None:
        _set_field(draft, things[name], change, grids.set_cell(change.value))
        return
    for found in draft.find_all(name) if len(change.path) == 2 else ():
        if isinstance(found.node, n.Kind) and found.node.stagger:
            maps.set_places(draft, found.node, change, grids.set_cell(change.value))
            return
    if len(change.path) == 2 and not draft.find_all(name):
        draft.touch((name,), span)  # If another layer repealed it, that is the better message.
        hint = suggest(name, [*things, *draft.names()]) or draft.what_there_is()
        raise draft.missing(name, f"No roster has a `{name}`, and no declaration is called that.", span, hint)
    slot = None if name in things else draft.find(name, span)
    old, is_whole = slot and slot.node, len(change.path) == 1
    if slot and isinstance(old, n.Table):
        tables.set_cells(draft, slot, old, change)
    elif slot and is_whole and isinstance(old, n.Const | n.Var) and change.keys is None:
        _set_start(draft, slot, old, change)
    elif slot and is_whole and isinstance(old, n.Var) and old.keys:
        _set_keys(draft, slot, old, change)
    elif slot and is_whole and isinstance(old, n.Def) and isinstance(old.body[0], n.Return):
        _set_def(draft, slot, old, old.body[0], change)
    elif slot and not is_whole and change.keys is None:
        _set_part(draft, slot, change)
    else:
        hint = "It changes a value: a constant, a start, a cell, a clause's amount or a `let`. Try `replace`."
        raise error("amendment", f"`set` cannot change `{'.'.join(change.path)}`.", span, hint)


def _new_value(draft: Draft, old: n.Expr | None, change: n.Set | n.SetCondition, what: str = "") -> n.Expr:
    """Once `was` has been tested, and with the old value in place of `previous`."""
    if change.was and not (old and grids.same_cell(grids.as_cell(old), grids.as_cell(change.was))):
        found = heading(old) if old else "empty"
        raise draft.stale(what + ".".join(change.path), found, heading(change.was), change.span)
    previous = n.Name("previous", span=change.span)
    if old is None or draft.find_all("previous") or previous not in n.walk(change.value):
        return change.value
    value: n.Expr = n.rebuilt(change.value, lambda node: old if node == previous else node)
    return value


def _set_start(draft: Draft, slot: Slot, old: n.Const | n.Var, change: n.Set) -> None:
    before, span = old.value if isinstance(old, n.Const) else old.default, change.span
    value = _new_value(draft, before, change)
    if slot.layer is draft.layer and old.origin.amended:  # This layer has given it a value already.
        raise draft.conflict(old.name, draft.layer, (before or old).span, span)
    draft.touch((old.name, "value"), span, knowingly=bool(change.was))
    origin = in_place_of(old.origin, change.origin)
    if isinstance(old, n.Const):
        slot.node = replace(old, value=value, origin=origin)
    else:
        slot.node = replace(old, default=value, origin=origin)
        draft.book.starts += [] if old.keys else [Start(old.name, span)]


def _set_keys(draft: Draft, slot: Slot, old: n.Var, change: n.Set) -> None:
    """A variable with one key may be given several at once."""
    span, keys = change.span, change.keys or ()
    if not keys or (len(old.keys) > 1 and len(keys) != len(old.keys)):
        hint = f"Write {old.name}[{', '.join(map(heading, old.keys))}]."
        raise error("amendment", f"`{old.name}` has the wrong number of keys.", span, hint)
    starts = {tuple(cell.text for cell in row.cells[:-1]): row for row in old.starts}
    for key in [keys] if len(old.keys) > 1 else [(key,) for key in keys]:
        label = f"{old.name}[{', '.join(key)}]"
        default = grids.as_cell(old.default) if old.default else "none"
        before = starts[key].cells[-1].text if key in starts else default
        if change.was and not grids.same_cell(before, grids.as_cell(change.was)):
            raise draft.stale(label, before, grids.as_cell(change.was), span)
        if key in starts and starts[key].origin.layer == draft.layer.label:
            raise draft.conflict(label, draft.layer, starts[key].span, span)
        draft.touch((old.name, "start", *key), span, knowingly=bool(change.was))
        cells = (*(n.Cell(text, span=span) for text in key), grids.set_cell(change.value))
        starts[key] = n.Row(cells, span=span, origin=change.origin)
        draft.book.starts.append(Start(label, span))
    slot.node = replace(old, starts=tuple(starts.values()))


def _set_def(draft: Draft, slot: Slot, old: n.Def, line: n.Return, change: n.Set) -> None:
    value = _new_value(draft, line.value, change)
    draft.touch((old.name, "value"), change.span, knowingly=bool(change.was))
    body, origin = (
        (replace(line, value=value, span=change.span),),
        replace(old.origin, marks=_kept(old, change)),
    )
    slot.node = amended(replace(old, body=body, origin=origin), change.origin)


def _kept(old: n.Cited, change: n.Set) -> tuple[Mark, ...]:
    """Its marks. It is no longer a stand-in once the whole of its value is new."""
    builds_on_it = "previous" in n.words_in(change.value)
    return tuple(mark for mark in old.origin.marks if builds_on_it or mark.sort != "standin")


def _set_part(draft: Draft, slot: Slot, change: n.Set) -> None:
    host: Any = slot.node
    name, picks = change.path[-1], getattr(host, "picks", ())
    clause = amendments.find_clause(draft, change.path, change.span)
    if isinstance(clause, n.Clause):
        hint = f"To change when it applies, write `set {'.'.join(change.path)} if ...`."
        raise error("amendment", f"`{name}` is a `{clause.sort}`, which has no value.", change.span, hint)
    if clause:
        new = _with_modifier(clause, lambda modifier: _with_amount(draft, modifier, change))
        amendments.edit_clause(draft, change, "amount", new)
    elif pick := next((pick for pick in picks if pick.name == name), None):
        new_pick = replace(pick, items=_new_value(draft, pick.items, change))
        draft.touch(change.path, change.span, knowingly=bool(change.was))
        slot.node = amended(
            replace(host, picks=tuple(new_pick if x is pick else x for x in picks)), change.origin
        )
    elif name in steps.let_names(host):
        steps.edit_let(draft, slot, change, lambda line: _with_value(draft, line, change))
    else:
        known = [*amendments.clause_names(draft, host), *steps.let_names(host), *(x.name for x in picks)]
        raise draft.missing_part(change.path, "clause or `let`", known, change.span)


def _with_value(draft: Draft, line: n.Let, change: n.Set) -> n.Let:
    by = change.origin
    origin = Origin(by.rule, by.layer, (*_kept(line, change), *by.marks))
    return replace(line, value=_new_value(draft, line.value, change), span=change.span, origin=origin)


def _with_modifier(clause: Any, edit: Any) -> Any:
    return replace(clause, score=edit(clause.score)) if isinstance(clause, n.Tactic) else edit(clause)


def _with_amount(draft: Draft, old: n.Modifier, change: n.Set) -> n.Modifier:
    """The amount of a clause that adds or takes away includes its sign."""
    if old.operator not in ("+", "-"):
        return replace(old, amount=_new_value(draft, old.amount, change))
    signed = n.Prefixed("-", old.amount, span=old.amount.span) if old.operator == "-" else old.amount
    was = (
        change.was.operand
        if isinstance(change.was, n.Prefixed) and change.was.operator == "+"
        else change.was
    )
    value = _new_value(draft, signed, replace(change, was=was))
    if isinstance(value, n.Prefixed) and value.operator in ("+", "-"):
        return replace(old, operator=value.operator, amount=value.operand)
    return replace(old, operator="+", amount=value)


def set_condition(draft: Draft, change: n.SetCondition) -> None:
    def with_condition(node: Any) -> Any:
        always = n.Literal(True, "true", span=change.span)
        return replace(node, guard=_new_value(draft, node.guard or always, change, "the condition of "))

    slot = draft.find(change.path[0], change.span)
    host: Any = slot.node
    if len(change.path) == 1 and isinstance(host, n.Trigger | n.Hide):
        new = with_condition(host)
        draft.touch((host.name, "if"), change.span, knowingly=bool(change.was))
        slot.node = amended(new, change.origin)
    elif len(change.path) == 1:
        names = [f"{host.name}.{name}" for name in amendments.clause_names(draft, host)]
        hint = "Name one of its clauses. " + (suggest_or_list("", names) or "It has none.")
        raise error("amendment", f"`{host.name}` has no condition of its own.", change.span, hint)
    elif clause := amendments.find_clause(draft, change.path, change.span):
        amendments.edit_clause(draft, change, "condition", _with_modifier(clause, with_condition))
    else:
        raise draft.missing_part(change.path, "clause", amendments.clause_names(draft, host), change.span)


def _set_field(draft: Draft, kind: str, change: n.Set, cell: n.Cell) -> None:
    declared = draft.find(kind, change.span).node
    draft.book.starts.append(Start(".".join(change.path), change.span))
    if isinstance(declared, n.Kind) and declared.stagger and maps.is_drawn(draft, declared, change):
        thing, field = change.path
        maps.set_places(draft, declared, replace(change, path=(kind, field), keys=(thing,)), cell)
    else:
        grids.set_roster_field(draft, kind, change, cell)


def set_roster(draft: Draft, change: n.SetRoster) -> None:
    """As one `set` for each cell that is not empty."""
    (heading, *rows), things = change.rows, grids.roster_ids(draft)
    for row in rows:
        name = row.cells[0].text
        if heading.cells[0].text != "id" or len(row.cells) != len(heading.cells):
            hint = "The first column is `id`, and each row has a cell under every heading."
            raise error("table-cell", "This row does not fit its headings.", row.span, hint)
        if things.get(name) != change.kind:
            hint = suggest(name, things) or "To add one, use `extend roster`."
            raise draft.missing(name, f"No roster of `{change.kind}` has a `{name}`.", row.span, hint)
        for field, cell in zip(heading.cells[1:], row.cells[1:], strict=True):
            if cell.text:
                value = n.Name(cell.text, span=cell.span)
                one = n.Set((name, field.text), None, value, None, span=cell.span, origin=change.origin)
                _set_field(draft, change.kind, one, cell)
