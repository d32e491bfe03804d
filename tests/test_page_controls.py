"""Searching, odds and maps, by mouse, keyboard and touch."""

import browsing
import pytest
from browsing import boxes, modify, odds, sixths, texts, watched
from playwright.sync_api import expect

from rulelang.cli.output import load
from rulelang.report.pages import rulebook_page

browser, tab, show = browsing.browser, browsing.tab, browsing.show
WIDTH, HEIGHT = 390, 800

AREAS = """
    rulebook "Hills":
      sides a
    rule 1 "Map":
      kind Area:
        sees: [Area] mutual
        draw sees as sight
        areas joined by paths, ford
        paths: [Area] mutual
        ford: [Area] mutual
        height: Int = 0
      roster Area:
        | id   | paths      | ford | sees      | height |
        | hill | farm, wood | mill | peak, inn | 2      |
        | farm | inn        |      |           |        |
        | wood | peak       |      |           |        |
        | mill | cave       |      |           |        |
        | inn  |            |      |           |        |
        | peak |            |      |           |        |
        | cave |            |      |           |        |
"""
HEXES = """
    rulebook "Plain":
      sides a
    rule 1 "Map":
      enum Terrain: clear, woods
      kind Hex:
        hexes odd columns low
        shown "{name}"
        terrain: Terrain
        name: Text = ""
      map Hex.terrain(c = clear, w = woods):
        |    | 01 02 |
        | 01 | c  w  |
        | 02 | c  c  |
      map Hex.name:
        | Ashby | 0201 |
      table luck(die: d6 clamp) -> Terrain:
        | die  | ground |
        | 1..3 | clear  |
        | 4..6 | woods  |
"""


@pytest.fixture(scope="module")
def raid(tmp_path_factory):
    """The address of a long page, with wide charts and rosters."""
    path = tmp_path_factory.mktemp("raid") / "page.html"
    path.write_text(rulebook_page(load("raid_on_iran"), with_variants=False), encoding="utf-8")
    return path.as_uri()


@pytest.fixture
def phone(browser):
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, has_touch=True, is_mobile=True)
    with page.context, watched(page):
        yield page


def is_in_view(page, selector):
    """Whether it is on the screen, with nothing over it."""
    return page.eval_on_selector(
        selector,
        """x => {
          const box = x.getBoundingClientRect();
          return x.contains(document.elementFromPoint(box.left + 3, box.top + box.height / 2));
        }""",
    )


def area(name):
    return f".area:has(text:text-is('{name}'))"


def test_the_keyboard_finds_words_and_jumps_to_a_number(tab, raid):
    with watched(tab) as page:
        page.goto(raid)
        page.keyboard.press("/")
        page.keyboard.type("7.5")
        page.keyboard.press("Enter")
        assert texts(page, ":target > h4 .number") == ["7.5"] and is_in_view(page, ":target > h4")
        page.keyboard.press("/")
        page.keyboard.type("SATCHEL")
        assert texts(page, ".found b")[0] == "9.1 Satchel charges"
        assert {x.lower() for x in texts(page, ".found mark")} == {"satchel"}
        second = page.locator(".found a").nth(1).get_attribute("href")
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        assert page.url.endswith(second) and not page.is_visible(".found")
        for words in ("hauled_over", "<b>(["):
            page.fill("[type=search]", words)
            assert texts(page, ".found") == ["Nothing found"]
        page.keyboard.press("Escape")
        assert not page.is_visible(".found")


def test_search_leads_to_a_rosters_row_and_to_a_place(show):
    page = show("render", "outpost", "--no-variants")
    page.fill("[type=search]", "picket")
    page.click(".found a")
    assert texts(page, ".sought th") == ["Picket"]
    expect(page.locator(".sought")).to_be_in_viewport()
    page.fill("[type=search]", "copse")
    page.click(".found a:has(b:text-is('Map'))")
    assert texts(page, ".selection h4") == ["Copse"]


def test_a_phone_searches_and_goes_back_to_the_contents(phone, raid):
    phone.goto(raid)
    phone.tap("[type=search]")
    phone.keyboard.type("rule 12")
    phone.tap(".found a >> nth=0")
    assert texts(phone, ":target > h3 .number") == ["12"] and is_in_view(phone, ":target > h3")
    phone.tap(".toolbar > a")
    assert is_in_view(phone, "nav h2")


def test_keys_and_names_stay_in_view_on_a_phone(phone, raid):
    phone.goto(raid)
    for part in ("#chart-close_attack", "#roster-Area"):
        key, first = (f"{part} tbody tr:first-child > :nth-child({x}) >> nth=0" for x in (1, 2))
        phone.locator(key).evaluate("x => x.scrollIntoView({ block: 'center' })")
        before = boxes(phone, key)
        phone.eval_on_selector(f"{part} .scroll", "x => x.scrollLeft = 1000")
        assert boxes(phone, key)[0]["left"] == pytest.approx(before[0]["left"], abs=1)
        assert is_in_view(phone, key) and not is_in_view(phone, first)


