"""`render` and `diff --html`, as a reader meets them in Chromium."""

import os
import re
import subprocess
import sys
from fractions import Fraction
from itertools import combinations

import browsing
import pytest
from browsing import boxes, modify, odds, sixths, texts
from conftest import ROOT

from rulelang.analysis.diff import compare
from rulelang.books import shipped
from rulelang.cli.output import load
from rulelang.diagnostics import RulesError
from rulelang.report.pages import diff_page, rulebook_page
from rulelang.report.pages.areas import area_map
from rulelang.report.pages.names import Names

browser, tab, show = browsing.browser, browsing.tab, browsing.show


@pytest.mark.parametrize("book", shipped())
def test_a_shipped_books_page_is_whole_and_fits_a_phone_and_paper(show, book):
    page = show("render", book, "--no-variants")
    ids = page.eval_on_selector_all("[id]", "xs => xs.map(x => x.id)")
    targets = page.eval_on_selector_all("a", "xs => xs.map(x => x.getAttribute('href').slice(1))")
    assert len(ids) == len(set(ids)) and set(targets) <= set(ids)
    assert {id for id in ids if id.startswith(("rule-", "chart-"))} <= set(targets)
    assert not texts(page, "#rules .number")[0].startswith("hex."), "a library's rules come last"
    assert page.locator("#sequence .phase").count() > 1 and page.locator(".chart .outcome").count() > 0
    shown = " ".join(
        texts(page, "#sequence, .chart, .modifiers, .limits, .roster, .map, .marks b, .doubtful")
    )
    assert re.findall(r"\S*(?:\w_\w|[=!]=|[a-z][(\[]\w|\w\.\.\w)\S*", shown) == [], "none of it is source"
    assert "How the bot" not in page.text_content("body")
    areas = boxes(page, ".area rect")
    for a, b in combinations(areas, 2):
        assert (
            a["right"] < b["left"]
            or b["right"] < a["left"]
            or a["bottom"] < b["top"]
            or b["bottom"] < a["top"]
        )
    for media, width in (("screen", 380), ("print", 688)):  # The second is A4, less its margins.
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, media


def test_the_parts_of_a_living_rulebook(show):
    page = show("render", "outpost_errata+long_raid")
    assert texts(page, "#rules .rule .number") == ["1", "2", "3", "4", "4.1", "5", "5.1", "6", "6.1"]
    assert "lasts 8 turns" in texts(page, "#rule-3 p")[0]
    assert texts(page, "#sequence .phase > .stage") == [
        "Player turn (Raider) [3]",
        "Fire phase [5]",
        "Movement phase [4]",
        "Rally phase [6.1]",
        "Player turn (Garrison) [3]",
    ]
    assert texts(page, "#sequence .frame > .stage") == ["Repeated [3]", "In some cases [3]"]
    assert texts(page, "#sequence .actions") == ["shoot", "advance"]
    assert texts(page, "#chart-fire_table .modifiers .amount") == ["-1", "+2", "-2"]
    assert texts(page, "#chart-fire_table .modifiers .cite") == ["5", "5", "5.1"]
    assert boxes(page, ".chart .modifiers")[0]["top"] > boxes(page, ".chart .grid")[0]["bottom"]
    assert texts(page, "#marks li") == [
        "2 Unit. The counter sheet is lost.",
        "5 Fire table, die 5, 6 or more men: read as -3",
    ]
    assert texts(page, ".variant .rule h4") == ["7 Darkness", "8 Marksmen"]
    assert 'Modifier, "before the alarm": should read +1, not +2.' in texts(page, "#variant-sniper .entry")
    page.click("[id='rule-4.1'] p a")
    assert texts(page, ":target > h3") == ["4 Movement"]


