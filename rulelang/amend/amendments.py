"""What `set`, `extend`, `replace` and `remove` do. Each raises RulesError if it cannot."""

from __future__ import annotations

from typing import Any

from msgspec import structs

from rulelang.amend import grids, maps, steps
from rulelang.amend.draft import Draft, Path, Slot, amended, in_place_of, key_of, stale
from rulelang.citations import Rule
from rulelang.diagnostics import Span, error, suggest
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse


def sort_of(node: n.Node) -> str:
    """The word that declares it."""
    if isinstance(node, n.Procedure | n.Clause):
        return node.sort
    return "table" if isinstance(node, n.MoreTable) else type(node).__name__.lower()


def _wrong_sort(old: n.Node, new: n.Node, name: str, span: Span) -> Exception:
    message = f"`{name}` is declared with `{sort_of(old)}`, not `{sort_of(new)}`."
    return error("amendment", message, span, f"Write `{sort_of(old)}` here, or remove it and declare anew.")


def set_value(draft: Draft, change: n.Set) -> None:
    name, span = change.path[0], change.span
    things = grids.roster_ids(draft)
    if name in things and len(change.path) == 2 and change.keys is None:
        _set_field(draft, things[name], change, grids.set_cell(change.value))
        return
    for found in draft.find_all(name) if len(change.path) == 2 else ():
        if isinstance(found.node, n.Kind) and found.node.low_columns:
            maps.set_places(draft, found.node, change, grids.set_cell(change.value))
            return
    if len(change.path) == 2 and not draft.find_all(name):
        raise draft.missing(name, f"No roster has a `{name}`.", span, suggest(name, things))
    slot = None if name in things else draft.find(name, span)
    old = slot.node if slot and len(change.path) == 1 else None
    if slot and isinstance(old, n.Table):
        grids.set_table_cell(draft, slot, old, change)
    elif slot and isinstance(old, n.Const | n.Var) and change.keys is None:
        value = old.value if isinstance(old, n.Const) else old.default
        if change.was and not (value and grids.same_cell(grids.as_cell(value), grids.as_cell(change.was))):
            raise stale(name, unparse(value) if value else "empty", unparse(change.was), span)
        if slot.layer is draft.layer and old.origin.amended:  # This layer has given it a value already.
            raise draft.conflict(name, draft.layer, (value or old).span, span)
        draft.touch((name, "value"), span, knowingly=bool(change.was))
        origin = in_place_of(old.origin, change.origin)
        if isinstance(old, n.Const):
            slot.node = structs.replace(old, value=change.value, origin=origin)
        else:
            slot.node = structs.replace(old, default=change.value, origin=origin)
    elif isinstance(old, n.Var) and old.keys:
        message = f"`{name}` has one starting value for all its keys."
        hint = f"To start one differently, add `trigger start before game: {name}[...] = VALUE`."
        raise error("amendment", message, span, hint)
    else:
        hint = "It changes a constant, a variable's start, a roster field or a table cell. Try `replace`."
        raise error("amendment", f"`set` cannot change `{'.'.join(change.path)}`.", span, hint)


def _set_field(draft: Draft, kind: str, change: n.Set, cell: n.Cell) -> None:
    declared = draft.find(kind, change.span).node
    if isinstance(declared, n.Kind) and declared.low_columns and maps.is_drawn(draft, declared, change):
        thing, field = change.path
        maps.set_places(draft, declared, structs.replace(change, path=(kind, field), keys=(thing,)), cell)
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


def extend(draft: Draft, change: n.Extend, reserved: Slot | None) -> None:
    """`reserved` is the place in book order for more of a roster."""
    more = change.more
    if isinstance(more, n.Map):
        hint = f"Write set {more.kind}.{more.field}[0101] = VALUE for a hex, or [0101/0102] for a hexside."
        if draft.layer.label is None:
            hint = "Leave out `extend`: a field may have several maps."
        raise error("amendment", "A map cannot be extended.", change.span, hint)
    slot = draft.find(more.name, change.span)
    old: Any = slot.node
    if isinstance(more, n.Roster):
        assert reserved
        grids.extend_roster(draft, more)
        reserved.node = change
    elif sort_of(old) != sort_of(more):
        raise _wrong_sort(old, more, more.name, change.span)
    elif isinstance(more, n.MoreTable):
        grids.extend_table(draft, slot, old, more, change.origin)
    else:
        members = []
        for member in more.members:
            draft.touch((more.name, member.name), member.span, adds=True)
            marks = change.origin.marks + member.origin.marks
            members.append(structs.replace(member, origin=structs.replace(change.origin, marks=marks)))
        slot.node = structs.replace(old, members=(*old.members, *members))
        if isinstance(more, n.Kind) and more.low_columns:
            hint = "Put `hexes` in the kind itself, or `replace` the kind."
            raise error("amendment", "`extend` cannot make a kind into hexes.", change.span, hint)
        if isinstance(more, n.Kind) and more.shown:
            draft.touch((more.name, "shown"), more.shown.span)
            slot.node = structs.replace(slot.node, shown=more.shown)


