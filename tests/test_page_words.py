"""A page speaks in the book's words, and keeps its source folded away."""

import re
from fractions import Fraction

import browsing
from browsing import modify, odds, sixths, texts

browser, tab, show = browsing.browser, browsing.tab, browsing.show

BOOK = '''
    rulebook "Siege":
      sides att, def_side
    rule 1 "Ground":
      enum Ground: opn, wd
      kind Zone:
        grd: Ground
        links: [Zone] mutual
        draw links as links
      roster Zone:
        | id  | grd | links |
        | z_1 | opn | z_2   |
        | z_2 | wd? |       |
      kind Unit:
        shown "{str} men"
        side: Side
        str: Int
      roster Unit:
        | id   | side | str |
        | sq_1 | att  | 6   |
    rule 2 "Turns":
      var night = false
      phase game:
        repeat 3:
          step dark:
            if night:
              p_turn(att)
          for side in Side:
            p_turn(side)
        end "Over"
      phase p_turn(side: Side):
        offer side
    rule 3 "Assault":
      """Roll on Table 2, not Table 21. A tired unit cannot assault. Tables 1 and 2 are at the back."""
      action go(unit in Unit) during p_turn:
        forbid tired "a tired unit cannot assault" if unit.str == 1
        forbid dark "it is night" if night
        forbid wordless if unit.str == 2
        allow big "five men may go by night" if unit.str > 4 overrides dark
        unit.str -= 1
        let outcome = crt[roll d6 + drm(unit), opn]
    rule 4 "Weather":
      """The weather comes from the weather table, or Figure 9. See Table 2: Close Assault."""
    rule 5 "Walls":
      modifier drm.high_walls: -(wall_height * weather[1]) if night
    rule 6 "Charts":
      const wall_height = 2
      result Outcome:
        ne = "NE"
        lose(men: Int) = "-{men}"
        run(zones: Int) = "run_{zones}"
      table weather(die: d6) -> Int:
        | die  | wind |
        | 1..6 | +1   |
      table crt(r: Int, g: Ground) -> Outcome:
        | r    | opn | wd    |
        | 1..2 | NE  | run_1 |
        | 3..4 | -1  | -2    |
        | 5..  | -3  | -4    |
      modifiers drm(unit: Unit):
        cover "target is in cover": -wall_height if unit.str > 3
        per_man: +unit.str
        dark "at night": /2 round down if night overrides cover
      modifiers shadowed(wall_height: Int):
        own: +wall_height
    rule "figure_9":
      """A picture."""
    words:
      | for       | name                   | plural         |
      | att       | Besiegers              |                |
      | opn       | open ground            |                |
      | wd        | woods                  |                |
      | z_1       | the Gate               |                |
      | sq_1      | 1st Squad              |                |
      | Unit      | counter                |                |
      | Unit.str  | strength               |                |
      | Zone.grd  | terrain                |                |
      | p_turn    | player turn            |                |
      | game.dark | by night               |                |
      | go        | assault                |                |
      | weather   | Table 1                |                |
      | crt       | Table 2: Close Assault |                |
      | crt.r     | roll                   |                |
      | crt.g     | ground                 |                |
      | crt.off   | repulse                |                |
      | ne        | no effect              |                |
      | lose      | {men} man lost         | {men} men lost |
      | drm       | modifiers              |                |
'''


def test_a_modifier_is_an_amount_and_its_authors_words(show, write):
    page = show("render", write("siege.rules", BOOK))
    assert sorted(texts(page, "#chart-crt .modifiers tr")) == [
        "-2 Target is in cover 6",
        "halved, rounded down At night in place of “target is in cover” 6",
        "varies High walls 5",
        "varies Per man 6",
    ]
    assert texts(page, "#rule-6 > .modifiers tr") == ["varies Own 6"], "a parameter is no constant"
    assert texts(page, "#rule-5 .modifiers tr") == ["varies High walls 5"], "the rule has no text to say it"


def test_source_is_folded_away_and_never_printed(show, write):
    page = show("render", write("siege.rules", BOOK))
    assert "_" not in page.inner_text("main") and page.locator("main code:visible").count() == 0
    page.press("#rule-5 summary", "Enter")
    assert "-(wall_height * weather[1]) if night" in page.inner_text("#rule-5")
    page.emulate_media(media="print")
    assert "_" not in page.inner_text("main") and page.is_visible("#chart-crt .codes")


def test_an_errata_sheet_prints_as_plain_headings_lists_and_charts(show, run, write):
    run("new", "game", "--kind", "hex")
    column = "".join(f"    | {die} | De |\n" for die in range(1, 7))
    errata = f"erratum wide 2026-03-01:\n  extend table crt:\n    | die | 6:1 |\n{column}"
    errata += 'erratum brook:\n  reword 4.0 "2 more" was "1 more"\n'
    page = show("errata", write("e.rules", f'rulebook "E":\n  amends "game.rules"\n{errata}'))
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.emulate_media(media="print")
    assert texts(page, "h2:visible") == ["[4.0] Correction: Brook", "[6.0] Correction: Wide"]
    assert texts(page, "li b") == ["2"] and texts(page, "li th:visible")[-2:] == ["5:1", "6:1"]
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 1


def test_a_rule_lists_the_prohibitions_that_its_text_does_not_tell(show, write):
    assert texts(show("render", write("siege.rules", BOOK)), ".limits li") == [
        "Assault not allowed: it is night.",
        "Assault allowed, as an exception: five men may go by night.",
    ]


