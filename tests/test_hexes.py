"""The geometry of hex maps, held against plain searches and plane geometry, and the commands on a map."""

import math
import random
from fractions import Fraction

import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from rulelang import hexes
from rulelang.numbering import STAGGERS, Numbering, Stagger

BOOKS = ROOT / "tests" / "language" / "hexes"
LABELS = [f"{number:02}" for number in range(14)]
NUMBERS = [column + row for column in LABELS for row in LABELS]
GRIDS = {x: hexes.Grid("Hex", Numbering(Stagger.of(x), LABELS, LABELS), NUMBERS) for x in STAGGERS}
# Away from the edges, so that no line leaves the map.
INNER = [number for number in NUMBERS if all(0 < int(part) < 13 for part in (number[:2], number[2:]))]


def pairs_among(numbers):
    return st.builds(
        lambda stagger, a, b: (GRIDS[stagger].by_number[a], GRIDS[stagger].by_number[b]),
        st.sampled_from(STAGGERS),
        st.sampled_from(numbers),
        st.sampled_from(numbers),
    )


pairs = pairs_among(INNER)
quick = settings(max_examples=150, derandomize=True, deadline=None)


def centre(hex):
    is_odd, in_rows = hex.grid.stagger
    if in_rows:
        return hex.column + (hex.row % 2 == is_odd) / 2, hex.row * math.sqrt(3) / 2
    return hex.column * math.sqrt(3) / 2, hex.row + (hex.column % 2 == is_odd) / 2


def angle(a, b):
    """In degrees, clockwise from the first side's direction."""
    (x, y), (u, v) = centre(a), centre(b)
    return round(math.degrees(math.atan2(u - x, y - v)) - 30 * a.grid.stagger.in_rows, 6) % 360


@pytest.mark.parametrize(("low", "steps"), list(zip(STAGGERS, [1, 2, 1, 2], strict=True)))
def test_parity_decides_how_far_0202_is_from_0101(low, steps):
    assert hexes.distance(*(GRIDS[low].by_number[number] for number in ("0101", "0202"))) == steps


@quick
@given(pairs)
def test_distance_is_symmetric_and_is_the_number_of_steps(pair):
    a, b = pair
    rings = [{a}]
    while b not in rings[-1]:
        rings.append(rings[-1] | {near for hex in rings[-1] for near in hex.near})
    assert hexes.distance(a, b) == hexes.distance(b, a) == len(rings) - 1
    assert hexes.within(a, len(rings) - 1) == tuple(
        sorted(rings[-1], key=lambda hex: (hexes.distance(a, hex), hex.name))
    )


@quick
@given(pairs)
def test_neighbours_are_one_hex_width_away_and_face_each_other(pair):
    hex = pair[0]
    assert len(set(hex.near)) == 6
    for direction, near in zip(hex.grid.stagger.sides, hex.near, strict=True):
        assert math.dist(centre(hex), centre(near)) == pytest.approx(1)
        assert math.dist(centre(near), centre(hexes.opposite(near, hex))) == pytest.approx(2)
        assert hex.grid.numbering.around(hex.name)[direction] == near.name


@quick
@given(pairs_among(NUMBERS), st.integers(0, 5), st.integers(0, 5))
def test_directions_agree_with_a_protractor_at_the_edge_too(pair, first, last):
    a, b = pair
    expected = [hex for hex in a.near if angle(a, hex) == 60 * first]
    assert [hexes.neighbour(a, first)] == (expected or [None])
    if a is not b:
        assert hexes.bearing(a, b) == (angle(a, b) + 30) % 360 // 60
    span = (last - first) % 6 * 60
    inside = [hex for hex in hexes.within(a, 4)[1:] if (angle(a, hex) - 60 * first) % 360 <= span]
    assert list(hexes.arc(a, first, last, 4)) == inside


@quick
@given(pairs_among(NUMBERS))
def test_the_edge_of_the_map_does_not_change_what_a_line_crosses(pair):
    a, b = pair
    labels = [f"{number:02}" for number in range(18)]
    larger = hexes.Grid(
        "Hex", Numbering(a.grid.stagger, labels, labels), [x + y for x in labels for y in labels]
    )
    steps = hexes.line(*(larger.find(hex.column + 2, hex.row + 2) for hex in pair))
    steps = [tuple(a.grid.find(hex.column - 2, hex.row - 2) for hex in step) for step in steps]
    assert hexes.crossed(a, b) == tuple(step[0] for step in steps if len(step) == 1 and all(step))
    assert hexes.alongside(a, b) == tuple(step for step in steps if len(step) == 2 and all(step))


@quick
@given(pairs)
def test_sight_is_the_same_both_ways(pair):
    a, b = pair
    assert hexes.line(a, b) == hexes.line(b, a)[::-1]


@settings(quick, max_examples=25)
@given(pairs)
def test_a_line_has_the_hexes_nearest_to_each_point_along_it(pair):
    a, b = pair
    (x, y), (u, v), steps, found = centre(a), centre(b), 2003, [(a,)]
    for share in ((step + 0.31) / steps for step in range(steps)):
        point = x + (u - x) * share, y + (v - y) * share
        gaps = {hex: math.dist(point, centre(hex)) for hex in hexes.within(found[-1][0], 2)}
        nearest = tuple(sorted((h for h in gaps if gaps[h] < min(gaps.values()) + 1e-9), key=repr))
        found += [nearest] * (nearest != found[-1])
    assert hexes.line(a, b) == tuple(found[1:-1])


