"""The first line of a declaration or statement, in a standard form."""

from __future__ import annotations

from collections.abc import Iterable

from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

_OPERATORS = {
    "=": "= {}",
    "/down": "/{} round down",
    "/up": "/{} round up",
    "least": "at least {}",
    "most": "at most {}",
}


def _commas(nodes: Iterable[n.Node]) -> str:
    return ", ".join(map(heading, nodes))


def _after(word: str, node: n.Node | None) -> str:
    return f"{word}{heading(node)}" if node else ""


def _signature(name: str, params: Iterable[n.Node], type: n.TypeName | None = None) -> str:
    return f"{name}({_commas(params)}){_after(' -> ', type)}"


def _ending(clause: n.Modifier | n.Clause) -> str:
    return _after(" if ", clause.guard) + (
        f", overrides {', '.join(clause.overrides)}" if clause.overrides else ""
    )


def heading(node: n.Node) -> str:
    match node:
        case n.MatchValue(subject, arms):
            return f"match {unparse(subject)}: " + "; ".join(
                f"{_commas(a.patterns)}: {heading(a.value)}" for a in arms
            )
        case n.Expr():
            return unparse(node)
        case n.TypeName():
            return _type(node)
        case n.Pattern():
            return _pattern(node)
        case n.Clause(sort):
            return sort + _ending(node)
        case n.Statement() | n.Branch() | n.Arm():
            return _statement(node)
        case n.Modifier(_, operator, amount):
            text = (
                f"({unparse(amount)})"
                if isinstance(amount, n.Arithmetic | n.Conditional)
                else unparse(amount)
            )
            return _OPERATORS.get(operator, operator + "{}").format(text) + _ending(node)
        case n.Tactic(_, score):
            return heading(score)
        case n.Param(name, type, default):
            return f"{name}: {heading(type)}{_after(' = ', default)}"
        case n.Each(name, items):
            return f"{name} in {unparse(items)}"
        case n.Trait(word, phase):
            return f" resets each {phase}" if phase else f" {word}"
    return _declaration(node)


def _ranging(name: str, items: n.Expr) -> str:
    if name == n.IT or n.filter_of(name, items) is None:
        return f"{name} in {unparse(items)}"
    return unparse(items)[1:-1].removeprefix(f"{name} for ")


def _range(low: object, high: object) -> str:
    return "..".join("" if end is None else str(end) for end in (low, high))


def _type(node: n.TypeName) -> str:
    match node:
        case n.NamedType(text) | n.DiceType(text):
            return text
        case n.ListType(item):
            return f"[{_type(item)}]"
        case n.OptionalType(inner):
            return f"{_type(inner)}?"
        case n.ClampedType(inner):
            return f"{_type(inner)} clamp"
    assert isinstance(node, n.RangeType)
    return _range(node.low, node.high)


def _pattern(node: n.Pattern) -> str:
    match node:
        case n.CasePattern(path, parts):
            return ".".join(path) + (f"({_commas(parts)})" if parts else "")
        case n.LiteralPattern(value):
            return unparse(value)
        case n.RangePattern(low, high):
            return _range(low, high)
    return "else"


def _statement(node: n.Node) -> str:
    word = type(node).__name__.lower()
    match node:
        case n.Evaluate(value):
            return unparse(value)
        case n.Let(sort, name, declared, value):
            return f"{sort} {name}{_after(': ', declared)} = {heading(value)}"
        case n.Assign(target, operator, value, which, phase):
            return f"{unparse(target)} {operator} {heading(value)}" + (
                f" during {which} {phase}" if phase else ""
            )
        case n.Jump(jump):
            return jump
        case n.Offer(side, once, until):
            return f"offer {unparse(side)}{' once' if once else ''}{_after(' until ', until)}"
        case n.End(label, winner):
            return f"end {unparse(label)}{_after(' winner ', winner)}"
        case n.If(branches):
            return heading(branches[0])
        case n.Branch(condition):
            return f"if {unparse(condition)}:"
        case n.Arm(patterns):
            return f"{_commas(patterns)}:"
        case n.For(name, items):
            return f"for {_ranging(name, items)}:"
        case n.OnceEach(phase, pick):
            return f"once each {phase}" + (f" for {pick}" if pick else "")
        case n.Step(name):
            return f"step {name}:"
        case n.Require(condition, str(words)):
            return f'require {unparse(condition)} else "{words}"'
    parts = _commas(part for part in n.children(node) if isinstance(part, n.Expr))
    opens_a_block = isinstance(node, n.While | n.Repeat | n.Match | n.Secretly | n.Privately)
    return f"{word} {parts}".strip() + (":" if opens_a_block else "")


