"""The geometry of a map, as `rulelang.hexes` and `rulelang.areas` have it."""

from __future__ import annotations

from attrs import define

from rulelang.compiled.runtime.comparing import greater, less, lesser
from rulelang.compiled.runtime.lists import holds_word, in_order_of_keys, least_of
from rulelang.compiled.runtime.memory import G, gathered, lasting, pay, push
from rulelang.compiled.runtime.numbers import ratio
from rulelang.compiled.runtime.remembering import recalled_for_good, remember_for_good
from rulelang.compiled.runtime.tables import enter_in, keys_of, look_up, new_table
from rulelang.compiled.runtime.words import give_up, inline, low, middle
from rulelang.program import prices
from rulelang.values import Value

# The numbers under which the runtime's own results are remembered. A book's functions have higher ones.
_DISCS, _LINES, _STEPS, FIRST_FREE_NUMBER = range(1, 5)


@define
class Place:
    neighbours: Value
    on_map: Value = True
    column: Value = 0
    row: Value = 0
    file: Value = 0
    slant: Value = 0
    # Where it comes when places are sorted.
    rank: Value = 0


@define
class Grid:
    hexes: Value
    # Each file from the first, as its first slant and its hexes, with none where the map has a gap.
    first_file: Value
    files: Value
    # The offsets of the six neighbours, clockwise from north.
    offsets: Value
    # -1 if the map lies in rows, and so is mirrored.
    clockwise: Value


@inline
def place_of(hex: Value) -> Value:
    return middle(hex).places[low(hex)]


@inline
def near(hex: Value) -> Value:
    return place_of(hex).neighbours


def hex_column(hex: Value) -> Value:
    return place_of(hex).column


def hex_row(hex: Value) -> Value:
    return place_of(hex).row


@inline
def is_on_map(hex: Value) -> Value:
    return place_of(hex).on_map


def places_in_order(places: Value) -> Value:
    return in_order_of_keys([(place, place_of(place).rank) for place in places])


def hex_beside(origin: Value, x: int, y: int) -> Value:
    """None if the map has none at that offset."""
    grid, place = middle(origin).grid, place_of(origin)
    file = place.file + x - grid.first_file
    if not 0 <= file < len(grid.files):
        return None
    first_slant, hexes = grid.files[file]
    slant = place.slant + y - first_slant
    return hexes[slant] if 0 <= slant < len(hexes) else None


@inline
def hex_length(x: int, y: int) -> int:
    return ((x if x > 0 else -x) + (y if y > 0 else -y) + (x + y if x + y > 0 else -x - y)) >> 1


def distance(a: Value, b: Value) -> Value:
    here, there = place_of(a), place_of(b)
    if here.on_map & there.on_map:
        return hex_length(here.file - there.file, here.slant - there.slant)
    if a == b or holds_word(here.neighbours, b):
        return a != b
    box, other = (b, a) if here.on_map else (a, b)
    return 1 + least_of([distance(door, other) for door in near(box) if is_on_map(door)])


def within(centre: Value, radius: int) -> Value:
    if radius < 0:
        return ()
    key = radius << 32 | low(centre)
    if (found := recalled_for_good(_DISCS, key)) is None:
        found = lasting(disc(centre, radius))
        remember_for_good(_DISCS, key, found)
    pay(prices.ITEM_LOOKED_UP * len(found if is_on_map(centre) else middle(centre).grid.hexes))
    return found


def disc(centre: Value, radius: int) -> Value:
    """Nearest first, and then by number."""
    hexes = middle(centre).grid.hexes
    if is_on_map(centre) and radius < len(hexes) and 3 * radius * radius < len(hexes):
        span = range(-radius, radius + 1)
        hexes = [hex for x in span for y in span if (hex := hex_beside(centre, x, y)) is not None]
    elif not is_on_map(centre) and not any(is_on_map(hex) for hex in near(centre)):
        hexes = ()
    pairs = [(hex, (steps, hex)) for hex in hexes if 0 < (steps := distance(centre, hex)) <= radius]
    return (centre, *in_order_of_keys(pairs))


def way_between(a: Value, b: Value) -> Value:
    here, there = place_of(a), place_of(b)
    if not (here.on_map and there.on_map):
        give_up()
    return there.file - here.file, there.slant - here.slant


def opposite(hex: Value, centre: Value) -> Value:
    if not (is_on_map(hex) and is_on_map(centre) and holds_word(near(centre), hex)):
        return None
    x, y = way_between(hex, centre)
    return hex_beside(centre, x, y)


def side_of(hex: Value, direction: int) -> Value:
    return middle(hex).grid.offsets[direction % 6]


def neighbour(hex: Value, direction: int) -> Value:
    x, y = side_of(hex, direction)
    return hex_beside(hex, x, y) if is_on_map(hex) else None


def turn(hex: Value, a: Value, b: Value) -> Value:
    """Above 0 if the second points clockwise of the first, by less than half a circle."""
    return (a[0] * b[1] - a[1] * b[0]) * middle(hex).grid.clockwise


