"""Writes the statements of functions and blocks as WebAssembly."""

from __future__ import annotations

from rulelang.compiled import wat
from rulelang.compiled.expressions import Emitter
from rulelang.compiled.image import TooLarge
from rulelang.compiled.wat import AS_TEST, Definition, assign, call, const, do, get
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.own_blocks import FIRST_BLOCKS
from rulelang.interpreter.trace.tracer import ANNOUNCED
from rulelang.lower import blocks as b
from rulelang.program import ir
from rulelang.program.declarations import Routine
from rulelang.program.operations import Op

# Of branches. The interpreter refuses some thousands, and must be the one to say so.
_DEEPEST = 200


class StatementWriter:
    """All that a function needs."""

    def __init__(self, emit: Emitter) -> None:
        self.emit, self.depth = emit, 0

    def statements(self, nodes: b.Statements) -> str:
        if self.depth > _DEEPEST:
            raise TooLarge
        self.depth += 1
        written = " ".join([self.statement(node) for node in nodes])
        self.depth -= 1
        return written

    def statement(self, node: ir.Statement) -> str:
        emit = self.emit
        match node:
            case ir.Set():
                return assign(emit.name(node.local), emit(node.value))
            case ir.Do():
                return f"{emit(node.value)} drop"
            case b.Test():
                return wat.when(
                    emit.test(node.condition), self.statements(node.then), self.statements(node.otherwise)
                )
            case b.Loop():
                items, skip = emit(node.items), emit.if_deleted(node.local, "br $continue")
                return wat.for_each(
                    emit.spare(), items, emit.name(node.local), f"{skip} {self.statements(node.body)}"
                )
            case b.Forever():
                return wat.looping("i32.const 0", self.statements(node.body))
            case ir.Break():
                return "br $break"
            case ir.Continue():
                return "br $continue"
            case b.Pay():
                return do("pay", const(node.fuel))
            case ir.Return():
                return f"{emit(node.value)} br $unwind"
            case ir.Trace():
                return self.trace(node) if emit.mode is Mode.TRACED else ""
            case b.Cite():
                return emit.note(node.origin)
        raise AssertionError(node)

    def trace(self, node: ir.Trace) -> str:
        """What a tracer that records no events makes of it."""
        emit = self.emit
        match node.notice, node.args:
            case ir.Notice.MODIFIED, (ir.Const(value=clause), amount, old):
                noted, sign = emit.note(clause.origin), {"least": ">", "most": "<"}.get(clause.operator)
                if sign:
                    return wat.when(wat.compare(sign, emit(amount), emit(old), on_words=False), noted)
                return f"{emit(amount)} drop {noted}"
            case ir.Notice.END_TOTAL, (ir.Const(value=function), *_):
                return emit.note(function.origin) if function.sort == "modifiers" else ""
            case ir.Notice.REQUIRED | ir.Notice.REFUSED | ir.Notice.EXCEPTED, (ir.Const(value=clause), *_):
                return emit.note(clause.origin)
        return " ".join(f"{emit(arg)} drop" for arg in node.args)


class BlockWriter(StatementWriter):
    def definition(self, routine: Routine, block: b.Block) -> Definition:
        emit = self.emit
        taken = [
            assign(emit.name(x), wat.load_at(get("locals"), 8 * place))
            for place, x in enumerate(block.locals)
        ]
        if block.id == b.block_id(routine) and routine.sort in ANNOUNCED:
            taken.append(emit.note(routine.origin))
        return Definition(("given", "locals"), " ".join([*taken, self.statements(block.body), "unreachable"]))

    def statement(self, node: ir.Statement) -> str:
        emit = self.emit
        match node:
            case b.Change():
                return self.change(node.write)
            case b.Call():
                return self.call(node)
            case b.Resume():
                return assign(emit.name(node.local), get("given")) if node.local else ""
            case b.Jump():
                return self.jump(node)
            case b.NextItem():
                return self.next_item(node)
            case b.EnterPhase():
                return do("enter_phase", emit.constant(node.phase))
            case b.LeavePhase():
                return do("leave_phase", emit.constant(node.phase))
            case ir.Return():
                return f"{call('Return', emit(node.value))} return"
            case ir.End():
                return (
                    f"{call('end_game', emit(node.label), emit(node.winner))} {emit.note(node.origin)} return"
                )
        return super().statement(node)

    def onward(self, block: b.Block) -> tuple[str, str]:
        locals = wat.list_of([get(self.emit.name(local)) for local in block.locals])
        return const(self.emit.book.block_place(block.id)), locals

    def jump(self, node: b.Jump) -> str:
        place, locals = self.onward(node.target)
        if node.is_counted:
            return f"{call('Jump', place, locals)} return"
        return f"{call(self.emit.book.block_name(node.target.id), wat.NOTHING, locals)} return"

    def next_item(self, node: b.NextItem) -> str:
        emit = self.emit
        items, index = get(emit.name(node.items)), emit.name(node.index)
        steps = [
            wat.when(f"{get(index)} {items} {wat.LENGTH} i64.eq", self.jump(node.if_finished)),
            assign(emit.name(node.local), call("item_at", items, get(index))),
            assign(index, f"{get(index)} i64.const 1 i64.add"),
            emit.if_deleted(node.local, self.jump(node.if_deleted)),
        ]
        return " ".join(steps)

    def call(self, node: b.Call) -> str:
        emit, book = self.emit, self.emit.book
        args = [*map(emit, node.args)]
        if isinstance(node.callee, Op):
            callee, args = book.block_place(FIRST_BLOCKS[node.callee]), [emit.constant(node.question), *args]
        else:
            callee = book.first_block(node.callee)
        settled = (
            wat.when(f"{call('is_settled')} {AS_TEST}", self.jump(node.if_settled)) if node.if_settled else ""
        )
        if node.onward:
            called = call("Call", const(callee), wat.list_of(args), *self.onward(node.onward))
            return f"{settled} {called} return"
        return f"{call('Jump', const(callee), wat.list_of(args))} return"

    def change(self, write: ir.Write) -> str:
        emit, target = self.emit, write.store
        assert write.key
        args = emit.constant(target), emit(write.key), emit(write.value)
        if write.during:
            changed = do(f"hold_for_{write.during[0]}", emit.constant(write.during[1]), *args)
        else:
            changed = do("write", *args)
        return f"{changed} {emit.note(target.origin)}"
