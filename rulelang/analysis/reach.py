"""What a piece of a book can use, going by its text and not by any one run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from rulelang.citations import Mark, Origin
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action, Clause, Function, Routine, Store
from rulelang.program.ir import changes_state
from rulelang.program.operations import Op
from rulelang.values import Compound, Member, Shape, Thing

_NAMED = (Action, Chart, Clause, Member, Origin, Routine, Shape, Store, Thing, t.Kind)


def named_in(nodes: Iterable[ir.Node]) -> Iterator[object]:
    """The functions, routines, stores, tables, members and so on that these nodes name."""
    for node in ir.walk(nodes):
        match node:
            case ir.Read(store=named) | ir.Write(store=named):
                yield named
            case ir.Call(function=function):
                yield function
            case ir.Invoke(routine=routine):
                yield routine
            case ir.Refusal(action=action):
                yield action
            case ir.Cited(origin=origin):
                yield origin
            case ir.Const(value=value):
                yield from _within(value)


@lru_cache(maxsize=4_000)
def _named_by(body: ir.Body) -> tuple[object, ...]:
    """One question goes through much of a large book several times."""
    return tuple(named_in(body))


def _within(value: object) -> Iterator[object]:
    if isinstance(value, _NAMED):
        yield value
    elif isinstance(value, Compound):
        yield from (value.shape, *_within(value.parts))
    elif isinstance(value, tuple):
        for item in value:
            yield from _within(item)


def uses(entity: object) -> Iterator[object]:
    """What running or reading it leads to directly."""
    match entity:
        case Function():
            yield from _named_by(entity.body)
        case Routine():
            yield from (*_named_by(entity.body), *entity.before, *entity.after, *entity.actions)
        case Action():
            yield from (entity.routine, *entity.functions)
        case Store(default=Function() as default):
            yield default


def reachable(first: Iterable[object]) -> list[object]:
    """These, and all that they may use."""
    reached: dict[object, None] = {}
    pending = list(first)
    while pending:
        if (entity := pending.pop()) not in reached:
            reached[entity] = None
            pending += uses(entity)
    return list(reached)


def within_reach(
    program: Program, routine: Routine, stirs: Callable[[ir.Node], bool] = changes_state
) -> list[object]:
    """All that some run of the routine may use. `stirs` says what can set off a `when` trigger."""
    reached = reachable([routine])
    if any(map(stirs, _nodes(reached))):
        watching = [part for watch in program.watches for part in (watch.holding, watch.guard)]
        return reachable([*watching, routine])
    return reached


def leading_to(program: Program, targets: Iterable[object]) -> set[object]:
    """The targets, and every function, routine and action that may use one."""
    users: dict[object, list[object]] = defaultdict(list)
    for entity in (*program.functions, *program.routines, *program.actions, *program.stores):
        for used in uses(entity):
            users[used].append(entity)
    found, pending = set(), list(targets)
    while pending:
        if (entity := pending.pop()) not in found:
            found.add(entity)
            pending += users[entity]
    return found


def _nodes(entities: Iterable[object]) -> Iterator[ir.Node]:
    return ir.walk(node for x in entities if isinstance(x, Routine | Function) for node in x.body)


def never_read(program: Program, routine: Routine) -> set[Store]:
    """The variables and fields that can make no difference to any run of the routine."""
    entities = within_reach(program, routine)
    read = {node.store for node in _nodes(entities) if isinstance(node, ir.Read)}
    read |= {store for watch in program.watches for store in watch.holding.reads}
    if any(
        isinstance(node, ir.Visible | ir.Write) and getattr(node, "during", True) for node in _nodes(entities)
    ):
        return set()
    unread = (store for store in program.stores if store not in read and not store.is_internal)
    return {store for store in unread if not (store.kind and store.kind.is_created)}


def marks_within_reach(program: Program, routine: Routine) -> list[Mark]:
    """The stand-ins, rulings and doubtful cells that some run of the routine may rely on."""
    reached = within_reach(
        program, routine, lambda x: changes_state(x) and getattr(x, "op", None) is not Op.SETTLE
    )
    origins: list[Origin] = []
    for entity in reached:
        origins += (
            [entity] if isinstance(entity, Origin) else [entity.origin] if hasattr(entity, "origin") else []
        )
        origins += entity.roster_origins.values() if isinstance(entity, Store) else []
        origins += [cell.origin for row in entity.cells for cell in row] if isinstance(entity, Chart) else []
    found = {mark for origin in origins for mark in origin.all_marks}
    return [mark for mark in dict.fromkeys(program.marks) if mark in found]