def is_between(hex: Value, first: Value, way: Value, last: Value) -> bool:
    return bool(turn(hex, first, way) >= 0 and turn(hex, way, last) > 0)


def corner_before(hex: Value, side: int) -> Value:
    a, b = side_of(hex, side - 1), side_of(hex, side)
    return a[0] + b[0], a[1] + b[1]


def bearing(a: Value, b: Value) -> Value:
    way = way_between(a, b)
    for side in range(6):
        if is_between(a, corner_before(a, side), way, corner_before(a, side + 1)):
            return side
    return give_up()


def arc(centre: Value, first: int, last: int, radius: int) -> Value:
    if not is_on_map(centre):
        give_up()
    hexes = within(centre, radius)
    pay(6 * prices.ITEM_VISITED * len(hexes))
    return [hex for hex in hexes if is_in_arc(centre, first, last, way_between(centre, hex))]


def is_in_arc(centre: Value, first: int, last: int, way: Value) -> bool:
    if turn(centre, side_of(centre, last), way) == 0 and turn(centre, side_of(centre, last - 1), way) > 0:
        return True
    return any(
        is_between(centre, side_of(centre, side), way, side_of(centre, side + 1))
        for side in range(first, first + (last - first) % 6)
    )


def line(a: Value, b: Value) -> Value:
    return [hexes for step in steps_of_line(a, b) if len(hexes := hexes_at(a, step))]


def crossed(a: Value, b: Value) -> Value:
    return [
        hex
        for step in steps_of_line(a, b)
        if len(step) == 1 and (hex := hex_beside(a, step[0][0], step[0][1])) is not None
    ]


def alongside(a: Value, b: Value) -> Value:
    return [hexes for step in steps_of_line(a, b) if len(step) == 2 and len(hexes := hexes_at(a, step)) == 2]


def hexes_at(origin: Value, offsets: Value) -> Value:
    """Of one offset or two, by number."""
    hexes = [hex for x, y in offsets if (hex := hex_beside(origin, x, y)) is not None]
    return (hexes[1], hexes[0]) if len(hexes) == 2 and hexes[1] < hexes[0] else hexes


def steps_of_line(a: Value, b: Value) -> Value:
    """For each, the offsets of the one hex or two that the line is in."""
    x, y = way_between(a, b)
    pay(hex_length(x, y) * hex_length(x, y) * prices.ITEM_VISITED)
    if (steps := recalled_for_good(_LINES, (x << 24) + y)) is None:
        steps = lasting(traced_line(a, x, y))
        remember_for_good(_LINES, (x << 24) + y, steps)
    return steps


def traced_line(hex: Value, goal_x: int, goal_y: int) -> Value:
    stretches, found, count = new_table(), new_table(), 0
    enter_in(found, (0, 0), 0)
    while count < found.size:
        offset = keys_of(found)[count]
        start, end = stretch_in(offset, goal_x, goal_y)
        if less(start, end):
            enter_in(stretches, (start, end), (*look_up(stretches, (start, end), ()), offset))
        for x, y in () if less(end, start) else middle(hex).grid.offsets:
            enter_in(found, (offset[0] + x, offset[1] + y), 0)
        count += 1
    steps = in_order_of_keys([(look_up(stretches, stretch, ()), stretch) for stretch in keys_of(stretches)])
    return steps[1 : len(steps) - 1]


def stretch_in(hex: Value, goal_x: int, goal_y: int) -> Value:
    """From where to where, as shares of its length, the line is in the hex or on its edge."""
    start, end = 0, 1
    for i, j in ((1, -1), (1, 2), (2, 1)):
        rate, centre = i * goal_x + j * goal_y, i * hex[0] + j * hex[1]
        if rate:
            one, other = ratio(centre - 1, rate), ratio(centre + 1, rate)
            start, end = greater(start, lesser(one, other)), lesser(end, greater(one, other))
        elif not -1 <= centre <= 1:
            return 1, 0
    return start, end


def steps_from(start: Value) -> Value:
    """On a map of areas: those that a way leads to, nearest first, and by index the steps to each."""
    if (known := recalled_for_good(_STEPS, start)) is not None:
        return known
    steps, count = new_table(), 0
    enter_in(steps, start, 0)
    while count < steps.size:
        area = keys_of(steps)[count]
        for other in near(area):
            if look_up(steps, other, None) is None:
                enter_in(steps, other, look_up(steps, area, 0) + 1)
        count += 1
    every = range(len(middle(start).places))
    pay(len(every))
    known = lasting((keys_of(steps), [look_up(steps, start - low(start) + index, None) for index in every]))
    remember_for_good(_STEPS, start, known)
    return known


def area_distance(a: Value, b: Value) -> Value:
    steps = steps_from(a)[1][low(b)]
    if steps is None:
        give_up()
    return steps


def areas_within(centre: Value, radius: int) -> Value:
    (areas, steps), bottom = steps_from(centre), G.stack
    for area in areas:
        if steps[low(area)] > radius:
            break
        push(area)
    pay(prices.ITEM_LOOKED_UP * ((bottom - G.stack) >> 3))
    return gathered(bottom)
