"""The generator behind dice and bots.

It is SplitMix64 (Steele, Lea and Flood, 2014), used by position: the nth number of a stream is a
function of the seed, the stream and n. So a resumed or undone game needs no generator state, and
what a bot does can never move the dice.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

from rulelang.interpreter import Draw, Roll
from rulelang.values import Value

T = TypeVar("T")
_MASK = 2**64 - 1
DICE, TIES, PAIRED = range(3)


def splitmix(seed: int, n: int) -> int:
    """Output n, from 0, of SplitMix64 with this seed."""
    z = (seed + (n + 1) * 0x9E3779B97F4A7C15) & _MASK
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & _MASK
    return z ^ (z >> 31)


_stream_seed = lru_cache(maxsize=8)(splitmix)


def _below(seed: int, stream: int, n: int, limit: int) -> int:
    return splitmix(_stream_seed(seed, stream), n) * limit >> 64


def outcome(seed: int, used: int, request: Roll | Draw) -> Value:
    """What a game's chance gives after `used` earlier dice and draws."""
    if isinstance(request, Draw):
        return request.options[_below(seed, DICE, used, len(request.options))]
    return tuple([1 + _below(seed, DICE, used + i, request.sides) for i in range(request.count)])


def any_of(seed: int, decision: int, options: Sequence[T]) -> T:
    """A bot's even pick at a game's nth decision."""
    return options[splitmix(_stream_seed(seed, TIES), decision) * len(options) >> 64]
