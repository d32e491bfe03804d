"""Turns each reduction of the grammar into a node, as it happens: there is no Lark tree."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from msgspec.structs import replace

from rulelang.citations import Mark, Origin
from rulelang.diagnostics import Span, error, suggest_or_list
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import Token, plain_cell, unquote
from rulelang.syntax.unparse import unparse

Parts = list[Any]
_WORDS = {"true": True, "false": False, "none": None}
_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_ROW_COMMENT = re.compile(r"(?<=\|)\s*#[^|]*$")
RULER = re.compile(r"[|:\s]*-[-|:\s]*")


def split_row(text: str) -> tuple[list[str], str]:
    """A row's cells as typed, and its comment."""
    row = _ROW_COMMENT.sub("", text)
    return row.rstrip()[1:].removesuffix("|").split("|"), text[len(row) :].strip()


class Progress:
    """How far a parse has got. A reduction is not given the signs and keywords that it ends with."""

    # The latest token to have been taken, leaving aside the ends of lines and blocks.
    last: Token | None = None


_progress: ContextVar[Progress] = ContextVar("progress")


@contextmanager
def reading(progress: Progress) -> Iterator[None]:
    outer = _progress.set(progress)
    try:
        yield
    finally:
        _progress.reset(outer)


def _from(first: Span) -> Span:
    """To the end of what is being reduced."""
    last = _progress.get().last
    assert last
    return Span(first.source, first.line, first.column, last.span.end_line, last.span.end_column)


def _span(parts: Parts | tuple[Any, ...]) -> Span:
    for part in parts:
        if isinstance(part, _PLACED):
            return _from(part.span)
        if type(part) is tuple and part and isinstance(part[0], n.Node):
            return _from(part[0].span)
    raise AssertionError("every rule of the grammar keeps a token")


class _Words(tuple[str, ...]):
    """A path or a list of names, which remembers where it starts."""

    span: Span


_PLACED = (Token, n.Node, _Words)


def _values(parts: Parts) -> Parts:
    values = []
    for part in parts:
        if type(part) is not Token:
            values.append(tuple(part) if type(part) is _Words else part)
        elif part.type != "NL":
            values.append(part.value)
    return values


def _node(make: Callable[..., Any], *first: Any) -> Any:
    """A reduction whose parts are the node's fields, in order, after any given here."""
    return staticmethod(lambda parts: make(*first, *_values(parts), span=_span(parts)))


def _chain(make: Callable[..., Any]) -> Any:
    def reduce(parts: Parts) -> Any:
        return make(tuple(parts[::2]), tuple(_values(parts[1::2])), span=_from(parts[0].span))

    return staticmethod(reduce)


def _logic(word: str) -> Any:
    return staticmethod(lambda parts: n.Logic(word, tuple(parts), span=_from(parts[0].span)))


def _once_as_a_clause(action: str, once: n.OnceEach) -> n.Clause:
    """`once each turn for unit` is short for `forbid unit_once if ACTION(unit = unit) done this turn`."""
    span, subject = once.span, once.pick or "actor"
    argument = n.Argument(subject, n.Name(subject, span=span), span=span)
    done = n.Done(n.Call(n.Name(action, span=span), (argument,), span=span), once.phase, span=span)
    name = f"{once.pick}_once" if once.pick else "once"
    words = f"only once each {once.phase}" + (f" for each {once.pick}" if once.pick else "")
    return n.Clause("forbid", (name,), words.replace("_", " "), done, (), span=span, origin=once.origin)