def test_a_phase_is_set_out_where_it_ordinarily_comes_and_spelt_as_the_text_has_it(show, write):
    book = '''
        rulebook "Turns":
          sides us, them
        rule 1 "Turns":
          """Turn by turn, the US moves. Each turn may be interrupted."""
          var interrupted: Bool = false
          phase game:
            if interrupted:
              us_turn()
            us_turn()
            end "Over"
          phase us_turn:
            supply()
          phase supply:
            pass
    '''
    page = show("render", write("turns.rules", book))
    assert texts(page, "#sequence > ol > li") == [
        "In some cases [1] US turn [1] as below",
        "US turn [1] Supply [1]",
    ]


CHARTS = """
    rulebook "Charts":
      sides a, b
    rule 1 "Charts":
      enum Sky: fair, rain
      modifiers luck():
        omen: +1
      modifiers flank():
        left: +1
      modifiers unrelated():
        idle: +1
      table weather(month: 1..2, die: Int) -> Sky inverted:
        | month | fair | rain |
        | 1     | 1..4 | 5..6 |
        | 2     | 1    | 2..6 |
      table summed(total: Int, men: Int) -> Sky:
        | total | 1    | 2    |
        | 2..3  | fair | fair |
        | 4..12 | rain | fair |
      table halved(die: Int) -> Sky:
        | die  | sky  |
        | 0..1 | fair |
        | 2..3 | rain |
      table needed(men: Int) -> Int:
        | men | roll |
        | 1   | 6    |
        | 2   | 3    |
      def capped(n: Int) -> Int = max(2, min(n, 12))
      procedure look(total: Int) -> Sky:
        let by = flank()
        return summed[capped(total), 1 shift by]
      procedure all_of_them() -> Bool:
        var total = roll d6 + roll d6
        total += luck()
        let skies = [look(total), weather[1, roll d6], halved[floor((roll d6) / 2)]]
        return needed[1] <= roll d6 + luck() and unrelated() > 0
"""


def test_a_charts_dice_and_modifiers_are_found_from_its_look_ups(show, write):
    page = show("render", write("charts.rules", CHARTS))
    assert texts(page, "#chart-summed caption") == ["Luck for the total", "Flank for the column"]
    assert texts(page, ".rule > .modifiers caption") == ["Unrelated"]
    assert odds(page, "summed") == {"fair": Fraction(3, 36), "rain": Fraction(33, 36)}
    modify(page, "summed", -2)
    assert odds(page, "summed") == {"fair": Fraction(10, 36), "rain": Fraction(26, 36)}
    page.hover("#chart-weather tbody tr:nth-child(2) td")
    assert odds(page, "weather") == sixths(fair=1, rain=5)
    assert odds(page, "needed") == sixths(**{"1": 1, "2": 4})
    modify(page, "needed", 1)
    assert odds(page, "needed") == sixths(**{"1": 2, "2": 5})
    assert page.locator("#chart-halved .odds").count() == 0, "a halved die is not a d6"


def test_since_marks_what_changed_and_nothing_else(show):
    page = show("render", "outpost_errata+long_raid", "--since", "outpost", "--no-variants")
    assert texts(page, ".rule.changed .number") == ["3", "4.1", "5"]
    assert texts(page, ".rule.new .number") == ["5.1", "6.1"]
    assert (texts(page, "#rule-3 p del"), texts(page, "#rule-3 p ins")) == (["6"], ["8"])
    assert texts(page, ".grid .changed") == ["NE -1"] and texts(page, ".grid del") == ["NE"]
    assert texts(page, ".chart .modifiers .changed .amount") == ["-2"]
    assert texts(page, "#sequence .changed .name") == ["Rally phase"]
    assert [x.partition("]")[0] for x in texts(page, "#errata h4")] == ["[3, 4.1", "[5", "[5", "[5.1"]
    entry = texts(page, "#errata .erratum:has-text('Fire table, roll of 4') li")
    assert entry == ["Fire table, die 4, 1-2 men: should read -1, not NE."]

    page = show("render", "outpost", "--since", "outpost", "--no-variants")
    assert texts(page, "main .changed, main .new, main ins, main del, .erratum") == []


