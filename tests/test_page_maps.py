"""Where a page puts the places of a map."""

import math

import browsing
import pytest
from browsing import boxes, texts

browser, tab, show = browsing.browser, browsing.tab, browsing.show


def centres(page, selector):
    return [((x["left"] + x["right"]) / 2, (x["top"] + x["bottom"]) / 2) for x in boxes(page, selector)]


def test_hexes_in_rows_touch_where_the_book_says(show, write):
    book = """
        rulebook "Rows":
        rule 1 "Map":
          enum Terrain: c
          kind Hex:
            hexes odd rows right
            terrain: Terrain
          map Hex.terrain:
            |   | A B |
            | 1 | c c |
            | 2 | c c |
    """
    page = show("render", write("rows.rules", book))
    at = dict(zip(texts(page, ".hex text"), centres(page, ".hex use"), strict=True))
    width = boxes(page, ".hex use")[0]["right"] - boxes(page, ".hex use")[0]["left"]
    assert at["A2"][0] < at["A1"][0] < at["B2"][0] and at["A1"][1] == at["B1"][1]
    gaps = [math.dist(at["A1"], at[other]) for other in ("B1", "A2", "B2")]
    assert gaps == pytest.approx([width] * 3, abs=2)


def test_areas_stand_at_their_coordinates(show, write):
    book = """
        rulebook "Points":
        rule 1 "Map":
          kind Town:
            x: Number?
            y: Number?
            draw x, y as position
          roster Town:
            | id   | x    | y   |
            | west | -0.5 | 1   |
            | east | 1.5  | 1   |
            | top  | 0.5  | 0   |
            | box  |      |     |
    """
    west, east, top, box = centres(show("render", write("points.rules", book)), ".area rect")
    assert top[0] == pytest.approx((west[0] + east[0]) / 2, abs=2) and west[1] == east[1] < box[1]
    assert east[0] - west[0] == pytest.approx(2 * (west[1] - top[1]), abs=3)


def test_raids_ground_plan_can_be_read_and_agrees_with_its_links(show):
    page = show("render", "raid_on_iran", "--no-variants")
    sizes = page.eval_on_selector_all(
        ".area", "xs => xs.map(x => x.getAttribute('font-size') * x.getScreenCTM().a)"
    )
    assert min(sizes) > 8
    outlines = page.eval_on_selector_all(
        ".area", "xs => xs.map(x => x.querySelector('polygon')?.getBoundingClientRect().toJSON())"
    )
    ends = page.eval_on_selector_all("[data-mark=near] path", "xs => xs.map(x => x.dataset.ends.split(' '))")
    pairs = [pair for a, b in ends if all(pair := (outlines[int(a)], outlines[int(b)]))]
    assert len(pairs) > 200
    for a, b in pairs:
        assert (
            max(
                a["left"] - b["right"], b["left"] - a["right"], a["top"] - b["bottom"], b["top"] - a["bottom"]
            )
            < 3
        )