def test_every_part_has_the_printed_names(show, write):
    page = show("render", write("siege.rules", BOOK))
    assert texts(page, "#sequence .stage") == [
        "3 times [2]",
        "By night [2]",
        "Player turn (Besiegers) [2]",
        "For each side [2]",
        "Player turn [2]",
    ]
    assert texts(page, "#chart-crt :is(figcaption, thead th, caption)") == [
        "Table 2: Close Assault",
        "ground",
        "roll",
        "open ground",
        "woods",
        "Modifiers for the roll",
    ]
    assert texts(page, "#chart-crt tbody td")[:2] == ["NE", "run 1"]
    assert texts(page, "#chart-weather td") == ["+1"]
    assert texts(page, "#chart-crt .codes div") == ["NE no effect", "-n n men lost", "Off the chart repulse"]
    assert texts(page, "#roster-Unit :is(th, td)") == [
        "Counter",
        "Side",
        "Strength",
        "1st Squad",
        "Besiegers",
        "6",
    ]
    assert texts(page, ".area title") == ["The Gate Terrain: open ground", "Z 2 Terrain: woods"]
    assert texts(page, ".map .legend li") == ["open ground", "woods", "links"]
    assert texts(page, "#marks li") == ["1 Z 2, terrain: read as woods"]


def test_a_roll_off_the_chart_has_the_books_words(show, write):
    for book, words in ((BOOK, "repulse"), (BOOK.replace("repulse", "       "), "off the chart")):
        page = show("render", write("siege.rules", book))
        modify(page, "crt", -2)
        assert odds(page, "crt") == sixths(**{words: 2, "NE": 2, "-1": 2})


def test_a_charts_name_leads_to_it_and_a_rule_to_its_charts(show, write):
    page = show("render", write("siege.rules", BOOK))

    def links(selector):
        return page.eval_on_selector_all(selector, "xs => xs.map(x => x.textContent + x.hash)")

    assert links("#rule-3 > p:not(.see) a") == ["Table 2#chart-crt", "1#chart-weather", "2#chart-crt"]
    assert links("#rule-4 > p a") == [
        "weather table#chart-weather",
        "Figure 9#rule-figure_9",
        "Table 2: Close Assault#chart-crt",
    ]
    both = ["Table 1#chart-weather", "Table 2: Close Assault#chart-crt"]
    cited = [link.replace("#", " [6]#") for link in both]
    assert [links(f"#rule-{x} .see a") for x in "2356"] == [[], cited[1:], cited, both]
    page.click("#rule-3 a:text-is('Table 2')")
    assert texts(page, ":target figcaption") == ["Table 2: Close Assault"]


def test_a_name_that_two_charts_share_leads_to_neither(show, write):
    page = show("render", write("siege.rules", BOOK.replace("| Table 1  ", "| Table 2 (b)")))
    assert texts(page, "#rule-3 > p:not(.see) a") == []
    assert "Table 2: Close Assault" in texts(page, "#rule-4 > p a")


def test_a_librarys_rules_for_the_bot_are_left_out(show, run):
    run("new", "book", "--kind", "hex")
    titles = texts(show("render", "book.rules"), ".rule > :first-child")
    assert any("Declaring an attack" in x for x in titles) and not any("bot" in x for x in titles)


def test_a_struck_out_number_keeps_its_sign_in_view(show, write):
    old = BOOK.replace("A picture.", "Roll at -1, or wait.")
    new = BOOK.replace("A picture.", "Roll at -2, or wait!").replace("| -1  | -2 ", "| -3  | -2 ")
    page = show("render", write("new.rules", new), "--since", write("old.rules", old))
    struck = page.eval_on_selector_all(
        "#rules del", "xs => xs.map(x => [x.textContent, getComputedStyle(x).textDecorationLine])"
    )
    assert struck == [["-1", "none"], ["-1", "none"], ["wait.", "line-through"]]
    assert "gradient" in page.eval_on_selector("#rules del", "x => getComputedStyle(x).backgroundImage")


TARGETS = """
    rulebook "Targets":
      sides a
    rule 1 "Rolls":
      const take_off = 7
      const doubled = 7
      const two_ways = 7
      const unrolled = 7
      table needed(men: Int) -> Int:
        | men  | roll |
        | 1..2 | 6    |
        | 3..  | 3    |
      procedure rolls() -> [Bool]:
        let first = [take_off > roll 2d6, 2 * (roll d6) > doubled, unrolled > 3, roll d6 >= needed[1]]
        return first + [roll d6 < two_ways, roll 2d6 < two_ways]
"""


def test_a_diff_plots_changed_target_numbers(show, write):
    new = TARGETS.replace("= 7", "= 5").replace("| 6 ", "| 5 ")
    page = show("diff", write("old.rules", TARGETS), write("new.rules", new), exit=1)
    assert texts(page, "#charts .plot :is(figcaption, tr)") == [
        "Odds of rolling that or more on d6, unmodified",
        "Men 1–2 16.7% 33.3%",
        "Men ≥3 66.7% 66.7%",
    ]
    assert texts(page, "#targets :is(h3, figcaption, th)") == [
        "Take off rule 1",
        "Odds of rolling under it on 2d6, unmodified",
        "7 → 5",
    ]
    titles = page.eval_on_selector_all("#targets td div", "xs => xs.map(x => x.title.split(' ')[1])")
    assert list(map(Fraction, titles)) == [Fraction(15, 36), Fraction(6, 36)]