def test_deleted_renumbered_and_repeated_rules_keep_their_places(show, write):
    book = 'rulebook "B":\n  sides a, b\n' + "".join(
        f'rule {number} "{title}":\n  """{text}"""\n'
        for number, title, text in [
            ("7.9", "Ninth", "See [7.10]."),
            ("7.10", "Tenth", "Words."),
            ("8", "Old", "Soon gone."),
            ("9", "Twin", "One."),
            ("9", "Other twin", "Two."),
        ]
    )
    later = book.replace('rule 8 "Old":\n  """Soon gone."""\n', "") + "erratum e:\n  renumber 7.10 as 10\n"
    page = show("render", write("new.rules", later), "--since", write("old.rules", book))
    assert texts(page, ".rule h3, .rule h4") == [
        "7.9 Ninth",
        "8 Old deleted",
        "9 Twin",
        "9 Other twin",
        "10 Tenth changed",
    ]
    assert texts(page, ".rule.deleted del") == ["Soon gone."]
    assert texts(page, "[id='rule-7.9'] p a[href='#rule-10']") == ["[10]"]
    page.click("nav a:has-text('Other twin')")
    assert texts(page, ":target p") == ["Two."]


def test_an_included_rule_joins_its_chapter_and_a_variant_tells_only_its_own_changes(show, write):
    write("charts.rules", 'rule 1.2 "Chart":\n  const late = 1\n')
    book = """
        rulebook "Order":
          sides a, b
        rule 1.1 "First":
          const early = 1
        rule 2 "Second":
          const middle = 1
        rule 1.9 "Misprinted here":
          const odd = 1
        include "charts.rules"
        variant two requires one:
          set late = 2
        variant one:
          set early = 2
        rule 3 "Only with one" with one:
          const extra = 1
    """
    page = show("render", write("order.rules", book))
    assert texts(page, "#rules .number") == ["1.1", "1.2", "2", "1.9"]
    assert texts(page, "#variant-one .entry") == ["Early: should read 2, not 1."]
    assert texts(page, "#variant-two .entry") == ["Late: should read 2, not 1."]
    assert texts(page, "#variant-one .rule h4") == ["3 Only with one"]
    assert "It brings with it: One." in texts(page, "#variant-two > p")


def test_a_ring_road_does_not_fold_a_map():
    code = load("raid_on_iran")
    drawn = area_map(Names(code), code.program.kinds["Area"], set())
    edges = {edge for links in drawn.links if not links.is_dense for edge in links.edges}

    def is_left(*corners):
        a, b, c = (drawn.areas[corner] for corner in corners)
        return (b.x - a.x) * (c.y - a.y) > (b.y - a.y) * (c.x - a.x)

    def parts(line, other):
        return not {*line} & {*other} and is_left(*line, other[0]) != is_left(*line, other[1])

    assert sum(parts(a, b) and parts(b, a) for a, b in combinations(edges, 2)) < 230


def test_a_map_of_areas_draws_each_link_between_its_ends(show, write):
    amended = write("road.rules", "erratum e:\n  set keep.terrain = woods\n")
    page = show("render", f"outpost+{amended}", "--since", "outpost", "--no-variants")
    centres = {
        name: (box["left"] + box["width"] / 2, box["top"] + box["height"] / 2)
        for name, box in zip(texts(page, ".area text"), boxes(page, ".area rect"), strict=True)
    }

    def ends(box):
        return {
            name
            for name, (x, y) in centres.items()
            if min(abs(x - box["left"]), abs(x - box["right"])) < 3
            and min(abs(y - box["top"]), abs(y - box["bottom"])) < 3
        }

    links = [{"Road", "Copse"}, {"Road", "Yard"}, {"Copse", "Yard"}, {"Yard", "Keep"}]
    assert list(map(ends, boxes(page, ".drawing .links path"))) == links
    assert texts(page, ".area.changed text") == ["Keep"]
    assert texts(page, ".roster .changed") == ["building woods"]
    page.hover(".area:has(text:text-is('Keep'))")
    assert texts(page, ".area.lit text") == ["Yard", "Keep"]


