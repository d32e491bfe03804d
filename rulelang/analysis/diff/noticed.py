"""What play can notice of the things that are usually only words, names or order.

The order of a permission's clauses means nothing, until a rule asks `refusal` for the first that
forbids. A name means nothing, until a rule puts it in a text and compares that. So a diff may set
such a difference aside only where neither version can notice it. Wherever this module cannot be
sure, it says that play does notice.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rulelang.analysis.reach import named_in, reachable
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.declarations import Action, Function, Routine
from rulelang.program.ir import mentioned
from rulelang.program.operations import Effect, Op, Values


class Noticed:
    """Of two versions together."""

    def __init__(self, *programs: Program) -> None:
        # The names of the permissions and actions for which it matters which clause forbids first.
        self.refusing: set[str] = set()
        # The tables whose columns are counted, by a shift or as values.
        self.counted: set[object] = set()
        # The names of the enums whose members are compared by their order.
        self.ranked: set[str] = set()
        self._reveals = self._hides = self._compares_texts = self._names_clauses = False
        # The names of the types that are put in texts, and of those that are put in the label of an `end`.
        self._printed: set[str] = set()
        self._in_labels: set[str] = set()
        # The statements that may run inside `privately`.
        self._private: set[ir.Node] = set()
        self._harmless: dict[Function, bool] = {}
        for program in programs:
            self._hides |= any(store.hides for store in program.stores)
            bodies = [x.body for x in program.functions if x.sort not in ("text", "tactic", "invariant")]
            bodies += [x.body for x in program.routines if x.sort != "example"]
            labels = set()
            for node in ir.walk(statement for body in bodies for statement in body):
                if isinstance(node, ir.End):
                    labels.add(node.label)
                elif isinstance(node, ir.Apply | ir.Compare | ir.Visible | ir.Read | ir.Write | ir.Ask):
                    self._note(node, is_label=node in labels)
                    self._note_ranking(node)
            for node in ir.walk(
                s for x in program.functions if x.sort in ("tactic", "invariant") for s in x.body
            ):
                self._note_ranking(node)
            inside = [x for routine in program.routines for x in _privately(routine.body)]
            called = (x.body for x in reachable(named_in(inside)) if isinstance(x, Routine))
            self._private |= set(ir.walk([*inside, *(statement for body in called for statement in body)]))

    def _note_ranking(self, node: ir.Node) -> None:
        match node:
            case ir.Apply(op=Op.SORT_BY, args=(ir.Comprehension(item=ir.Apply(args=(_, key))),)):
                self.ranked.add(str(t.core(key.type)))
            case ir.Apply(op=op, args=args) if op.values is Values.RANKS:
                self.ranked |= {str(t.core(arg.type)) for arg in args}
            case ir.Compare(operands=operands, operators=signs) if any(sign[0] in "<>" for sign in signs):
                self.ranked |= {str(t.core(operand.type)) for operand in operands}

    def _note(self, node: ir.Node, is_label: bool) -> None:
        match node:
            case ir.Apply(op=Op.CLAUSE_NAME) | ir.Visible():
                hosts = (x for x in reachable(named_in([node])) if isinstance(x, Function | Action))
                self.refusing |= {host.name for host in hosts}
                self._names_clauses |= isinstance(node, ir.Apply)
            case ir.Apply(op=Op.COLUMN | Op.SHIFT, args=(ir.Const(value=chart), *_)):
                self.counted.add(chart)
            case ir.Apply(op=Op.LOOK_UP | Op.HAS, args=(ir.Const(value=chart), _, _, shift)):
                if not (isinstance(shift, ir.Const) and shift.value == 0):
                    self.counted.add(chart)
            case ir.Apply(op=Op.REVEAL):
                self._reveals = True
            case ir.Apply(op=Op.TEXT, args=args):
                printed = self._in_labels if is_label else self._printed
                printed |= {str(inner) for arg in args for inner in t.types_in(arg.type)}
        if not self._compares_texts:
            self._compares_texts = any(t.TEXT in t.types_in(part.type) for part in _examined(node))

    def spells(self, type: object) -> bool:
        """Whether a rule can depend on how the values of this type are printed."""
        return self._compares_texts and isinstance(type, t.Named) and type.name in self._printed

    def shows_forms_of(self, type: t.Named) -> bool:
        """Whether a result's printed forms, or a table's headings, can change the game or its label."""
        return self.spells(type) or type.name in self._in_labels

    def names_clauses_of(self, host: str) -> bool:
        return self._compares_texts and self._names_clauses and host in self.refusing

    def says_only_words(self, statement: object) -> bool:
        match statement:
            case ir.Do(value=ir.Apply(op=Op.SAY, args=(_, ir.Apply(args=pieces)))):
                return statement not in self._private and all(map(self.is_only_words, pieces))
        return False

    def is_only_words(self, piece: ir.Expr) -> bool:
        """Whether a piece of a `say` or a prompt can be changed without changing the game.

        A local may hold what `reveal` gave, or a `var` may have been set under a test of a secret. Saying
        it is then how a side learns it. A thing is described by its kind's `shown`, which may fail.
        """
        if any(self._reveals or (self._hides and local.is_variable) for local in mentioned([piece])):
            return False
        shown = (statement for kind in t.kinds_in(piece.type) if kind.shown for statement in kind.shown.body)
        return self.is_harmless([piece, *shown])

    def of_shown(self, kind: t.Kind) -> list[ir.Expr]:
        """The pieces of its description that are more than words."""
        texts = (x for x in ir.walk(kind.shown.body if kind.shown else ()) if isinstance(x, ir.Apply))
        pieces = (piece for text in texts if text.op is Op.WORDING for piece in text.args)
        return [piece for piece in pieces if not self.is_harmless([piece])]

    def is_harmless(self, nodes: Iterable[ir.Node]) -> bool:
        """Whether working these out, or failing to, makes no difference: they cannot fail, roll or tell."""
        return all(map(self._is_harmless, ir.walk(nodes)))

    def _is_harmless(self, node: ir.Node) -> bool:
        match node:
            case ir.Apply(op=op):
                return op.effect is Effect.NONE
            case ir.Call(function=function):
                if function not in self._harmless:
                    self._harmless[function] = not function.is_recursive and self.is_harmless(function.body)
                return self._harmless[function]
        return not isinstance(node, ir.Invoke | ir.Ask | ir.Refusal | ir.While)


def _privately(body: Iterable[ir.Node]) -> Iterator[ir.Node]:
    """The statements that stand between the start and the end of a `privately` block."""
    depth = 0
    for node in body:
        if isinstance(node, ir.Trace):
            depth += {ir.Notice.BEGIN_PRIVATE: 1, ir.Notice.END_PRIVATE: -1}.get(node.notice, 0)
        elif depth:
            yield node
        elif not isinstance(node, ir.Expr):
            yield from _privately(ir.children(node))


def _examined(node: ir.Node) -> Iterable[ir.Expr]:
    """The values that it looks into, as against those that it passes on."""
    match node:
        case ir.Apply(op=Op.SORT_BY, args=(ir.Comprehension(item=ir.Apply(args=(_, key))),)):
            return (key,)
        case ir.Apply(op=op, args=args) if op.values is not Values.PASSES:
            return args
        case ir.Compare(operands=operands):
            is_none = any(isinstance(x, ir.Const) and x.value is None for x in operands)
            return () if is_none else operands
        case ir.Ask(args=args):
            return args
        case ir.Read(key=ir.Apply(op=Op.LIST, args=keys)) | ir.Write(key=ir.Apply(op=Op.LIST, args=keys)):
            return keys
        case ir.Read(key=ir.Expr() as key) | ir.Write(key=ir.Expr() as key):
            return (key,)
    return ()