class Builder:
    def __init__(self, parse_expression: Callable[[str, Span], n.Expr]) -> None:
        self._parse_expression = parse_expression

    header = _node(n.Header)
    edition = _node(n.Edition)
    sides = _node(n.Sides)
    include = _node(n.Include, "include")
    amends = _node(n.Include, "amends")
    rule_text = _node(n.RuleText)
    rule = _node(n.Rule)
    relation = _node(n.Relation)
    words = _node(n.Words)
    why = _node(n.Why)

    set = _node(n.Set)
    set_condition = _node(n.SetCondition)
    set_heading = _node(n.SetHeading)
    extend = _node(n.Extend)
    replace = _node(n.Replace)
    replace_step = _node(n.ReplaceStep)
    remove = _node(n.Remove)
    set_roster = _node(n.SetRoster)
    remove_example = _node(n.RemoveExample)
    remove_rule = _node(n.RemoveRule)
    remove_map = _node(n.RemoveMap)
    confirm = _node(n.Confirm)
    insert = _node(n.Insert)
    move = _node(n.Move)
    clarify = _node(n.Clarify)
    reword = _node(n.Reword)
    reword_phrase = _node(n.RewordPhrase)
    keep_words = _node(n.KeepWords)
    renumber = _node(n.Renumber)
    more_table = _node(n.MoreTable)

    const = _node(n.Const)
    var = _node(n.Var)
    table = _node(n.Table)
    permission = _node(n.Permission)
    event = _node(n.Event)
    hide = _node(n.Hide)
    invariant = _node(n.Invariant)
    example = _node(n.Example)
    enum = _node(n.Enum)
    result = _node(n.Result)
    roster = _node(n.Roster)
    map = _node(n.Map)
    case = _node(n.Case)
    field = _node(n.Field)
    drawing = _node(n.Drawing)
    trait = _node(n.Trait)
    resets = _node(n.Trait, "resets")
    param = _node(n.Param)
    clause = _node(n.Clause)
    pick = each = _node(n.Each)
    on_event = _node(n.Timing, "on")
    around = _node(n.Timing)
    on_condition = _node(n.Timing, "when", None, None, None)

    named_type = _node(n.NamedType)
    dice_type = _node(n.DiceType)
    list_type = _node(n.ListType)
    optional_type = _node(n.OptionalType)
    clamped_type = _node(n.ClampedType)
    range_type = _node(n.RangeType)
    range_type_up_to = _node(n.RangeType, None)

    evaluate = _node(n.Evaluate)
    let = _node(n.Let)
    assign = _node(n.Assign)
    return_ = bare_return = _node(n.Return)
    jump_statement = _node(n.Jump)
    emit = _node(n.Emit)
    say = _node(n.Say)
    delete = _node(n.Delete)
    offer = _node(n.Offer)
    end = _node(n.End)
    require = _node(n.Require)
    once_each = _node(n.OnceEach)
    expect = _node(n.Expect)
    dice = _node(n.Dice)
    answer = _node(n.Answer)
    named_answer = _node(n.NamedAnswer)
    while_ = _node(n.While)
    repeat = _node(n.Repeat)
    step = _node(n.Step)
    secretly = _node(n.Secretly)
    privately = _node(n.Privately)
    branch = _node(n.Branch)
    arm = _node(n.Arm)
    value_arm = _node(n.ValueArm)
    case_pattern = _node(n.CasePattern)
    range_pattern = _node(n.RangePattern)
    range_pattern_up_to = _node(n.RangePattern, None)

    conditional = _node(n.Conditional)
    or_expr = _logic("or")
    and_expr = _logic("and")
    comparison = _chain(n.Comparison)
    sum = product = _chain(n.Arithmetic)
    prefixed = _node(n.Prefixed)
    done = _node(n.Done)
    shift = _node(n.Shift)
    range = _node(n.Range)
    index = _node(n.Index)
    call = _node(n.Call)
    roll = _node(n.Roll)
    bare_dice = _node(n.BareDice)
    new = _node(n.New)
    argument = _node(n.Argument)

    # The commonest reductions are spelt out, for speed.

    def name(self, parts: Parts) -> n.Name:
        return n.Name(parts[0].text, span=parts[0].span)

    def positional(self, parts: Parts) -> n.Argument:
        return n.Argument(None, parts[0], span=_from(parts[0].span))

    def several(self, parts: Parts) -> tuple[Any, ...]:
        values = _values(parts)
        if not values or not isinstance(values[0], str):
            return tuple(values)
        words = _Words(values)
        words.span = _from(parts[0].span)
        return words

    statements = several

    def entries(self, parts: Parts) -> tuple[n.Node, ...]:
        return tuple(node for part in parts for node in (part if type(part) is tuple else (part,)))

    file = entries

    def use(self, parts: Parts) -> tuple[n.Include, ...]:
        return tuple(n.Include("use", name, span=_span(parts)) for name in parts[0])

    def first(self, parts: Parts) -> Any:
        return parts[0]

    option = shown = whole = first

    def second(self, parts: Parts) -> Any:
        return parts[1]

    def negative(self, parts: Parts) -> Token:
        return Token("INT", f"-{parts[0].text}", parts[0].span, -parts[0].value)

    def standin(self, parts: Parts) -> Mark:
        return Mark("standin", "", parts[0].value)

    def ruling(self, parts: Parts) -> Mark:
        return Mark("ruling", parts[0].value, parts[1].value)

    def marked(self, parts: Parts) -> n.Cited:
        mark, node = parts[0], self.entries(parts[1:])[0]
        if not isinstance(node, n.Cited) or isinstance(node, n.Layer | n.Words | n.Why):
            message = f"The `{mark.sort}` above this line has no declaration to mark."
            raise error("syntax", message, node.span, "Put it just above the declaration that it is about.")
        return replace(node, origin=Origin(marks=(mark, *node.origin.marks)))

    def layer(self, parts: Parts) -> n.Layer:
        sort, name, title, date, kind, relations, entries = _values(parts)
        if kind and kind.lower() not in n.ERRATUM_KINDS:
            hint = suggest_or_list(kind, n.ERRATUM_KINDS)
            raise error("syntax", f"`{kind}` is not a kind of erratum.", parts[4].span, hint)
        if date:
            try:
                datetime.date.fromisoformat(date)
            except ValueError:
                hint = "Write the year, month and day, as in 2026-03-31."
                raise error("syntax", f"{date} is not a date.", parts[3].span, hint) from None
        relations += tuple(entry for entry in entries if isinstance(entry, n.Relation))
        entries = tuple(entry for entry in entries if not isinstance(entry, n.Relation))
        span = _from(parts[0].span)
        return n.Layer(sort, name, title, date, relations, entries, kind and kind.lower(), span=span)

    def members(self, parts: Parts) -> tuple[n.Case, ...]:
        lines = [part for part in parts if isinstance(part, _Words)]
        return tuple(n.Case(name, span=line.span) for line in lines for name in line)

    def fields(self, parts: Parts) -> tuple[Any, ...]:
        return tuple(_values(parts))

    def symbol(self, parts: Parts) -> tuple[str, str]:
        value = parts[1]
        text = unparse(value)[1:-1] if isinstance(value, n.Template) else unparse(value)
        return parts[0].text, plain_cell(text)

    def kind(self, parts: Parts) -> n.Kind:
        name, members = _values(parts)
        span = _from(parts[0].span)
        shown = [member for member in members if isinstance(member, n.Template)]
        if len(shown) > 1:
            raise error("syntax", "A kind has only one `shown`.", shown[1].span, "Remove one of them.")
        fields = tuple(member for member in members if isinstance(member, n.Field))
        low: Any = [member for member in members if isinstance(member, str)]
        if len(low) > 1 or (low and any(field.name == n.BOX_LINKS for field in fields)):
            hint = f"Say `hexes` once. It brings the field `{n.BOX_LINKS}` with it."
            raise error("syntax", f"`{name}` says twice how its hexes touch.", span, hint)
        if low:
            traits = (n.Trait("mutual", span=span), n.Trait("unlogged", span=span))
            type = n.ListType(n.NamedType(name, span=span), span=span)
            fields += (n.Field(n.BOX_LINKS, type, None, traits, span=span),)
        links = [member for member in members if isinstance(member, tuple)]
        if len(links) + len(low) > 1:
            hint = "Keep one line: `areas joined by` may name several fields, with commas."
            raise error("syntax", f"`{name}` says twice how its places touch.", span, hint)
        joined_by = links[0] if links else ()
        drawings = tuple(member for member in members if isinstance(member, n.Drawing))
        return n.Kind(
            name, fields, shown[0] if shown else None, low[0] if low else "", joined_by, drawings, span=span
        )

    def record(self, parts: Parts) -> n.Record:
        kind = self.kind(parts)
        if kind.stagger or kind.joined_by or kind.drawings:
            word = "hexes" if kind.stagger else "areas" if kind.joined_by else "draw"
            message = f"Only a kind can have `{word}`."
            raise error("syntax", message, kind.span, "Write `kind` for `record`.")
        if kind.shown:
            hint = "For a value with a printed form, declare a `result`."
            raise error("syntax", "Only a kind can have `shown`.", kind.shown.span, hint)
        return n.Record(kind.name, kind.members, span=kind.span)

    def grid(self, parts: Parts) -> tuple[n.Row, ...]:
        rows = []
        for token in parts:
            if token.type != "ROW" or RULER.fullmatch(token.text):
                continue
            source, line, column = token.span.source, token.span.line, token.span.column
            cells = []
            for text in split_row(token.text)[0]:
                margin = len(text) - len(text.lstrip()) if text.strip() else 0
                start = column + 1 + margin
                span = Span(source, line, start, line, start + len(text.strip()))
                cells.append(n.Cell(plain_cell(text), span=span))
                column += len(text) + 1
            rows.append(n.Row(tuple(cells), span=token.span))
        if not rows:
            raise error("syntax", "This grid has no headings.", parts[0].span, "Add a row of headings.")
        return tuple(rows)

    def returned(self, parts: Parts) -> n.Body:
        return (n.Return(parts[-1], span=_from(parts[-1].span)),)

    def def_(self, parts: Parts) -> n.Def:
        name, params, type, unlogged, body = _values(parts)
        return n.Def(name, params, type, body, is_unlogged=bool(unlogged), span=_from(parts[0].span))

    def total(self, parts: Parts) -> Parts:
        return parts

    def modifiers(self, parts: Parts) -> n.Modifiers:
        name, params, (type, start), unlogged, clauses = _values(parts)
        return n.Modifiers(name, params, type, start, bool(unlogged), clauses, span=_from(parts[0].span))

    def effect(self, parts: Parts) -> Parts:
        if parts[0].text == "at":
            return [parts[1].text, parts[2]]
        return [parts[0].text + (parts[3].text if parts[0].text == "/" else ""), parts[1]]

    def modifier(self, parts: Parts) -> n.Modifier:
        path, words, (operator, amount), guard, overrides = _values(parts)
        return n.Modifier(path, operator, amount, guard, overrides, words, span=_from(parts[0].span))

    def tactic(self, parts: Parts) -> n.Tactic:
        return n.Tactic(parts[0].path, parts[0], span=_from(parts[0].span))

    def procedure(self, parts: Parts) -> n.Procedure:
        sort, name, params, type, unlogged, purpose, body = _values(parts)
        span = _from(parts[1].span)
        return n.Procedure(name, sort, params, type, bool(unlogged), body, purpose=purpose, span=span)

    def position(self, parts: Parts) -> n.Position:
        return n.Position(parts[0].text[3:-3], span=parts[0].span)

    def action(self, parts: Parts) -> n.Action:
        name, picks, side, phases, humans, body = _values(parts)
        clauses = []
        while body and isinstance(first := body[0], n.Clause | n.Require | n.OnceEach):
            clauses.append(_once_as_a_clause(name, first) if isinstance(first, n.OnceEach) else first)
            body = body[1:]
        return n.Action(
            name, picks, side, phases, bool(humans), tuple(clauses), body, span=_from(parts[0].span)
        )

    def around_any(self, parts: Parts) -> n.Timing:
        word, phase = _values(parts)
        return n.Timing(word, during=phase, span=_from(parts[0].span))

    def options(self, parts: Parts) -> Parts:
        return _values(parts)

    def trigger(self, parts: Parts) -> n.Trigger:
        name, early, timing, late, guard, body = _values(parts)
        loops = [option for option in early + late if isinstance(option, n.Each)]
        if len(loops) > 1:
            hint = "Put the second `for` in the trigger's body."
            raise error("syntax", "A trigger has only one `for`.", loops[1].span, hint)
        each = loops[0] if loops else None
        return n.Trigger(name, "once" in early + late, each, timing, guard, body, span=_from(parts[0].span))

    def filtered(self, parts: Parts) -> n.Each:
        """`x in xs if c` is short for `x in [x for x in xs if c]`."""
        name, items, guard = _values(parts)
        span = _from(parts[0].span)
        loop = n.Each(name, items, span=span)
        return n.Each(
            name,
            n.Comprehension(n.Name(name, span=span), (loop, guard), None, span=_from(items.span)),
            span=span,
        )

    def where(self, parts: Parts) -> n.Comprehension:
        items, condition = parts
        span = _from(items.span)
        loop = n.Each(n.IT, items, span=span)
        return n.Comprehension(n.Name(n.IT, span=span), (loop, condition), None, span=span)

    def is_(self, parts: Parts) -> n.Is:
        subject, negation, case = _values(parts)
        return n.Is(subject, bool(negation), case, span=_from(subject.span))

    def for_(self, parts: Parts) -> n.For:
        each, body = parts
        return n.For(each.name, each.items, body, span=_from(each.span))

    def if_(self, parts: Parts) -> n.If:
        return n.If(tuple(parts[:-1]), parts[-1] or (), span=_from(parts[0].span))

    def match(self, parts: Parts) -> n.Match:
        return n.Match(parts[0], tuple(parts[2:]), span=_from(parts[0].span))

    def match_value(self, parts: Parts) -> n.MatchValue:
        return n.MatchValue(parts[0], tuple(parts[2:]), span=_from(parts[0].span))

    def literal_pattern(self, parts: Parts) -> n.LiteralPattern:
        value = self.literal(parts) if isinstance(parts[0], Token) else parts[0]
        return n.LiteralPattern(value, span=value.span)

    def any_pattern(self, parts: Parts) -> n.AnyPattern:
        return n.AnyPattern(span=_from(parts[0].span))

    def passing(self, parts: Parts) -> n.Passing:
        return n.Passing(span=_from(parts[0].span))

    def phrase_of(self, parts: Parts) -> str:
        return " ".join(part.text for part in parts)

    def attribute(self, parts: Parts) -> n.Attribute:
        return n.Attribute(parts[0], parts[1].text, span=parts[1].span)

    def printed_index(self, parts: Parts) -> n.Index:
        table, keys = parts
        texts = tuple(n.Template((key,), span=keys.span) for key in keys.value)
        return n.Index(table, texts, span=_from(table.span))

    def literal(self, parts: Parts) -> n.Literal:
        token = parts[0]
        return n.Literal(_WORDS.get(token.text, token.value), token.text, span=token.span)

    def list(self, parts: Parts) -> n.List:
        return n.List(tuple(parts[1:]), span=_from(parts[0].span))

    def comprehension(self, parts: Parts) -> n.Comprehension:
        return n.Comprehension(parts[0], tuple(parts[1:-1]), parts[-1], span=_from(parts[0].span))

    def template(self, parts: Parts) -> n.Template:
        return self._template(parts[0], quotes=1)

    def prose(self, parts: Parts) -> n.Template:
        return self._template(parts[0], quotes=3)

    def _template(self, token: Token, quotes: int) -> n.Template:
        text = token.text[quotes:-quotes]
        pieces: Parts = [""]
        position = 0
        for found in _BRACES.finditer(text):
            pieces[-1] += unquote(text[position : found.start()])
            position = found.end()
            source, line, column = token.span.source, token.span.line, token.span.column
            before = token.text[: quotes + found.start() + 1]
            column = len(before) - before.rindex("\n") if "\n" in before else column + len(before)
            span = Span(source, line + before.count("\n"), column)
            if found[0] in ("{{", "}}"):
                pieces[-1] += found[0][0]
            elif found[1] and found[1].strip():
                pieces += [self._parse_expression(found[1].strip().replace("\n", " "), span), ""]
            else:
                hint = "Braces hold an expression, as in {turn}. For the sign itself, type it twice."
                raise error("syntax", f"This `{found[0]}` in a text holds no expression.", span, hint)
        pieces[-1] += unquote(text[position:])
        return n.Template(tuple(piece for piece in pieces if piece != ""), span=token.span)