def test_numbered_tracks_and_regions_make_a_map(show, write):
    book = """
        rulebook "Tracks":
          sides a, b
        rule 1 "Map":
          enum Region: north, south
          kind Road:
            start: Space
            regions: [Region]
            draw start, regions as ends
          kind Space:
            road: Road?
            number: Int = 0
            region: Region?
            draw road, number as track
            draw region as links
          kind Unit:
            at: Space
          roster Road:
            | id   | start | regions |
            | high | camp  | north   |
          roster Space:
            | id   | road | number | region |
            | camp |      |        |        |
            | far  | high | 2      |        |
            | near | high | 1      |        |
            | town |      |        | north  |
          procedure go(unit: Unit):
            unit.at = town
    """
    page = show("render", write("tracks.rules", book))
    names = texts(page, ".area text")
    ends = page.eval_on_selector_all("[data-ends]", "xs => xs.map(x => x.dataset.ends.split(' '))")
    links = [" ".join(names[int(end)] for end in pair) for pair in ends]
    assert links == ["Camp Near", "Near Far", "Far North", "Town North"]
    page = show("render", write("plain.rules", book.replace("draw ", "# draw ")))
    assert page.locator(".map").count() == 0, "nothing is guessed from the types of fields"


def test_only_the_changed_fields_of_a_record_are_marked(show, write):
    book = """
        rulebook "Years":
          sides a, b
        rule 1 "Income":
          record Income:
            men: Int
            guns: Int
          table income(year: Int) -> Income:
            | year | men | guns |
            | 1..2 | 8   | 3    |
    """
    later = book.replace(
        "| 1..2 | 8   | 3    |", "| 1 | 8 | 3 |\n            | 2 | 9 | 3 |\n            | 3 | 1 | 2 |"
    )
    page = show("render", write("new.rules", later), "--since", write("old.rules", book))
    assert texts(page, ".grid .changed") == ["8 9", "1", "2"]


def test_a_change_stands_under_its_rule_and_cites_the_rule_that_made_it(show, write):
    book = '''
        rulebook "B":
          sides a, b
        rule 1 "Fire":
          """Roll one die."""
          const range = 2
          def bonus() -> Int = 1
          table fire(die: d6 clamp) -> Int:
            | die  | loss |
            | 1..6 | 1    |
          procedure shoot() -> Int:
            return fire[roll d6 + bonus()]
        rule 2 "Gone":
          """Soon."""
        erratum e "Longer":
          reword 1 """Roll a die."""
          remove rule 2
          rule 3 "Rifles":
            set range = 3
            modifier bonus.rifles: +2
    '''
    page = show("render", write("b.rules", book), "--since", "b.rules@printed")
    assert texts(page, "#rule-1 > p del, #rule-1 > p ins") == ["one", "a"]
    assert texts(page, "#chart-fire .modifiers :is(caption, .amount)") == [
        "Bonus for the die · starts from 1",
        "+2",
    ]
    assert texts(page, ".rule.deleted .number") == ["2"]
    page = show("diff", "b.rules", exit=1)
    assert texts(page, ".change-group:has(h4:has-text('Fire')) .entry:has-text('range') .source") == [
        "Longer [3]"
    ]


def test_an_amending_file_keeps_its_title_and_credits(show, write):
    house = '''
        rulebook "House rules":
          """By the club. See [5]."""
          amends "outpost"
        rule 9 "Tea":
          """At four."""
    '''
    page = show("render", write("house.rules", house), "--no-variants")
    assert texts(page, "header h3, header h3 + p") == ["As amended: House rules", "By the club. See [5]."]
    assert texts(page, "#rule-9 .source") == ["House rules"]


