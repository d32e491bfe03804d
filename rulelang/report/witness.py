"""A witness, or the place where a saved game goes differently, as text and JSON."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from rulelang.analysis.asking import Reply
from rulelang.analysis.diff import Change
from rulelang.analysis.witness import Witness
from rulelang.analysis.witness.consequence import Consequence
from rulelang.analysis.witness.story import Story
from rulelang.diagnostics import RulesError, listing, plural
from rulelang.interpreter import Decision, Draw, Finished, Machine
from rulelang.play.answers import own_names
from rulelang.program.declarations import Action
from rulelang.program.layout import place_field, turn_counter
from rulelang.report.change_words import ChangeWords
from rulelang.report.diff import excerpt
from rulelang.report.game_report import GameReport
from rulelang.report.log import Log
from rulelang.report.replies import compared
from rulelang.report.shell import command
from rulelang.report.verdicts import is_alike, side_by_side, verdict_json
from rulelang.spelling import capital, spaced, width
from rulelang.values import Thing, Value, things_in

Titles = tuple[str, str]
_OLD_AND_NEW = ("old", "new")
_WIDEST_STORY, _LONGEST_CHANGE = 58, 160
# Lines of a story after the first that differs.
_AFTERMATH = 10
_MOST_PIECES, _MOST_CHANGES = 8, 4


def read_differently(old: Reply, new: Reply) -> bool:
    return not is_alike(*compared(old, new))


# The story: what happens under each version, with the same dice and decisions.


def explanations(story: Story) -> list[list[str]]:
    matching, log_of = story.pair.matching, GameReport if story.is_in_print else Log
    programs = matching.old.program, matching.new.program
    logs = [list(log_of(program).lines(events)) for program, events in zip(programs, story.logs, strict=True)]
    same = next((i for i, (a, b) in enumerate(zip_longest(*logs)) if a != b), len(logs[0]))
    first = max(0, same - 2 * _AFTERMATH)
    return [
        [*log[first : same + _AFTERMATH], *(["..."] if len(log) > same + _AFTERMATH else []), *why]
        for log, why in zip(logs, story.refusals, strict=True)
    ]


def _two_columns(story: Story, titles: Titles) -> Iterator[str]:
    """Lines that differ are marked between the columns."""
    left, right = explanations(story)
    room = min(_WIDEST_STORY, max(map(width, [titles[0], *left])))
    rows = [(titles[0], " ", titles[1])] if left or right else []
    for tag, i, j, k, m in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        for pair in zip_longest(left[i:j], right[k:m], fillvalue=""):
            wrapped = (textwrap.wrap(line, _WIDEST_STORY, subsequent_indent=" " * 10) for line in pair)
            rows += [(a, " " if tag == "equal" else "|", b) for a, b in zip_longest(*wrapped, fillvalue="")]
    yield from (f"  {a}{' ' * (room - width(a))} {mark} {b}".rstrip() for a, mark, b in rows)


def _difference(story: Story, titles: Titles, in_print: bool) -> str:
    subject, old, new = story.parting.subject, story.parting.old, story.parting.new
    if in_print:
        with suppress(RulesError):  # A description may fail in a position that is half changed.
            subject, old, new = _in_print(story)
    return f"{subject}: {excerpt(old, new)} ({titles[0]}), {excerpt(new, old)} ({titles[1]})"


def _in_print(story: Story) -> tuple[str, str, str]:
    """What differs, and what it is in each version."""
    parting, machines = story.parting, story.pair.machines
    if parting.sort in ("failure", "announcement"):
        return parting.subject, parting.old, parting.new
    before, after = (own_names(machine.position.afresh()) for machine in machines)
    if parting.cell:
        store, key = parting.cell
        subject = spaced(parting.subject) if store.is_internal else f"the {after.words.name(store.path)}"
        subject += f" of {after.printed(key)}" if key is not None and not store.is_internal else ""
        if parting.values:
            return subject, before.printed(parting.values[0]), after.printed(parting.values[1])
        return f"{subject}, to {after.printed(parting.side)}", parting.old, parting.new
    old, new = (machine.request for machine in machines)
    if parting.sort != "options" or not (
        isinstance(old, Decision | Draw) and isinstance(new, Decision | Draw)
    ):
        return parting.subject, _next(machines[0], parting.old), _next(machines[1], parting.new)
    olds = dict(zip(story.pair.matching.translate(old.options), old.options, strict=True))
    differing = [(before.printed(olds[x]), True) for x in olds if x not in new.options]
    differing += [(after.printed(x), False) for x in new.options if x not in olds]
    if not differing:
        return parting.subject, before.printed(old.options), after.printed(new.options)
    with_old, with_new = (
        listing((f"{'with' if is_old == side else 'without'} {name}" for name, is_old in differing), most=3)
        for side in (True, False)
    )
    whose = f"the options of {after.printed(new.side)}" if isinstance(new, Decision) else parting.subject
    return whose, with_old, with_new


def _next(machine: Machine, otherwise: str) -> str:
    request, words = machine.request, machine.code.program.words
    if isinstance(request, Decision):
        return otherwise.replace(f"by {request.side}", f"by {words.value(request.side)}")
    if isinstance(request, Finished) and (ending := request.ending):
        return ending.label + (f", won by {words.value(ending.winner)}" if ending.winner else "")
    return otherwise


def responsible(story: Story) -> Iterator[str]:
    def cited(change: Change) -> str:
        sources = [f"rule {change.rule}", *change.layers] if change.rule else change.layers
        name = change.path
        if story.is_in_print:
            told, sources = words.tell(change), [*map(spaced, sources)]
            is_brief = told.subject and told.text and len(told.sentence) <= _LONGEST_CHANGE
            name = told.sentence.rstrip(".") if is_brief else told.subject or spaced(name)
        return name + (f" ({', '.join(sources)})" if sources else "")

    words = ChangeWords(story.pair.matching)
    if names := dict.fromkeys(map(cited, story.responsible)):
        yield f"Responsible: {listing(names, 'or', _MOST_CHANGES)}."


def story_text(story: Story, opening: str, titles: Titles = _OLD_AND_NEW) -> Iterator[str]:
    difference = _difference(story, titles, story.is_in_print)
    yield f"{opening} after {plural(story.decisions, 'decision')}, over {difference}."
    yield from (*_two_columns(story, titles), *responsible(story))


def story_json(story: Story) -> dict[str, Any]:
    old, new = explanations(story)
    parting, difference = story.parting, _difference(story, _OLD_AND_NEW, in_print=False)
    return {
        "kind": parting.sort,
        "reason": "; ".join([difference, *story.refusals[0], *story.refusals[1]]),
        "subject": parting.subject,
        "old": parting.old,
        "new": parting.new,
        "decision": story.decisions,
        "events": story.events[0],
        "responsible": [change.path for change in story.responsible],
        "explanation": {"old": old, "new": new},
    }


# The consequence: a position, and what each version says of it.


def when(consequence: Consequence) -> str:
    scene, words = consequence.scene, consequence.scene.program.words
    counter = turn_counter(scene.program)
    turn = scene.position.get(counter) if counter else None
    parts = [f"turn {words.value(turn)}"] if turn else []
    parts += [words.name(scene.phase.name)] if scene.phase and scene.phase is not scene.program.game else []
    parts += [f"{words.value(scene.layout.side)} to act"] if scene.layout.side else []
    return ", ".join(parts)


def pieces_that_matter(consequence: Consequence, story: Story) -> dict[Thing, Value]:
    """Those that are named, those in a place that is named, and those that the dice may change,
    each with its place."""
    scene, back = consequence.scene, story.pair.matching.translate_back
    position, kinds = scene.position, scene.program.kinds.values()
    fields = {kind: store for kind in kinds if (store := place_field(scene.program, kind))}
    places = {x: position.get(store, x) for kind, store in fields.items() for x in position.living(kind)}
    subjects = [back(x) for change in story.responsible for x in change.subjects if isinstance(x, Thing)]
    named: list[Value] = [*things_in(consequence.args), *subjects]
    named += things_in(back(story.parting.cell[1])) if story.parting.cell else ()
    chances = consequence.replies[0].chances if consequence.replies else None
    ends = [end.position for end in chances.ends if end.position] if chances else []
    for store in (store for kind in fields for store in kind.fields.values() if not store.is_unlogged):
        for column in (
            x.cells[store.index] for x in ends if x.cells[store.index] != position.cells[store.index]
        ):
            own = (x for x in places if store.kind and x.kind == store.kind.name)
            named += [x for x in own if column[x.index] != position.get(store, x)]
    placed = [x for x, place in places.items() if place is not None]
    shown = [x for x in named if x in placed] + [x for x in placed if places[x] in named]
    shown += placed if len(placed) <= _MOST_PIECES else []
    return {piece: places[piece] for piece in list(dict.fromkeys(shown))[:_MOST_PIECES]}


def pieces_text(consequence: Consequence, story: Story) -> list[str]:
    names, by_place = consequence.scene.names(), dict[str, list[str]]()
    for piece, place in pieces_that_matter(consequence, story).items():
        by_place.setdefault(names.printed(place), []).append(names.printed(piece))
    # A book's description of a piece may say where it is.
    return [
        f"  {capital(('' if all(place in x for x in pieces) else f'at {place}: ') + '; '.join(pieces))}."
        for place, pieces in by_place.items()
    ]


def subject_of(consequence: Consequence) -> str:
    """What is done, in print."""
    subject, names = consequence.subject, consequence.scene.names()
    if not subject:
        return ""
    args = [*map(names.printed, consequence.args)]
    actor = f"{args.pop(0)}: " if isinstance(subject, Action) else ""
    return actor + names.words.name(subject.name) + (f", {'; '.join(args)}" if args else "")


def headline(witness: Witness, consequence: Consequence) -> str:
    if witness.is_bare:
        return f"no consequence in {plural(witness.tries, 'try', 'tries')}. Only a starting value differs"
    if not consequence.replies:
        return "the same dice and decisions lead the versions apart"
    if not isinstance(consequence.subject, Action):
        return "a step of the game has other odds"
    is_legality = len({reply.is_legal for reply in consequence.replies}) > 1
    return "an action is legal in only one version" if is_legality else "an action has other odds"


def _consequence_text(witness: Witness, story: Story, consequence: Consequence) -> Iterator[str]:
    yield f"Witness: {headline(witness, consequence)}."
    if not witness.is_bare:
        example = witness.root.example if witness.root else None
        moment = capital(when(consequence))
        yield from [f"  {moment}."] if moment else ()
        yield from pieces_text(consequence, story)
        yield from [f'  The position is drawn from the example "{example}".'] if example else ()
        yield ""
    verdicts = compared(*consequence.replies) if consequence.replies else ()
    if consequence.subject and not (verdicts and verdicts[1].action):
        yield f"{capital(subject_of(consequence))}:"
    if verdicts:
        lines = [*side_by_side(verdicts, _OLD_AND_NEW)]
        yield from lines if lines[0] else lines[1:]
        yield from [f"Chosen on the way: {chosen_on_the_way(consequence)}."] if consequence.answers else ()
        yield ""
    else:
        yield difference_text(witness, story, consequence)
        yield from () if witness.is_bare else _two_columns(story, _OLD_AND_NEW)


def difference_text(witness: Witness, story: Story, consequence: Consequence) -> str:
    where = f"in {_call(witness, story)}, " if witness.call and not consequence.subject else ""
    return capital(f"{where}{_difference(story, _OLD_AND_NEW, story.is_in_print)}.")


def _call(witness: Witness, story: Story) -> str | None:
    """One that an example makes has a name in print."""
    root = witness.root
    if not (root and root.example and story.is_in_print):
        return witness.call
    return f'"{story.pair.matching.old.program.words.name(root.routines[0].name)}"'


def chosen_on_the_way(consequence: Consequence) -> str:
    names, kinds = consequence.scene.names(), consequence.scene.program.kinds.values()
    things = {x.name: x for kind in kinds for x in consequence.scene.position.living(kind)}
    plain = {"true": "yes", "false": "no"}
    told = []
    for answer in consequence.answers:
        question, _, ids = answer.rpartition(":")
        values = (
            names.printed(things[x]) if x in things else plain.get(x, spaced(x)) for x in ids.split(",")
        )
        told.append(listing(values) + (f" ({spaced(question)})" if question else ""))
    return "; ".join(told)


def witness_text(witness: Witness, changes: list[Change], detail: bool = False) -> Iterator[str]:
    endings = [change.only_in for change in changes if change.affects_play]
    if (story := witness.story) and (consequence := witness.consequence):
        yield from _consequence_text(witness, story, consequence)
        if detail and consequence.replies:
            yield from story_text(
                story, f"{f'In {witness.call} the' if witness.call else 'The'} versions part"
            )
        else:
            yield from responsible(story)
        if detail:
            yield from ("", "The position:", *textwrap.indent(consequence.position, "  ").splitlines())
    elif witness.tries or None in endings:
        yield f"Witness: none in {plural(witness.tries, 'try', 'tries')}."
        yield "There may still be one: try more --steps, or another --seed."
    elif endings:
        advice = f"Add {endings[0]} to both books." if endings[0] else "Give both books with no endings."
        yield f"Witness: none in 0 tries, since what may affect play is not in force. {advice}"
    else:
        yield "Witness: none in 0 tries, since no change was found that may affect play."


def how_to_repeat(witness: Witness, books: Sequence[str], path: str | None) -> Iterator[str]:
    """`path` is the file that the position has been written to, if any."""
    if not (consequence := witness.consequence) or witness.is_bare:
        return
    if not path:
        yield "--save-position FILE keeps the position, to ask about or to play from."
    elif consequence.replies and consequence.words:
        yield f"The position is in {path}. To ask again:"
        yield "  " + command("ask", books[0], *consequence.words, "--from", path, "--against", books[1])
    else:
        yield f"The position is in {path}."


def witness_json(witness: Witness | None) -> dict[str, Any] | None:
    if not (witness and witness.story and (consequence := witness.consequence)):
        return None
    both = compared(*consequence.replies) if consequence.replies else ()
    verdicts = [{**verdict_json(x), "against": None} for x in both]
    is_action = isinstance(consequence.subject, Action)
    shows = "start" if witness.is_bare else "game" if not verdicts else "action" if is_action else "step"
    return {
        **story_json(witness.story),
        "call": witness.call,
        "shows": shows,
        "position": consequence.position,
        "action": consequence.words or None,
        "step": consequence.subject.name if consequence.subject and not is_action else None,
        "odds": dict(zip(_OLD_AND_NEW, verdicts, strict=True)) if verdicts else None,
        "example": witness.root and witness.root.example,
    }
