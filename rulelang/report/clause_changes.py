"""A change to a modifier, a restriction or an exception, in its author's words."""

from __future__ import annotations

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.diagnostics import listing
from rulelang.interpreter.memory import Mode
from rulelang.program import ir
from rulelang.report.sentences import effect_words, signed_words
from rulelang.report.told import Told, should_read, value_words
from rulelang.syntax import nodes as n

# The words of a restriction are those of a refusal, such as "no friendly unit sees the hex".
_ADDED = {"forbid": "a new reason to forbid it", "allow": "a new exception"}
_REMOVED = {"forbid": "no longer a reason to forbid it", "allow": "no longer an exception"}


def added_or_removed(outline: Outline, part: Part, host: str, is_added: bool) -> Told | None:
    clause, words = part.entity, _words(outline, part)
    if isinstance(clause, n.Require) and not clause.words:
        return None
    if not isinstance(clause, n.Modifier):
        lead = (_ADDED if is_added else _REMOVED)[getattr(clause, "sort", "forbid")]
        return Told("words", host, f'{lead} is "{words}"' if is_added else f'"{words}" is {lead}')
    others = (f'"{_words(outline, x)}"' for x in part.top.clauses if x.name in clause.overrides)
    instead = f", which applies in place of {listing(others)}" if clause.overrides and is_added else ""
    effect = _effect(outline, part)
    what = f'{effect} for "{words}"' if clause.operator in ("+", "-") else f'"{words}" ({effect})'
    return Told("words", host, f"{'add' if is_added else 'delete'} {what}{instead}")


def changed(matching: Matching, change: Change, host: str) -> Told | None:
    before, after = change.parts
    if isinstance(after.entity, n.Require) and not after.entity.words:
        return None
    old, new = _words(matching.old, before), _words(matching.new, after)
    texts = [] if old == new else [f'should read "{new}"']
    if isinstance(before.entity, n.Modifier) and isinstance(after.entity, n.Modifier):
        was, now = _effect(matching.old, before), _effect(matching.new, after)
        if was != now:
            if before.entity.operator == after.entity.operator == "=":
                was, now = (text.removeprefix("becomes ") for text in (was, now))
            texts.append(f"is {now}, not {was}" if texts else should_read(was, now))
            if old == new and _has_a_new_condition(matching, before, after):
                texts.append("it now applies in other cases than before")
    if texts:
        return Told("words", f'{host}, "{old}"', ", and ".join(texts))
    return Told("mechanism", f'{host}, "{old}"') if change.affects_play else None


def amount_words(outline: Outline, form: ir.Node, sign: int | None = None) -> str | None:
    """None if it has to be worked out."""
    if isinstance(form, ir.Call) and form.function.sort == "const" and not form.function.is_modified:
        value = outline.code.function(form.function, Mode.PLAIN)(outline.code.start.cells)
    elif isinstance(form, ir.Const):
        value = form.value
    else:
        return None
    return signed_words(sign * value) if sign else value_words(outline, value)


def _words(outline: Outline, part: Part) -> str:
    return outline.program.words.clause(part.name, getattr(part.entity, "words", None))


def _effect(outline: Outline, part: Part) -> str:
    """What a modifier does, such as "-1" or "doubled"."""
    clause, form = part.entity, part.own_forms[-1]
    assert isinstance(clause, n.Modifier)
    if clause.operator in ("+", "-"):
        amount = amount_words(outline, form, 1 if clause.operator == "+" else -1)
        return amount or f"a varying {'addition' if clause.operator == '+' else 'deduction'}"
    return effect_words(clause.operator, amount_words(outline, form) or "a varying amount")


def _has_a_new_condition(matching: Matching, before: Part, after: Part) -> bool:
    old, new = matching.old.play(before.own_forms[:-1]), matching.new.play(after.own_forms[:-1])
    return matching.key(old) != matching.key(new)