@pytest.mark.parametrize("low", ["odd", "even"])
def test_a_hex_map_has_its_columns_hexsides_and_routes(show, write, low):
    book = f"""
        rulebook "Hexes":
          sides a, b
        rule 1 "Map":
          enum Terrain: clear, woods
          kind Hex:
            hexes {low} columns low
            terrain: Terrain
            name: Text = ""
            river: [Hex] mutual
            road: [Hex] mutual
          map Hex.terrain(c = clear, w = woods):
            |    | 01 02 03 |
            | 01 | c  w  -  |
            | 02 | c  c  w  |
          map Hex.name:
            | Ashby | 0302 |
          map Hex.river:
            | Wye | 0101/0102 |
          map Hex.road:
            | Lane | 0201-0202 |
          roster Hex:
            | id  | terrain | adjacent |
            | far | clear   | 0302     |
        erratum felled:
          set Hex.terrain[0302] = clear
    """
    page = show("render", write("hexes.rules", book), "--since", "hexes.rules@printed")
    at = dict(zip(texts(page, ".hex text"), boxes(page, ".hex use"), strict=True))
    assert list(at) == ["0101", "0102", "0201", "0202", "0302"]
    drop = (at["0101"]["top"] - at["0201"]["top"]) / at["0101"]["height"]
    assert drop == pytest.approx(0.5 if low == "odd" else -0.5, abs=0.05)
    fills = page.eval_on_selector_all(".hex use", "xs => xs.map(x => x.getAttribute('fill'))")
    assert [fill == fills[0] for fill in fills] == [True, True, False, True, True]
    (river,), (road,) = boxes(page, ".drawing .hexside path"), boxes(page, ".drawing .route path")
    assert river["width"] > river["height"] and river["top"] == pytest.approx(at["0102"]["top"], abs=3)
    assert road["height"] > road["width"] and at["0201"]["top"] < road["top"] < at["0202"]["top"]
    (ring,) = boxes(page, ".hexes .changed")
    assert at["0302"]["left"] < ring["left"] < ring["right"] < at["0302"]["right"]
    assert "Off the map: Far (next to 0302)." in texts(page, ".map p")
    assert page.is_visible(".drawing text:text-is('Ashby')")
    page.uncheck(".legend label:has-text('name') input")
    assert not page.is_visible(".drawing text:text-is('Ashby')")


def test_print_leaves_out_the_controls_and_gives_the_errata_a_sheet_of_their_own(show):
    page = show("render", "outpost_errata", "--since", "outpost", "--no-variants")
    page.emulate_media(media="print")
    assert page.locator(":is(input, select, .mechanics, .odds, .toolbar):visible").count() == 0
    assert page.is_visible(".grid") and page.is_visible("nav") and page.is_visible(".drawing")

    def sheets():
        return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A0")))

    assert sheets() == 2
    page.evaluate("document.querySelector('#errata').remove()")
    assert sheets() == 1


def test_a_diff_has_changed_charts_side_by_side_with_plots(show):
    page = show(
        "diff",
        "outpost_errata",
        "--odds",
        "fire(alpha, guard)",
        "--witness",
        "--games",
        2,
        "--jobs",
        1,
        exit=1,
    )
    before, after = boxes(page, ".pair .grid")
    assert before["top"] == after["top"] and before["right"] < after["left"]
    assert texts(page, ".pair .grid .changed") == ["NE", "-1"]
    assert texts(page, ".pair .plot figcaption") == ["1–2 men, d6, unmodified"]
    assert texts(page, ".pair .plot tr") == ["NE 66.7% 50.0%", "-1 33.3% 50.0%"]
    widths = [box["width"] for box in boxes(page, ".pair .plot td .bar")]
    assert [width / widths[0] for width in widths] == pytest.approx([1, 3 / 4, 1 / 2, 3 / 4], abs=0.02)
    assert texts(page, "#odds figcaption") == ["fire(alpha, guard)"]
    assert texts(page, "#changes .entry > p:not(.aside)") == [
        "A unit that has fired may not also move that turn.",
        "Fire table, die 4, 1-2 men: should read -1, not NE.",
        'Modifier: add -2 for "target in a building", which applies in place of'
        ' "target in woods or a building".',
    ]
    assert "NE 66.7% → 50.0%" in texts(page, "#changes .entry:has-text('2026-03-01')")[0]
    assert "old new points" in " ".join(texts(page, ".finding:has(h2:text-is('Witness')) pre")[0].split())
    assert "phase: " in texts(page, ".finding:has(h2:text-is('The position of the witness')) pre")[0]
    assert "The keep falls" in texts(page, ".finding:has(h2:text-is('Balance')) pre")[0]