@pytest.mark.parametrize("seed", range(8))
def test_reach_and_routes_agree_with_a_plain_search(ask, tmp_path, seed):
    chance, low = random.Random(seed), STAGGERS[seed % 4]
    prices = ["0", "1/2", "1", "1", "3", "2/7", "none", "-"]
    cells = {number: chance.choice(prices) for number in NUMBERS} | {"0505": "1"}
    rows = (f"  | {r} | {' '.join(cells[c + r] for c in LABELS)} |" for r in LABELS)
    book = tmp_path / "maze.rules"
    book.write_text(
        f'rulebook "Maze":\nkind Hex:\n  hexes {low}\n  price: Number?\n'
        f"map Hex.price:\n  | | {' '.join(map(str, range(14)))} |\n" + "\n".join(rows) + "\n"
        "def pay(from: Hex, to: Hex) -> Number? = to.price\n"
        "def paid(h: Hex) = sum(x.price for x in route(0505, h, pay()) if x.price != none)\n"
    )
    best, edges = {"0505": 0}, [(a.name, b.name) for a in GRIDS[low].hexes for b in a.near]
    while better := {
        b: best[a] + Fraction(cells[b])
        for a, b in edges
        if a in best and cells[b] not in ("none", "-") and best[a] + Fraction(cells[b]) < best.get(b, 999)
    }:
        best |= better
    query = '["{h} {route_cost(0505, h, pay())} {paid(h)}" for h in reach(0505, 3.5, pay())]'
    found = [item.split() for item in ask("eval", book, query)["value"][1:-1].split(", ")]
    assert sorted(found) == sorted([h, str(cost), str(cost)] for h, cost in best.items() if cost <= 3.5)
    assert found == sorted(found, key=lambda item: Fraction(item[1]))


def test_a_diff_reports_just_the_hexes_and_hexsides_that_an_erratum_changes(ask):
    changes = ask("diff", BOOKS / "errata.rules", exit=1)["changes"]
    assert sorted((c["path"], c["old"], c["new"], *c["layers"]) for c in changes if c["affects_play"]) == [
        ("Hex.river[0101/0102]", "true", "false", "erratum survey"),
        ("Hex.river[0403/0404]", "false", "true", "erratum survey"),
        ("Hex.terrain[0301]", "rough", "clear", "erratum survey"),
        ("Hex.terrain[0302]", "rough", "clear", "erratum survey"),
        ("Hex.town[0201]", "false", "true", "erratum survey"),
    ]


def test_a_search_names_the_stand_in_that_it_rests_on_but_not_each_step(run):
    output = run("eval", BOOKS / "library.rules", "destinations(foot) + reach(0101, 2, overland())").stdout
    assert "map Hex.terrain" in output
    assert "step_cost" not in output


SKIRMISH = f"""
rulebook "Skirmish":
  amends "{BOOKS / "library.rules"}"
rule 2 "Play":
  hide fog(u: Unit): u.at from red if u.side == blue and hidden
  const hidden = HIDDEN
  phase game:
    move_unit(foot)
    end "{{foot.at}}"
"""


@pytest.mark.parametrize("hidden", ["false", "true"])
def test_a_player_is_shown_the_part_of_the_map_that_matters(run, tmp_path, snapshot, hidden):
    (book := tmp_path / "skirmish.rules").write_text(SKIRMISH.replace("HIDDEN", hidden))
    played = run("play", book, "--human", "red", "--save", tmp_path / "save", typed=["map guard", "0302"])
    assert "Result: 0302" in played.stdout
    assert ("!Guard" in played.stdout) == (hidden == "false")
    assert played.stdout[played.stdout.index("The position") : played.stdout.index("Result")] == snapshot


def test_bots_leave_an_action_for_humans_alone(ask):
    book = BOOKS.parent / "actions" / "for_humans.rules"
    assert ask("simulate", book, "--games", 20, "--bot", "random")["results"] == {"Played out": 20}
    assert ask("odds", book, "game()", "--choices", "random")["outcomes"] == [
        {"value": "Played out", "probability": "1"}
    ]


def test_designations_and_a_map_in_rows_work_at_the_prompt(run, write, snapshot):
    book = """
        rulebook "Rows":
          sides red, blue
          use hex_game
        rule 1 "Play":
          enum Terrain: clear
          kind Hex:
            hexes odd rows right
            terrain: Terrain
            river: [Hex] mutual
          map Hex.terrain(c = clear):
            |   | A B C |
            | 1 | c c c |
            | 2 | c c c |
          map Hex.river:
            | Brook | A1/E SE |
          kind Unit:
            side: Side
            at: Hex?
          roster Unit:
            | id     | side | at |
            | 2      | red  | A1 |
            | 2/7    | red  | A2 |
            | 3 Army | red  | C1 |
            | 12     | red  | C2 |
          action march(unit in Unit, to in adjacent(unit.at)) during game:
            unit.at = to
          phase game:
            offer red
            end "{[u.at for u in Unit]}"
    """
    typed = [
        "map B1",
        "march 3 Army B1",
        "march 2/7 B2",
        "march",
        "12",
        "C1",
        "march",
        "2",
        "=2",
        "A2",
        "pass",
    ]
    said = run("play", write("rows.rules", book), "--human", "red", "--save", "save", typed=typed).stdout
    assert "Result: A2, B2, B1, C1" in said and "`2` is both an id and a place in the list" in said
    assert said[said.index("+---") : said.index("~ river")] == snapshot
