"""What bots did when they were offered actions."""

from __future__ import annotations

from collections import Counter

from attrs import Factory, define

from rulelang.interpreter import PASS, Decision
from rulelang.values import Value


@define
class Habits:
    # By the action's name.
    taken: Counter[str] = Factory(Counter)
    # By the side's name: how often it could either act or pass, and how often it then passed.
    offers: Counter[str] = Factory(Counter)
    passes: Counter[str] = Factory(Counter)

    def count(self, request: object, answer: Value) -> None:
        if not (isinstance(request, Decision) and request.sort == "action"):
            return
        if request.bot_options[1:] and request.bot_options[-1] is PASS:
            self.offers[request.side.name] += 1
            self.passes[request.side.name] += answer is PASS
        if answer is not PASS:
            self.taken[answer.name] += 1

    def add(self, other: Habits) -> None:
        self.taken += other.taken
        self.offers += other.offers
        self.passes += other.passes