def test_a_plot_is_at_the_least_modifier_that_shows_a_change(show, write):
    old = CHARTS.replace(
        "| 2..3  | fair | fair |", "| 0..1  | fair | fair |\n        | 2..3  | fair | fair |"
    )
    old = old.replace("max(2,", "max(0,")
    new = old.replace("| 0..1  | fair | fair |", "| 0..1  | fair | rain |").replace("halved", "half")
    page = show("diff", write("old.rules", old), write("new.rules", new), exit=1)
    assert texts(page, ".pair h3") == ["Summed rule 1"], "a new name alone changes no chart"
    assert texts(page, ".plot figcaption") == ["Men 2, 2d6 -1"]
    assert sorted(texts(page, ".plot tr")) == ["fair 100.0% 97.2%", "rain 0.0% 2.8%"]


def test_a_books_text_stays_text(show, write):
    words = "</title></script></style></svg>'><b id=oops>x</b> &amp; <!-- <img src=x.png>"
    book = f'''
        rulebook "{words}":
          """{words}"""
          edition "{words}"
          sides a, b
        rule "1'><b id=oops>" "{words}":
          """{words} `{words}`"""
          result Loss:
            odd = "{words}"
            none_at_all = "NE"
          ruling why "{words}"
          table fire(die: d6) -> Loss:
            | die  | loss     |
            | 1..3 | NE       |
            | 4..6 | {words}? |
          kind Zone:
            name: Text
            links: [Zone] mutual
            draw links as links
          standin "{words}"
          roster Zone:
            | id    | name    | links |
            | north | {words} | south |
            | south | {words} |       |
        erratum fix "{words}":
          """{words}"""
          set fire[1..3] = "{words}"
    '''
    name = write("it's & so.rules", book)
    page = show("render", name, "--since", f"{name}@printed")
    assert page.title() == f"{words}: living rules"
    assert texts(page, "h1") == [words] and odds(page, "fire") == {words: 1}
    assert texts(page, ".rule > p")[0] == f"{words} {words}" and words in texts(page, ".area title")[0]
    assert page.locator("#oops, img").count() == 0 and page.locator("script").count() == 1
    page = show("diff", name, exit=1)
    assert words in texts(page, ".plot th") and page.locator("#oops, img").count() == 0


def test_a_page_is_the_same_whatever_the_hash_order(folder):
    for seed in "12":
        command = ["render", "outpost_errata+sniper", "--since", "outpost", "-o", f"{seed}.html"]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-m", "rulelang", *command], env=environment, check=True)
    assert (folder / "1.html").read_bytes() == (folder / "2.html").read_bytes()


def test_a_page_replaces_a_page_but_not_a_rulebook(run, write, folder):
    book = (folder / "outpost.rules").read_text()
    assert "--overwrite" in run("render", "outpost", "-o", "outpost.rules", exit=2).stderr
    run("diff", "outpost_errata", "--html", "outpost.rules", exit=2)
    assert "no folder" in run("render", "outpost", "-o", "absent/page.html", exit=2).stderr
    assert (folder / "outpost.rules").read_text() == book
    run("render", "noughts.rules", "-o", "page.html")
    earlier = (folder / "page.html").read_bytes()
    run("render", write("broken.rules", "rule 1"), "-o", "page.html", exit=2)
    assert (folder / "page.html").read_bytes() == earlier
    run("render", folder / "outpost.rules", "-o", "page.html")
    page = (folder / "page.html").read_text(encoding="utf-8")
    assert "<h1>Outpost</h1>" in page and folder.name not in page, "it must not publish the editor's folders"


