"""What `train` came to, as text and JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rulelang.analysis.training.contest import Gain
from rulelang.diagnostics import plural
from rulelang.report.balance import in_points
from rulelang.report.simulation import interval_json
from rulelang.report.text import columns


def gains_json(gains: list[Gain]) -> list[dict[str, Any]]:
    return [
        {
            "side": gain.side,
            "before": f"{gain.before:.4f}",
            "after": f"{gain.after:.4f}",
            "interval": interval_json(gain.interval),
            "kept": not gain.is_a_loss,
        }
        for gain in gains
    ]


def gains_text(gains: list[Gain], games: int, opponent: str) -> Iterator[str]:
    if not gains:
        yield "It found nothing that wins more often. More --games may."
        return
    yield from (f"Wins in {plural(games, 'fresh game')} for each side, against the {opponent} bot:", "")
    rows = [
        [
            gain.side,
            f"{gain.before:6.1%}",
            f"{gain.after:6.1%}",
            in_points(gain.after - gain.before).rjust(6),
            " to ".join(map(in_points, gain.interval)),
        ]
        for gain in gains
    ]
    yield from (*columns([["Side", "Before", " After", "Points", "95% interval"], *rows]), "")
    for gain in (gain for gain in gains if gain.is_a_loss):
        yield f"Training made {gain.side} worse, so that side plays as it did before."
