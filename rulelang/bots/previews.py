"""What an action would probably change, as features: the enemy pieces lost, the points scored, and so on.

The action's body is rewritten as a function, which adds up one sort of change and makes none. So it runs
veiled like a tactic, and knows no secret. It is an estimate. Later lines do not see what earlier ones
changed, triggers do not fire, each decision takes its first option, and the dice are tried at only six
levels of luck. That is exact for a table on one six-sided die.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from rulelang.bots.features import Forms, Found
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Routine, Store
from rulelang.program.operations import Op

_LEVELS = 6
# Calls are followed no deeper than this.
_DEEPEST = 3
_MOST_DICE = 20


class _Effect(NamedTuple):
    name: str
    # What is written, or deleted. None is for the end of the game.
    subject: Store | t.Kind | None
    # If it counts only for the actor's pieces or keys, or only for the others', the comparison for that.
    sign: str = ""


class Previews(Forms):
    def __init__(self, program: Program, actor: ir.Local) -> None:
        super().__init__(program)
        self.actor, self.luck = actor, ir.Local("luck", t.INT)
        self.total = ir.Local("total", t.NUMBER, is_variable=True)
        self._functions: dict[tuple[Routine, _Effect | None, int], Function] = {}
        self._effects: dict[tuple[Routine, int], list[_Effect]] = {}

    def of(self, routine: Routine, args: tuple[ir.Expr, ...]) -> Found:
        levels = self.const(tuple(range(_LEVELS)), t.ListOf(t.INT))
        for effect in self._effects_of(routine, 0):
            totals = self.listed(self.luck, levels, (), self._call(routine, effect, 0, args))
            total = self.apply(Op.SUM, t.NUMBER, totals)
            yield effect.name, self.apply(Op.DIVIDE, t.NUMBER, total, self.const(_LEVELS))

    def _effects_of(self, routine: Routine, depth: int) -> list[_Effect]:
        if (routine, depth) not in self._effects:
            found = (x for node in ir.walk(routine.body) for x in self._effects_at(node, depth))
            self._effects[routine, depth] = list(dict.fromkeys(found))
        return self._effects[routine, depth]

    def _effects_at(self, node: ir.Node, depth: int) -> Iterator[_Effect]:
        match node:
            case ir.Invoke(routine=callee) if depth < _DEEPEST:
                yield from self._effects_of(callee, depth + 1)
            case ir.End():
                yield _Effect("chance of winning at once", None)
            case ir.Apply(op=Op.DELETE, args=(_, thing)) if isinstance(thing.type, t.Kind):
                yield from self._by_owner("expected loss of", thing.type.name, thing.type, thing)
            case ir.Write(store=store, key=key) if self._worth(self.read(store)) and not store.is_internal:
                yield from self._by_owner("expected change in", store.path, store, key)

    def _by_owner(self, lead: str, name: str, subject: Store | t.Kind, key: ir.Expr | None) -> list[_Effect]:
        if not self._owner_of(key):
            return [_Effect(f"{lead} {name}", subject)]
        return [_Effect(f"{lead} own {name}", subject, "=="), _Effect(f"{lead} enemy {name}", subject, "!=")]

    def _owner_of(self, key: ir.Expr | None) -> ir.Expr | None:
        if key and isinstance(key.type, t.Kind) and (field := self.owner_field(key.type)):
            return self.read(field, key)
        return key if key and key.type is self.program.sides else None

    def _worth(self, value: ir.Expr, type: t.Type | None = None) -> ir.Expr | None:
        """As a number, if it has one, when it is kept as this type."""
        type = type or value.type
        if t.required(type) is self.program.sides:
            return self.only_if(self.is_own(value))
        if isinstance(type, t.Maybe):
            return self.only_if(self.is_set(value))
        return self.only_if(value) if type is t.BOOL else value if t.is_numeric(type) else None

    def _call(
        self, routine: Routine, effect: _Effect | None, depth: int, args: tuple[ir.Expr, ...]
    ) -> ir.Expr:
        """It gives the total of an effect, or with none, the routine's own value."""
        type = t.NUMBER if effect else routine.type
        if (routine, effect, depth) not in self._functions:
            locals = [self.actor, self.luck, *routine.locals]
            body = ir.transform(routine.body, lambda _, node: self._rewritten(node, effect, depth))
            start = ir.Set(self.span, self.total, self.const(0))
            self._functions[routine, effect, depth] = Function(
                f"preview {routine.id}",
                routine.name,
                "part",
                routine.origin,
                routine.span,
                [t.Parameter(local.name, local.type) for local in locals],
                type,
                locals,
                (start, *body, *self._stop(effect)),
                may_read_hidden=True,
            )
        given = self.get(self.actor), self.get(self.luck), *args
        return ir.Call(self.span, type, self._functions[routine, effect, depth], given)

    def _stop(self, effect: _Effect | None) -> ir.Body:
        """Where it can go no further, it has a total so far, but no value. Then the feature fails."""
        failure = self.apply(Op.ITEM, t.UNKNOWN, self.const((), t.ListOf(t.INT)), self.const(0))
        return (ir.Return(self.span, self.get(self.total) if effect else failure),)

    def _block(self, *body: ir.Statement) -> ir.Statement:
        return ir.when(self.const(True, t.BOOL), *body)

    def _giving_none(self, node: ir.Expr, *body: ir.Statement) -> ir.Expr:
        return ir.Sequence(self.span, node.type, body, self.const(None, node.type))

    def _counted(self, effect: _Effect, key: ir.Expr | None, amount: ir.Expr) -> ir.Statement:
        if effect.sign and (owner := self._owner_of(key)):
            amount = self.only_if(self.compare(owner, effect.sign, self.get(self.actor)), amount)
        return ir.Set(self.span, self.total, self.apply(Op.PLUS, t.NUMBER, self.get(self.total), amount))

    def _rewritten(self, node: ir.Node, effect: _Effect | None, depth: int) -> ir.Node:
        """One whose parts have been rewritten already."""
        match node:
            case ir.Ask():
                return self._answer(node)
            case ir.Invoke():
                return self._invoked(node, effect, depth)
            case ir.Write(store=store, key=key, value=value) if effect and effect.subject is store:
                new, old = self._worth(value, store.type), self._worth(self.read(store, key))
                assert new and old
                return self._counted(effect, key, self.apply(Op.MINUS, t.NUMBER, new, old))
            case ir.Write(value=value):
                return ir.Do(self.span, value)
            case ir.Apply(op=Op.DELETE, args=(_, thing)) if effect and effect.subject is thing.type:
                return self._giving_none(node, self._counted(effect, thing, self.const(1)))
            case ir.Apply(op=Op.DELETE | Op.SAY | Op.SECRECY):
                return self.const(None, node.type)
            case ir.Apply(op=Op.CREATE):
                return self._giving_none(node, *self._stop(effect))
            case ir.End(winner=winner) if effect and not effect.subject:
                win = self._counted(effect, None, self.only_if(self.is_own(winner)))
                return self._block(win, *self._stop(effect))
            case ir.End():
                return self._block(*self._stop(effect))
            case ir.Return(value=value) if effect:
                return self._block(ir.Do(self.span, value), *self._stop(effect))
            case ir.While(condition=condition, body=body):  # Since nothing changes, it might never end.
                once = self.const((0,), t.ListOf(t.INT))
                return ir.For(self.span, ir.Local("round", t.INT), once, (ir.when(condition, *body),))
            case ir.Trace():
                return ir.Do(self.span, self.const(None))
        return node

    def _invoked(self, node: ir.Invoke, effect: _Effect | None, depth: int) -> ir.Expr:
        callee, has_value = node.routine, node.routine.type is not t.NOTHING
        if depth == _DEEPEST:
            return self._giving_none(node, *(self._stop(effect) if has_value else ()))
        held = [ir.Local("argument", arg.type) for arg in node.args]
        body: list[ir.Statement] = [ir.Set(self.span, x, arg) for x, arg in zip(held, node.args, strict=True)]
        args = tuple(map(self.get, held))
        if effect and effect in self._effects_of(callee, depth + 1):
            body.append(self._counted(effect, None, self._call(callee, effect, depth + 1, args)))
        found = self._giving_none(node, *body)
        return replace(found, value=self._call(callee, None, depth + 1, args)) if has_value else found

    def _answer(self, node: ir.Ask) -> ir.Expr:
        luck, levels = self.get(self.luck), self.const(_LEVELS)
        match node.op, node.args:
            case Op.ROLL, (ir.Const(value=dice),):
                return self.apply(Op.ITEM, node.type, self._faces(dice), luck)
            case Op.POOL, (ir.Const(value=dice), count):
                die, numbers = ir.Local("die", t.INT), self.apply(Op.RANGE, node.type, self.const(1), count)
                level = self.apply(
                    Op.REMAINDER, t.INT, self.apply(Op.PLUS, t.INT, luck, self.get(die)), levels
                )
                return self.listed(die, numbers, (), self.apply(Op.ITEM, t.INT, self._faces(dice), level))
            case Op.DRAW, (items,):
                scaled = self.apply(Op.TIMES, t.INT, luck, self.apply(Op.COUNT, t.INT, items))
                return self.apply(
                    Op.ITEM, node.type, items, self.apply(Op.FLOOR_DIVIDE, t.INT, scaled, levels)
                )
            case Op.CHOOSE, (_, items, *_):
                return self.apply(Op.ITEM, node.type, items, self.const(0))
            case Op.CHOOSE_OR_PASS, (_, items, *_):
                return self.apply(Op.FIRST, node.type, items)
            case Op.CHOOSE_SOME, (_, items, *_):
                return self.apply(Op.TAKE, node.type, items, self.const(1))
        return self.const(False, node.type)

    def _faces(self, dice: tuple[int, int]) -> ir.Expr:
        """The total in the middle of each level of luck."""
        count, sides = dice
        faces = [10 * a + b for a in range(1, 7) for b in range(1, 7)] if sides == 66 else range(1, sides + 1)
        if count > _MOST_DICE or len(faces) > _MOST_DICE**2:
            return self.const((count * sum(faces) // len(faces),) * _LEVELS, t.ListOf(t.INT))
        ways = Counter([0])
        for _ in range(count):
            earlier, ways = ways, Counter()
            for total, face in ((total, face) for total in earlier for face in faces):
                ways[total + face] += earlier[total]
        below = dict(zip(sorted(ways), accumulate(ways[x] for x in sorted(ways)), strict=True))
        middles = (ways.total() * (2 * level + 1) // (2 * _LEVELS) for level in range(_LEVELS))
        return self.const(tuple(min(x for x in below if below[x] > at) for at in middles), t.ListOf(t.INT))