@pytest.mark.parametrize(("words", "exit"), [("render outpost -o", 0), ("diff outpost_errata --html", 1)])
def test_a_page_replaces_only_a_page_that_rulelang_wrote(run, write, folder, words, exit):
    own = "<!DOCTYPE html>\n<title>My club</title>\n<p>Made with rulelang</p>"
    command = [*words.split(), write("index.html", own)]
    assert "not a page that rulelang wrote" in run(*command, exit=2).stderr
    assert (folder / "index.html").read_text() == own
    run(*command, "--overwrite", exit=exit)
    run("render", "noughts.rules", "-o", "index.html")
    run(*command, exit=exit)
    assert "Outpost" in (folder / "index.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="This system has no named pipes.")
def test_a_page_can_go_down_a_pipe(run, folder):
    os.mkfifo("pipe")
    with subprocess.Popen(["grep", "-c", "<h1>Outpost", "pipe"], stdout=subprocess.PIPE) as reader:
        try:
            run("render", "outpost", "-o", "pipe")
            assert (folder / "pipe").is_fifo() and reader.communicate(timeout=30)[0] == b"1\n"
        finally:
            reader.kill()


def test_every_small_book_that_loads_has_pages():
    """They have gaps, overlaps, odd axes and every sort of amendment."""
    rendered = 0
    for topic in ("tables", "amend", "layers", "rules", "hexes", "phases"):
        for path in sorted(ROOT.glob(f"tests/language/{topic}/[!_]*.rules")):
            try:
                old, new = load(f"{path}@printed"), load(str(path))
            except RulesError:
                continue
            assert "<h2>Errata sheet</h2>" in rulebook_page(new, old), path
            assert "What has changed" in diff_page(compare(new, old)), path
            rendered += 1
    assert rendered > 50


HELPED = """
    rulebook "Helped":
      sides me
    rule 1 "Play":
      phase game:
        end "Over"
      example "Laid out":
        expect doubled() == 4
    rule HEADING:
      TEXT
      const pieces = 2
      def doubled() -> Int = 2 * pieces
    MORE
    """
PIECES, WORDS = '"examples" "Pieces"', '"""Some words."""'


@pytest.mark.parametrize(
    ("heading", "text", "more", "is_shown"),
    [
        (PIECES, WORDS, "", False),
        ('"props" "Pieces"', "", "", False),
        ('"props" "Pieces"', WORDS, "", True),
        ('2 "Pieces for examples"', "", "", True),
        (PIECES, 'example "Printed":\n        expect pieces == 2', "", True),
        (PIECES, WORDS, 'rule 2 "Quoted":\n      """There are {pieces}."""', True),
        (PIECES, WORDS, "var score: Int = doubled()", True),
        (PIECES, WORDS, 'variant more "More":\n      replace phase game:\n        end "{doubled()}"', True),
    ],
)
def test_a_rule_that_only_serves_examples_is_left_out(show, write, heading, text, more, is_shown):
    book = write("book.rules", HELPED.replace("HEADING", heading).replace("TEXT", text).replace("MORE", more))
    earlier = write("old.rules", HELPED.split("      example")[0])
    for options in ((), ("--since", earlier)):
        words = show("render", book, *options).text_content("body")
        assert ("Pieces" in words, "2 * pieces" in words) == (is_shown, is_shown)


def test_mechanics_show_one_roll_for_a_match_and_variables_as_written(write, run, folder):
    text = """
        rulebook "Toss":
          sides me
        rule 1 "Tossing":
          var turn = 0
          var wins[Side]: Int = 0
          phase game:
            match roll d6:
              1..3: turn += 1
              else: wins[me] += 1
            end "Over"
    """
    run("render", write("toss.rules", text), "-o", "toss.html")
    page = (folder / "toss.html").read_text(encoding="utf-8")
    assert page.count("roll d6") == 1
    assert "var turn = 0" in page
    assert "var wins[Side]: Int = 0" in page
