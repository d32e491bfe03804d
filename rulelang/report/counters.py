"""The few letters that stand for the pieces in one hex of the text map."""

from __future__ import annotations

import re
import textwrap
import unicodedata

from rulelang.play.places import Piece
from rulelang.play.views import View
from rulelang.report.position import short_name
from rulelang.spelling import width

# Before a piece of another side, and before one with no side that the player can see.
_OTHER, _NEUTRAL = "!", "."


def _sign(view: View, piece: Piece) -> str:
    return "" if piece.side is view.side else _OTHER if piece.side else _NEUTRAL


def _name(view: View, piece: Piece) -> str:
    if view.audience.is_anonymous(piece.thing, view.side):
        return "?" + view.show(piece.thing).partition("?")[2]
    return short_name(view, piece.thing)


def abbreviated(name: str, room: int) -> str:
    """Its longest words lose letters first, so "42 Commando B" is 42ComB. Numbers are kept while they fit."""
    name = "".join(x for x in unicodedata.normalize("NFC", name) if unicodedata.category(x)[0] not in "MC")
    name = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", re.split(r" [(\[]", name)[0])
    parts = name.removeprefix("the ").split()
    while parts and width("".join(parts)) > room:
        wordy = [index for index, part in enumerate(parts) if len(part) > 1 and part[-1].isalpha()]
        index = max(wordy, key=lambda index: (len(parts[index]), index), default=len(parts) - 1)
        parts[index] = parts[index][:-1] if wordy or len(parts) == 1 else ""
        parts = [part for part in parts if part]
    return "".join(parts)


def stack_label(view: View, stack: list[Piece], room: int) -> str:
    """One piece, and how many more there are. Another side's piece is the one that matters most."""
    top = min(stack, key=lambda piece: (_OTHER, "", _NEUTRAL).index(_sign(view, piece)))
    sign, more = _sign(view, top), f"+{min(len(stack) - 1, 99)}" if stack[1:] else ""
    return sign + abbreviated(_name(view, top), room - len(sign + more)) + more


def stack_signs(view: View, stacks: list[list[Piece]]) -> list[str]:
    """Entries for the map's key."""
    signs = {_sign(view, piece) for stack in stacks for piece in stack}
    meanings = {_OTHER: "not yours", _NEUTRAL: "of no known side"}
    key = [f"{sign} {meaning}" for sign, meaning in meanings.items() if sign in signs]
    return key + (["+1 one more piece"] if any(stack[1:] for stack in stacks) else [])


def stack_lines(view: View, stack: list[Piece], label: str, room: int) -> list[str]:
    """The whole names, unless the label has said it all."""
    if not stack[1:] and label.endswith(_name(view, stack[0])):
        return []
    names = "; ".join(_sign(view, piece) + short_name(view, piece.thing) for piece in stack)
    most = room if width(names) == len(names) else room // 2
    return textwrap.wrap(names, max(8, most), initial_indent=f"  {stack[0].hex} ", subsequent_indent=" " * 7)
