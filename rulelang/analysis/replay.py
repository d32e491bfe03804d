"""Replays a saved game under other rules, to find where it first goes differently."""

from __future__ import annotations

from functools import partial

from rulelang.analysis.diff import compare
from rulelang.analysis.witness.lockstep import Minding
from rulelang.analysis.witness.roots import Root
from rulelang.analysis.witness.story import Retelling, Story
from rulelang.interpreter import Code
from rulelang.play.game import game_of
from rulelang.play.saves import Save, SavedEvent, answer_to


def replay_against(
    saved: Code, other: Code, save: Save, in_print: bool
) -> tuple[list[SavedEvent], Story | None]:
    """The game's events as the other rules name them, as far as it went, and any parting.

    Options that only one version offers do not matter unless the game took one. A starting value
    that differs is the parting only if nothing comes of it. Raises RulesError if the save is damaged, or
    breaks under both.
    """
    root = Root(None, (game_of(saved), game_of(other)), save.start)
    retell = partial(Retelling, compare(saved, other), (saved, other), root, in_print=in_print)
    retelling = retell(Minding())
    for event, span in save.events:
        if retelling.pair.parting or retelling.pair.failure:
            break
        if isinstance(text := event.get("edit"), str):
            retelling.edit(text)
        else:
            retelling.answer(answer_to(retelling.pair.request, event, span))
    story = retelling.story()
    if retelling.pair.failure and not story:
        raise retelling.pair.failure
    if retelling.pair.given and not story:
        story = retell(Minding(starts=True)).story()
    return retelling.events[1], story
