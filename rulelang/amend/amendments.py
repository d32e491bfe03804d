"""What `extend`, `replace` and `remove` do. Each raises RulesError if it cannot."""

from __future__ import annotations

from typing import Any

from msgspec import structs

from rulelang.amend import grids, maps, steps, tables
from rulelang.amend.draft import Draft, Path, Slot, amended, in_place_of, key_of
from rulelang.citations import Rule
from rulelang.diagnostics import Span, error
from rulelang.syntax import nodes as n


def sort_of(node: n.Node) -> str:
    """The word that declares it."""
    if isinstance(node, n.Procedure | n.Clause):
        return node.sort
    return "table" if isinstance(node, n.MoreTable) else type(node).__name__.lower()


def _wrong_sort(old: n.Node, new: n.Node, name: str, span: Span) -> Exception:
    message = f"`{name}` is declared with `{sort_of(old)}`, not `{sort_of(new)}`."
    return error("amendment", message, span, f"Write `{sort_of(old)}` here, or remove it and declare anew.")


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
        tables.extend(draft, slot, old, more, change.origin)
    else:
        members = []
        has_links = isinstance(more, n.Kind) and more.stagger  # The line `hexes` brings them.
        for member in more.members[: -1 if has_links else None]:
            draft.touch((more.name, member.name), member.span, adds=True)
            marks = change.origin.marks + member.origin.marks
            members.append(structs.replace(member, origin=structs.replace(change.origin, marks=marks)))
        slot.node = structs.replace(old, members=(*old.members, *members))
        if isinstance(more, n.Kind) and more.stagger and old.stagger:
            draft.touch((more.name, "hexes"), change.span)
            slot.node = structs.replace(slot.node, stagger=more.stagger)
        elif isinstance(more, n.Kind) and (more.stagger or more.joined_by):
            word = "hexes" if more.stagger else "areas"
            hint = f"Put `{word}` in the kind itself, or `replace` the kind."
            raise error("amendment", f"`extend` cannot make a kind into {word}.", change.span, hint)
        if isinstance(more, n.Kind):
            slot.node = structs.replace(slot.node, drawings=(*old.drawings, *more.drawings))
        if isinstance(more, n.Kind) and more.shown:
            draft.touch((more.name, "shown"), more.shown.span)
            slot.node = structs.replace(slot.node, shown=more.shown)


def clause_names(draft: Draft, host: Any) -> list[str]:
    inline = [clause.path[-1] for clause in getattr(host, "clauses", ()) if hasattr(clause, "path")]
    return inline + [key.split(".", 1)[1] for key in draft.names() if key.startswith(f"{key_of(host)}.")]


def _clause_in(draft: Draft, path: Path, span: Span) -> tuple[Slot, Slot | None, Any]:
    """Its list's slot, its own if it is added from afar, and the clause or tactic if there is one."""
    host, afar = draft.find(path[0], span), next(iter(draft.find_all(".".join(path))), None)
    inline = next((c for c in getattr(host.node, "clauses", ()) if getattr(c, "path", ()) == path[1:]), None)
    if inline and afar and afar.layer is draft.layer:  # That one is the clause declared anew.
        afar = None
    return host, afar, afar.node if afar else inline


def find_clause(draft: Draft, path: Path, span: Span) -> n.Modifier | n.Clause | n.Tactic | None:
    clause: n.Modifier | n.Clause | n.Tactic | None = _clause_in(draft, path, span)[2]
    return clause


def put_clause(draft: Draft, path: Path, change: n.Amendment, new: Any, keeps_marks: bool = False) -> None:
    """In place of the one that is there, wherever that is written. None removes it."""
    host, afar, old = _clause_in(draft, path, change.span)
    listed: Any = host.node
    if new:
        origin = old.origin
        if not (afar or origin.amended):
            origin = structs.replace(listed.origin, marks=origin.marks, amended=())
        new = structs.replace(new, path=old.path, origin=origin)
        new = (
            amended(new, change.origin)
            if keeps_marks
            else structs.replace(new, origin=in_place_of(origin, change.origin))
        )
    else:
        listed = amended(listed, change.origin)
    if afar:
        afar.node = new
    else:
        clauses = tuple(new if c is old else c for c in listed.clauses if new or c is not old)
        listed = structs.replace(listed, clauses=clauses)
    host.node = listed


def edit_clause(draft: Draft, change: n.Set | n.SetCondition, part: str, new: n.Cited) -> None:
    """For a change to one part of it, which leaves its words and marks."""
    draft.touch((*change.path, part), change.span, knowingly=bool(change.was))
    put_clause(draft, change.path, change, structs.replace(new, span=change.span), keeps_marks=True)


def replace(draft: Draft, change: n.Replace) -> None:
    new, span = change.new, change.span
    if isinstance(new, n.Modifier | n.Clause | n.Tactic):
        if not (clause := find_clause(draft, new.path, span)):
            known = clause_names(draft, draft.find(new.path[0], span).node)
            raise draft.missing_part(new.path, "clause", known, span)
        if type(new) is not type(clause):
            raise _wrong_sort(clause, new, ".".join(new.path), span)
        draft.touch(new.path, span)
        put_clause(draft, new.path, change, new)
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
        tables.remove_row(draft, slot, slot.node, change)
    elif len(change.path) == 1:
        draft.touch((name,), span)
        afar = [other for other in draft.slots if other.node and key_of(other.node).startswith(f"{name}.")]
        draft.drop(afar + maps.maps_of(draft, change.path), slot, span)
    elif find_clause(draft, change.path, span):
        draft.touch(change.path, span)
        put_clause(draft, change.path, change, None)
    else:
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
        known = clause_names(draft, host) + steps.step_names(host) + members
        raise draft.missing_part(change.path, "part", known, change.span)
