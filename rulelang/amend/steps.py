"""Amendments to the named lines of a body: its steps, calls and `let`s."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from rulelang.amend.draft import Draft, Path, Slot, amended
from rulelang.diagnostics import Span, error
from rulelang.syntax import nodes as n

HasBody = n.Procedure | n.Action | n.Trigger | n.Def
Edit = Callable[[n.Body, int], n.Body]


def _label(statement: n.Statement) -> str | None:
    match statement:
        case n.Step(name) | n.Let(_, name) | n.Evaluate(n.Call(n.Name(name))):
            return name
    return None


def labelled(node: Any, path: Path) -> Iterator[tuple[Path, n.Statement]]:
    """Each step, call and `let` below a node, with the steps that hold it."""
    for branch in getattr(node, "branches", ()):
        yield from labelled(branch, path)
    for statement in getattr(node, "body", ()):
        if name := _label(statement):
            yield (*path, name), statement
        yield from labelled(statement, (*path, name) if name else path)


def step_names(host: n.Cited) -> list[str]:
    return list(dict.fromkeys(path[-1] for path, _ in labelled(host, ())))


def let_names(host: n.Cited) -> list[str]:
    return list(dict.fromkeys(line.name for _, line in labelled(host, ()) if isinstance(line, n.Let)))


def _find(
    draft: Draft, slot: Slot, path: Path, span: Span, sorts: tuple[type, ...] = (n.Step, n.Evaluate, n.Let)
) -> tuple[Path, n.Statement]:
    """Of lines that share the name, the earliest of `sorts` is meant."""
    assert slot.node
    if len(path) < 2 or not isinstance(slot.node, HasBody):
        hint = "Name a phase, procedure, action or trigger, then a step or call in it: player_turn.movement."
        raise error("amendment", f"`{'.'.join(path)}` is not a step.", span, hint)

    def fits(full: Path) -> bool:
        outer = iter(full[:-1])
        return full[-1] == path[-1] and all(name in outer for name in path[1:-1])

    found = [(full, statement) for full, statement in labelled(slot.node, path[:1]) if fits(full)]
    found = next(filter(None, ([pair for pair in found if isinstance(pair[1], x)] for x in sorts)), [])
    if not found:
        raise draft.missing_part(path, "step, call or `let`", step_names(slot.node), span)
    if len(found) > 1:
        hint = "Put the one that you mean in a `step` with a name of its own, and use that name."
        raise error("amendment", f"`{path[0]}` has `{path[-1]}` in {len(found)} places.", span, hint)
    return found[0]


def _edited(node: Any, target: n.Statement, edit: Edit) -> Any:
    if hasattr(node, "branches"):
        node = replace(node, branches=tuple(_edited(branch, target, edit) for branch in node.branches))
    if not hasattr(node, "body"):
        return node
    for index, statement in enumerate(node.body):
        if statement is target:
            return replace(node, body=edit(node.body, index))
    return replace(node, body=tuple(_edited(statement, target, edit) for statement in node.body))


def _replaced(node: Any, target: n.Statement, *new: n.Statement) -> Any:
    return _edited(node, target, lambda body, index: (*body[:index], *new, *body[index + 1 :]))


def insert(draft: Draft, change: n.Insert) -> None:
    slot = draft.find(change.path[0], change.span)
    path, target = _find(draft, slot, change.path, change.span)
    place = (change.when, path[-1])
    draft.touch((*path[:-1], " ".join(place)), change.span)
    new = n.Inserted(place, change.body, span=change.span, origin=change.origin)

    def edit(body: n.Body, index: int) -> n.Body:
        if change.when == "after":
            index += 1
            while index < len(body) and getattr(body[index], "place", None) == place:
                index += 1
        return (*body[:index], new, *body[index:])

    slot.node = _edited(slot.node, target, edit)


def replace_step(draft: Draft, change: n.ReplaceStep) -> None:
    slot = draft.find(change.path[0], change.span)
    path, target = _find(draft, slot, change.path, change.span)
    draft.touch(path, change.span)
    new = n.Step(path[-1], change.body, span=change.span, origin=change.origin)
    slot.node = _replaced(slot.node, target, new)


def edit_let(draft: Draft, slot: Slot, change: n.Set, edit: Callable[[Any], n.Let]) -> None:
    path, target = _find(draft, slot, change.path, change.span, (n.Let,))
    new = edit(target)
    draft.touch(path, change.span, knowingly=bool(change.was))
    slot.node = _replaced(slot.node, target, new)


def move(draft: Draft, change: n.Move) -> None:
    span, slot = change.span, draft.find(change.path[0], change.span)
    path, line = _find(draft, slot, change.path, span)
    place, _ = _find(draft, draft.find(change.place[0], span), change.place, span)
    if place[: len(path)] == path:
        hint = "Name another step or call as the place."
        raise error(
            "amendment", f"`{path[-1]}` cannot be moved {change.when} itself or a part of it.", span, hint
        )
    draft.touch(path, span)
    slot.node = _replaced(slot.node, line)
    insert(draft, n.Insert(change.when, change.place, (line,), span=span, origin=change.origin))


def remove_step(draft: Draft, slot: Slot, change: n.Remove) -> None:
    path, target = _find(draft, slot, change.path, change.span)
    draft.touch(path, change.span)
    host = _replaced(slot.node, target)
    slot.node = amended(host, change.origin)
