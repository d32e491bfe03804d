"""Expressions back to text, for messages."""

from __future__ import annotations

from collections.abc import Iterable

from rulelang.syntax import nodes as n


def _tightness(node: n.Node) -> int:
    match node:
        case n.Conditional():
            return 0
        case n.Comprehension() if n.filter_of(n.IT, node):
            return 0
        case n.Logic(operator):
            return 1 if operator == "or" else 2
        case n.Prefixed(operator):
            return 3 if operator == "not" else 9
        case n.Comparison() | n.Is() | n.Done():
            return 4
        case n.Shift():
            return 5
        case n.Range():
            return 6
        case n.Arithmetic(_, operators):
            return 7 if operators[0] in "+-" else 8
    return 10


def unparse(node: n.Node) -> str:
    if type(node) is n.Name:
        return node.name

    def inner(part: n.Node, loosest: int = _tightness(node) + 1) -> str:
        return unparse(part) if _tightness(part) >= min(loosest, 10) else f"({unparse(part)})"

    def commas(parts: tuple[n.Node, ...]) -> str:
        return ", ".join(map(unparse, parts))

    match node:
        case n.Literal(_, text) | n.BareDice(text):
            return text
        case n.Template(parts):
            return '"' + "".join(p if isinstance(p, str) else f"{{{unparse(p)}}}" for p in parts) + '"'
        case n.Attribute(subject, name):
            return f"{inner(subject)}.{name}"
        case n.Index(subject, keys):
            return f"{inner(subject)}[{commas(keys)}]"
        case n.Call(callee, (n.Argument(None, n.Comprehension() as only),)) if _tightness(only):
            return f"{inner(callee)}({unparse(only)[1:-1]})"
        case n.Call(callee, arguments):
            return f"{inner(callee)}({commas(arguments)})"
        case n.New(kind, arguments):
            return f"new {kind}({commas(arguments)})"
        case n.Argument(label, value):
            return f"{label} = {unparse(value)}" if label else unparse(value)
        case n.Prefixed(operator, operand):
            return f"{'not ' if operator == 'not' else operator}{inner(operand, _tightness(node))}"
        case n.Arithmetic(operands, operators) | n.Comparison(operands, operators):
            rest = (f" {sign} {inner(part)}" for sign, part in zip(operators, operands[1:], strict=True))
            return inner(operands[0]) + "".join(rest)
        case n.Logic(operator, operands):
            return f" {operator} ".join(map(inner, operands))
        case n.Conditional(then, condition, otherwise):
            return f"{inner(then)} if {inner(condition)} else {unparse(otherwise)}"
        case n.Range(low, high):
            return f"{inner(low)}..{inner(high)}"
        case n.Shift(column, by):
            return f"{inner(column, 5)} shift {inner(by)}"
        case n.List(items):
            return f"[{commas(items)}]"
        case n.Each(name, items):
            return f"for {name} in {inner(items, 1)}"
        case n.Comprehension(_, (n.Each(_, items), condition)) if n.filter_of(n.IT, node):
            return f"{inner(items)} where {inner(condition)}"
        case n.Is(subject, is_negated, case):
            return f"{inner(subject)} is {'not ' if is_negated else ''}{'.'.join(case)}"
        case n.Done(deed, phase):
            return f"{unparse(deed)} done this {phase}"
        case n.NamedAnswer(question, value):
            return f"{question}: {unparse(value)}"
        case n.Comprehension(item, parts, order):
            loops = (unparse(p) if isinstance(p, n.Each) else f"if {inner(p, 1)}" for p in parts)
            return f"[{unparse(item)} {' '.join(loops)}{f' by {unparse(order)}' if order else ''}]"
        case n.Roll(dice):
            return f"roll {dice}"
        case n.MatchValue(subject):
            return f"match {unparse(subject)}: ..."
        case n.Passing():
            return "pass"
    raise AssertionError(f"not an expression: {node}")


def on_one_line(texts: Iterable[n.Template]) -> str:
    """As they are written, without their quotes."""
    return " ".join(word for text in texts for word in unparse(text)[1:-1].split())


def as_designation(node: n.Node) -> str:
    """The id that it would be if it were one, as 12, 2/7, 1-3 and "3 Army" may be; otherwise empty."""
    match node:
        case n.Literal(int(), text) if text.isdigit():
            return text
        case n.Template((str(text),)):
            return text
        case n.Arithmetic(operands) if all(isinstance(x, n.Literal) for x in operands):
            return unparse(node).replace(" ", "")
    return ""