def _clause_names(draft: Draft, host: n.Cited, name: str) -> list[str]:
    inline = [clause.path[-1] for clause in getattr(host, "clauses", ()) if hasattr(clause, "path")]
    afar = [key.split(".", 1)[1] for key in map(key_of, draft.nodes()) if key.startswith(f"{name}.")]
    return inline + afar


def _change_clause(draft: Draft, path: Path, change: n.Amendment, new: Any) -> bool:
    """Replace a clause or tactic, wherever it is written, or with None remove it. False if not found."""
    host = draft.find(path[0], change.span)
    afar = draft.find_all(".".join(path))
    clauses = getattr(host.node, "clauses", ())
    inline = next((c for c in clauses if getattr(c, "path", ()) == path[1:]), None)
    if inline and afar and afar[0].layer is draft.layer:  # That one is the clause declared anew.
        afar = []
    old: Any = afar[0].node if afar else inline
    if old is None:
        return False
    if new and type(new) is not type(old):
        raise _wrong_sort(old, new, ".".join(path), change.span)
    draft.touch(path, change.span)
    listed: Any = host.node
    if new:
        origin = (
            old.origin if afar or old.origin.amended else structs.replace(listed.origin, marks=(), amended=())
        )
        new = structs.replace(new, path=old.path, origin=in_place_of(origin, change.origin))
    else:
        listed = amended(listed, change.origin)
    if afar:
        afar[0].node = new
    else:
        listed = structs.replace(
            listed, clauses=tuple(new if c is old else c for c in clauses if new or c is not old)
        )
    host.node = listed
    return True


def replace(draft: Draft, change: n.Replace) -> None:
    new, span = change.new, change.span
    if isinstance(new, n.Modifier | n.Clause | n.Tactic):
        if not _change_clause(draft, new.path, change, new):
            host = draft.find(new.path[0], span).node
            assert host
            raise draft.missing_part(new.path, "clause", _clause_names(draft, host, new.path[0]), span)
        return
    key = key_of(new)
    slot = draft.find(key, span)
    old = slot.node
    assert old
    if sort_of(old) != sort_of(new) and not isinstance(new, n.Roster):
        raise _wrong_sort(old, new, key, span)
    draft.touch((key,), span)
    if isinstance(new, n.Def | n.Procedure):
        new = structs.replace(new, previous=old)
    if isinstance(new, n.Roster | n.Map):
        draft.drop(draft.find_all(key), slot, span)
    slot.node, slot.layer = structs.replace(new, origin=in_place_of(old.origin, change.origin)), draft.layer


def remove(draft: Draft, change: n.Remove) -> None:
    name, span = change.path[0], change.span
    things = grids.roster_ids(draft)
    if name in things and len(change.path) == 1:
        grids.remove_thing(draft, things[name], change)
        return
    slot = draft.find(name, span)
    if change.keys is not None:
        if not isinstance(slot.node, n.Table):
            raise error("amendment", f"`{name}` is not a table.", span, "Leave out the square brackets.")
        grids.remove_table_row(draft, slot, slot.node, change)
    elif len(change.path) == 1:
        draft.touch((name,), span)
        afar = [other for other in draft.slots if other.node and key_of(other.node).startswith(f"{name}.")]
        draft.drop(afar + maps.maps_of(draft, change.path), slot, span)
    elif not _change_clause(draft, change.path, change, None):
        _remove_part(draft, slot, change)


def remove_rule(draft: Draft, rule: Rule, span: Span) -> None:
    own = [slot for slot in draft.slots if slot.node and slot.node.origin.rule is rule]
    if rule.declarations > sum(not isinstance(slot.node, n.Example) for slot in own):
        hint = "Undo its amendments one by one, or put the rule in a layer that this one `supersedes`."
        raise error(
            "amendment", f"Rule {rule.number} amends others, or is partly repealed already.", span, hint
        )
    draft.touch_rule(rule, (), span)
    draft.note((f"the text of rule {rule.number}",))
    for slot in own:
        assert slot.node
        draft.may_lose(slot, rule.layer, span)
        draft.touch(tuple(key_of(slot.node).split(".")), span)
    for slot in own:
        slot.node = None
    draft.book.rules.remove(rule)
    draft.book.prose.pop(rule, None)
    draft.book.other_numbers.add(rule.number)


def remove_example(draft: Draft, change: n.RemoveExample) -> None:
    draft.find(key_of(change), change.span).node = None
    draft.note((key_of(change),))


def remove_map(draft: Draft, change: n.RemoveMap) -> None:
    slot = draft.find(key_of(change), change.span)
    draft.touch((key_of(change),), change.span)
    draft.drop(draft.find_all(key_of(change)), slot, change.span)


def _remove_part(draft: Draft, slot: Slot, change: n.Remove) -> None:
    host: Any = slot.node
    part = change.path[-1]
    members = [member.name for member in getattr(host, "members", ())]
    if part in steps.step_names(host):
        steps.remove_step(draft, slot, change)
    elif part in members:
        draft.touch(change.path, change.span)
        draft.drop(maps.maps_of(draft, change.path), slot, change.span)
        index = members.index(part)  # A second of that name is the one declared anew.
        slot.node = structs.replace(host, members=host.members[:index] + host.members[index + 1 :])
    else:
        known = _clause_names(draft, host, host.name) + steps.step_names(host) + members
        raise draft.missing_part(change.path, "part", known, change.span)