def test_pointing_at_a_column_shows_its_odds_and_a_click_holds_it(show):
    page = show("render", "outpost", "--no-variants")
    page.hover("#chart-fire_table th:text-is('3–5')")
    assert texts(page, ".odds .heading") == ["Odds on d6, 3–5 men"]
    assert odds(page, "fire_table") == sixths(**{"NE": 2, "-1": 2, "-2": 1, "-3": 1})
    page.click("#chart-fire_table th:text-is('3–5')")
    page.hover("#chart-fire_table th:text-is('≥6')")
    modify(page, "fire_table", 2)
    assert odds(page, "fire_table") == sixths(**{"-1": 2, "-2": 1, "-3": 3})
    page.click("#chart-fire_table th:text-is('3–5')")
    page.hover("#chart-fire_table th:text-is('≥6')")
    assert odds(page, "fire_table") == sixths(**{"-1": 1, "-2": 1, "-3": 1, "X": 3})


@pytest.mark.parametrize("hold", ["Enter", "Space"])
def test_a_key_holds_a_column_on_the_way_to_the_slider(show, hold):
    page = show("render", "outpost", "--no-variants")
    page.focus("#chart-fire_table th:text-is('1–2')")
    for key in ("Tab", hold, "Tab", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert odds(page, "fire_table") == sixths(**{"-1": 2, "-2": 1, "-3": 3}) and page.is_visible(".to-free")
    for key in ("Escape", "Shift+Tab"):
        page.keyboard.press(key)
    assert texts(page, ".odds .heading") == ["Odds on d6, ≥6 men"] and not page.is_visible(".to-free")


def test_a_tap_chooses_a_column_and_a_place(show, phone, write):
    phone.goto(show("render", "outpost", "--no-variants").url)
    for column in ("≥6", "3–5"):
        phone.tap(f"#chart-fire_table th:text-is('{column}')")
        assert texts(phone, ".odds .heading") == [f"Odds on d6, {column} men"]
    phone.tap(area("Keep"))
    assert texts(phone, ".selection :is(h4, p)") == ["Keep", "Terrain: building", "Next to: Yard"]
    assert texts(phone, ".area.lit text") == ["Yard", "Keep"] and is_in_view(phone, ".selection h4")
    phone.tap(".selection button")
    assert texts(phone, ".area.lit") == [] and not phone.is_visible(".selection")

    phone.goto(show("render", write("hexes.rules", HEXES)).url)
    hex = ".hex:has(text:text-is('0201'))"
    phone.tap(hex)
    assert texts(phone, ".selection :is(h4, p)") == ["Ashby (0201)", "Terrain: woods · Name: Ashby"]
    assert boxes(phone, ".ring")[0]["left"] == pytest.approx(boxes(phone, f"{hex} use")[0]["left"], abs=3)


@pytest.mark.parametrize("by", ["mouse", "keyboard"])
def test_an_area_tells_its_neighbours_from_what_it_sees(show, write, by):
    page = show("render", write("hills.rules", AREAS))
    if by == "mouse":
        page.click(area("Hill"))
        page.hover(area("Cave"))
    else:
        page.focus(".map select")
        page.keyboard.type("hi")
    assert texts(page, ".selection :is(h4, p)") == [
        "Hill",
        "Height: 2",
        "Next to: Farm, Wood",
        "Next to (ford): Mill",
        "Sees: Inn, Peak",
    ]

    def outline(name):
        return page.eval_on_selector(
            f"{area(name)} rect",
            """x => {
              const style = getComputedStyle(x);
              return [parseFloat(style.strokeWidth) > 3, style.strokeDasharray !== "none"];
            }""",
        )

    assert list(map(outline, ("Mill", "Peak", "Cave"))) == [[True, False], [True, True], [False, False]]
    page.emulate_media(media="print")
    assert outline("Mill") == outline("Peak") == outline("Cave") and not page.is_visible(".selection")
    page.emulate_media(media="screen")
    page.press(".map select", "Escape")
    assert texts(page, ".area.lit") == []


def test_controls_and_figures_agree_after_going_back(show, write):
    page = show("render", write("hexes.rules", HEXES))
    modify(page, "luck", 2)
    page.uncheck(".legend input")
    page.click(".hex:has(text:text-is('0102'))")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator(".odds input")).to_have_value("2")
    expect(page.locator(".odds output")).to_have_text("+2")
    assert odds(page, "luck") == sixths(clear=1, woods=5)
    assert not page.is_checked(".legend input") and not page.is_visible(".drawing text:text-is('Ashby')")
    assert texts(page, ".map option:checked") == texts(page, ".selection h4") == ["0102"]

    page.click("nav a[href='#rule-1']")
    modify(page, "luck", -1)
    page.go_back()
    expect(page.locator(".odds output")).to_have_text(f"{int(page.input_value('.odds input')):+}")
