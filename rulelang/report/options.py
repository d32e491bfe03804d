"""A decision as the prompt puts it: the map, the question and the options, in the book's printed words."""

from __future__ import annotations

from rulelang.hexes import Hex
from rulelang.interpreter import Decision
from rulelang.play.places import hexes_in, is_on_show
from rulelang.play.views import View, pick_type
from rulelang.program import types as t
from rulelang.program.declarations import Action
from rulelang.program.words import Words
from rulelang.report.hex_text import hexes_drawn, map_lines
from rulelang.report.text import columns
from rulelang.spelling import width
from rulelang.values import Value

_LONG_LIST = 12
# Names for a pick that do not say what is to be picked.
_PREPOSITIONS = ("to", "from", "at", "into", "onto", "with", "by", "via", "against", "on", "in")


def pick_noun(words: Words, action: Action, index: int) -> str:
    """What a pick is, such as "target", or "hex (to)"."""
    type = pick_type(action, index)
    name = words.name(f"{action}.{action.picks[index].name}")
    type = t.required(type.item if isinstance(type, t.ListOf) else type)
    if not isinstance(type, t.Named):
        return name
    sort = words.plural(type.name) if action.picks[index].is_group else words.name(type.name)
    return f"{sort} ({name})" if name in _PREPOSITIONS else sort if len(name) == 1 else name


def question_text(view: View, decision: Decision) -> str:
    names = view.names
    if decision.sort == "action":
        text = f"{view.program.words.name(view.phases[-1])}: choose an action"
    elif action := decision.action:
        made = "; ".join(map(names.printed, decision.args[1:]))
        so_far = f"{names.printed(action)} {made}".strip()
        text = f"{so_far}: choose the {pick_noun(view.program.words, action, len(decision.args) - 1)}"
    else:
        text = view.question(decision)
    return text if decision.group is None else f"{text} (so far: {names.printed(decision.group)})"


def _action_label(view: View, action: Action, name: str) -> str:
    """With what may follow it on the line."""
    picks = (
        f"<{pick_noun(view.program.words, action, index)}{', ...' if pick.is_group else ''}>"
        for index, pick in enumerate(action.picks)
    )
    rule = action.routine.origin.rule
    return " ".join([name, *picks]) + (f"  (rule {rule.number}, {rule.title})" if rule else "")


def decision_lines(view: View, decision: Decision, room: int, is_whole: bool) -> list[str]:
    """Unless it `is_whole`, a long list of hexes is left to the map."""
    focus, options = hexes_in(view, decision), view.in_order(decision.options)
    lines = map_lines(view, focus, decision, room) if focus else []
    rule = decision.question.origin.number if decision.sort == "choice" else ""
    side = view.program.words.proper(view.side.name)
    lines += ["", f"{side}, {question_text(view, decision)}" + (f"  (rule {rule})" if rule else "")]
    if len(options) > _LONG_LIST and all(type(x) is int and x == n for n, x in enumerate(options, 1)):
        return [*lines, f"  Any number from 1 to {len(options)}."]
    numbered = dict(enumerate(options, 1))
    hexes = [x for x in options if isinstance(x, Hex) and is_on_show(view, x)]
    if len(hexes) > _LONG_LIST and not is_whole:
        lines += _hexes_in_brief(hexes, set(hexes_drawn(focus, room)))
        numbered = {n: x for n, x in numbered.items() if not (isinstance(x, Hex) and is_on_show(view, x))}
    lines += _listed(view, numbered, room)
    if any(type(option) is int and option != number for number, option in numbered.items()):
        lines.append(f"Type the number before the dot, or the value with =, as in ={options[0]}.")
    return lines


def _hexes_in_brief(hexes: list[Hex], drawn: set[Hex]) -> list[str]:
    marked = [hex for hex in hexes if hex in drawn]
    example = f"Type one, such as {(marked or hexes)[-1]}, or `options` to list them."
    if len(marked) == len(hexes):
        return [f"  Any of the {len(hexes)} hexes marked *.", f"  {example}"]
    return [
        f"  Any of {len(hexes)} hexes. {len(marked)} are marked * here, and `map HEX` shows others.",
        f"  {example}",
    ]


def _listed(view: View, numbered: dict[int, Value], room: int) -> list[str]:
    names = view.names.labels(list(numbered.values()))
    labels = [
        f"{number:>3}. {_action_label(view, option, name) if isinstance(option, Action) else name}"
        for (number, option), name in zip(numbered.items(), names, strict=True)
    ]
    across = max(1, room // (max(map(width, labels)) + 2)) if len(labels) > _LONG_LIST else 1
    return columns([labels[start : start + across] for start in range(0, len(labels), across)])
