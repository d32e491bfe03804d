"""Pushes probability through a graph that may have cycles, exactly.

Strongly connected parts are taken in order. In one with a cycle, nodes are taken out one at a time:
each way in is joined to each way out, and a loop of probability p multiplies them by 1 / (1 - p).
That is Gaussian elimination on a sparse matrix.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from fractions import Fraction

# For each node, the weight of each successor; empty for an end.
Edges = list[dict[int, int]]
# A numerator and a denominator. `Fraction` would put every sum in lowest terms, at great cost.
Share = tuple[int, int]
_WORTH_REDUCING = 2**512
_BITS_PER_WORK = 256
_ENTRY = -1


class Endless(Exception):
    """Play can enter a cycle that has no way out."""

    def __init__(self, node: int) -> None:
        self.node = node


def ends(edges: Edges, spend: Callable[[int], None]) -> dict[int, Share]:
    """The probability of each end, starting from node 0. `spend` is told of the work on cycles."""
    mass: dict[int, Share] = {0: (1, 1)}

    def add(target: int, ways: int, whole: int) -> None:
        if target in mass:
            earlier, its_whole = mass[target]
            if its_whole != whole:
                common = math.gcd(whole, its_whole)
                ways, earlier = ways * (its_whole // common), earlier * (whole // common)
                whole *= its_whole // common
            ways += earlier
        mass[target] = ways, whole

    for part in reversed(list(_components(edges))):
        node = part[0]
        if len(part) > 1 or node in edges[node]:
            entering = {node: Fraction(*mass.pop(node)) for node in part if node in mass}
            for target, share in _through_cycle(edges, part, entering, spend).items():
                add(target, share.numerator, share.denominator)
        elif edges[node]:
            ways, whole = mass.pop(node)
            if whole > _WORTH_REDUCING:
                ways, whole = Fraction(ways, whole).as_integer_ratio()
            whole *= sum(edges[node].values())
            for target, weight in edges[node].items():
                add(target, ways * weight, whole)
    return mass


def _components(edges: Edges) -> Iterator[list[int]]:
    """Tarjan's algorithm, without recursion: each part comes after all that it leads to."""
    finished = len(edges) + 1
    number, low = [0] * len(edges), [0] * len(edges)
    number[0] = low[0] = count = 1
    stack, path = [0], [(0, iter(edges[0]), 0)]
    while path:
        node, successors, height = path[-1]
        for other in successors:
            if not number[other]:
                count += 1
                number[other] = low[other] = count
                path.append((other, iter(edges[other]), len(stack)))
                stack.append(other)
                break
            low[node] = min(low[node], number[other])
        else:
            path.pop()
            if low[node] == number[node]:
                part, stack[height:] = stack[height:], []
                for member in part:
                    number[member] = finished
                yield part
            else:
                low[path[-1][0]] = min(low[path[-1][0]], low[node])


def _through_cycle(
    edges: Edges, part: list[int], entering: dict[int, Fraction], spend: Callable[[int], None]
) -> dict[int, Fraction]:
    out = {_ENTRY: entering}
    for node in part:
        total = sum(edges[node].values())
        out[node] = {target: Fraction(weight, total) for target, weight in edges[node].items()}
    into: dict[int, set[int]] = {node: set() for node in part}
    for node, targets in out.items():
        for target in targets.keys() & into.keys():
            into[target].add(node)

    def cost(node: int) -> int:
        return len(into[node]) * len(out[node])

    # The node that makes the fewest new edges goes first.
    queue = sorted((cost(node), node) for node in part)
    while queue:
        promised, node = heapq.heappop(queue)
        if cost(node) > promised:
            heapq.heappush(queue, (cost(node), node))
            continue
        bits = max((chance.denominator.bit_length() for chance in out[node].values()), default=0)
        spend(cost(node) * (1 + bits // _BITS_PER_WORK))
        onward, sources = out.pop(node), into.pop(node) - {node}
        leaves = 1 - onward.pop(node, 0)
        if not leaves:
            raise Endless(node)
        for source in sources:
            share = out[source].pop(node) / leaves
            for target, chance in onward.items():
                out[source][target] = out[source].get(target, 0) + share * chance
        for target in onward.keys() & into.keys():
            into[target] = into[target] - {node} | sources
    return out[_ENTRY]