def _declaration(node: n.Node) -> str:
    match node:
        case n.Const(_, type, value):
            return heading(value) + (f" ({heading(type)})" if type else "")
        case n.Var() | n.Field():
            keys = f"[{_commas(node.keys)}] " if isinstance(node, n.Var) and node.keys else ""
            start = _after(" = " if node.type else "", node.default)
            return keys + _after("", node.type) + start + "".join(map(heading, node.traits))
        case n.Case(name, params, form):
            return (_signature(name, params) if params else name) + ("" if form is None else f' = "{form}"')
        case n.Table(name, axes, type, inverted):
            return f"table {_signature(name, axes, type)}" + (" inverted" if inverted else "")
        case n.Def(name, params, type):
            return f"def {_signature(name, params, type)}" + (" unlogged" if node.is_unlogged else "")
        case n.Procedure(name, sort, params, type, is_unlogged):
            purpose = f" for {' '.join(node.purpose)}" if node.purpose else ""
            return f"{sort} {_signature(name, params, type)}" + (" unlogged" if is_unlogged else "") + purpose
        case n.Modifiers(name, params, type, start, is_unlogged):
            return f"modifiers {_signature(name, params, type)}{_after(' from ', start)}" + (
                " unlogged" if is_unlogged else ""
            )
        case n.Permission(name, params) | n.Event(name, params):
            return f"{node.__class__.__name__.lower()} {_signature(name, params)}"
        case n.Action(name, picks, side, phases, is_for_humans):
            by, humans = f" by {side}" if side else "", " for humans" if is_for_humans else ""
            lists = ", ".join(_ranging(pick.name, pick.items) for pick in picks)
            return f"action {name}({lists}){by} during {', '.join(phases)}{humans}"
        case n.Trigger(name, once, each, timing, guard):
            subject = _after("", timing.condition) or timing.subject or "any action"
            subject += f"({', '.join(timing.binders)})" if timing.binders else ""
            when = f"{timing.word} {subject}" + (f" during {timing.during}" if timing.during else "")
            opening = f"trigger {name} once" if once else f"trigger {name}"
            return f"{opening}{_after(' for ', each)} {when}{_after(' if ', guard)}"
        case n.Hide(_, _, targets, excepted, viewers, guard):
            but = f" except {', '.join(excepted)}" if excepted else ""
            return f"hide {_commas(targets)}{but} from {_commas(viewers)}{_after(' if ', guard)}"
        case n.Invariant(_, condition):
            return unparse(condition)
        case n.Map(kind, field):
            return f"map {kind}.{field}"
        case n.Example(title):
            return f'example "{title}"'
    assert isinstance(node, n.Declaration)
    return f"{node.__class__.__name__.lower()} {node.name}"


def one_line(node: n.Node) -> str:
    """A whole statement, with the statements inside it after its heading."""
    if isinstance(node, n.If):
        otherwise = [f"else: {'; '.join(map(one_line, node.body))}"] if node.body else []
        return " el".join(map(one_line, node.branches)) + "".join(f" {text}" for text in otherwise)
    inner = (*getattr(node, "branches", ()), *getattr(node, "body", ()))
    lead = "" if isinstance(node, n.Inserted) else heading(node)
    return f"{lead} {'; '.join(map(one_line, inner))}".strip()
