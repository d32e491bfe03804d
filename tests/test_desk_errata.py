"""Writing an erratum at the desk, and reading what it does."""

import datetime
import re

import browsing
import desks
from browsing import texts
from desks import (
    centre_of,
    correct,
    faults_for_the_disabled,
    go,
    press,
    type_at_the_end,
    written,
)
from playwright.sync_api import expect

browser, desk, tannbach = browsing.browser, desks.desk, desks.tannbach
FIRE_ON_A_FOUR = '[data-correct="cell|fire_table|4|1"]'
SMALL_GROUPS = """
rulebook "Mine":
  amends "outpost.rules"

erratum deadly "Small groups hit on a 4":
  set fire_table[4, 1..2] = "X" was "NE"

erratum wary "Less surprise":
  set fire_drm.surprise = +0 was +2
"""


def changes(ask, book):
    return {x["path"]: (x["old"], x["new"]) for x in ask("diff", book, exit=1)["changes"]}


def test_the_tutorials_erratum_is_found_written_and_weighed(desk, folder, run):
    tab = desk("outpost.rules")
    tab.get_by_role("searchbox").fill("surprise")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**#rule-5")
    correct(tab, tab.locator(FIRE_ON_A_FOUR), "-1", title="Small groups hit on a 4")
    written(tab)
    text = (folder / "outpost_corrections.rules").read_text()
    date = re.search(r"\d{4}-\d\d-\d\d", text)[0]
    assert (datetime.date.today() - datetime.date.fromisoformat(date)).days in (0, 1)
    assert text == (
        'rulebook "Outpost: corrections":\n  amends "outpost.rules"\n\n'
        f'erratum small_groups_hit_on_a "Small groups hit on a 4" {date}:\n'
        '  """Read -1 in place of NE."""\n'
        '  set fire_table[4, 1..2] = "-1" was "NE"\n'
    )
    assert "0 errors, 0 warnings" in run("check", "outpost_corrections.rules").stdout
    expect(tab.locator(FIRE_ON_A_FOUR)).to_have_text("-1")
    expect(tab.locator(".cm-content")).to_contain_text('was "NE"')
    assert faults_for_the_disabled(tab) == []

    tab.get_by_role("link", name="See what it does").click()
    expect(tab.locator("[data-state=done]")).to_have_count(2)
    expect(tab.locator("#changes")).to_contain_text("Fire table, die 4, 1-2 men: should read -1, not NE.")
    assert texts(tab, "#charts td.changed") == ["NE", "-1"]
    assert texts(tab, "#charts .plot td") == ["66.7% 50.0%", "33.3% 50.0%"]
    expect(tab.locator("#examples")).to_contain_text("No example is broken")
    expect(tab.locator(".both .viewport:has(.piece.marked)")).to_have_count(2)
    assert "+16.7" in texts(tab, "#witness .shift")
    expect(tab.locator("#balance")).to_contain_text("200 games of each version")
    assert faults_for_the_disabled(tab) == []

    press(tab, "Ask about this position")
    expect(tab.locator("#odds")).to_contain_text("Fire table, 1-2 men")


def test_each_sort_of_part_can_be_typed_over(desk, tannbach, ask, run):
    tab = desk(tannbach, "rules?at=3.0")
    correct(tab, tab.locator('.phrase [data-correct="number|last_turn"]'), "7")
    written(tab, 1)

    go(tab, "rules?at=4.0").locator('[data-correct="amount|step_cost.brook"]').click()
    sentence = tab.locator("[name=sentence]", has_text="brook costs")
    sentence.fill(sentence.input_value().replace("the brook costs 1", "the brook costs 2"))
    tab.locator("[name=new]").fill("2")
    tab.keyboard.press("Enter")
    written(tab, 2)
    expect(tab.locator("#reading")).to_contain_text("the brook costs 2 more")

    go(tab, "rules?at=2.0").locator(".phrase").first.focus()
    tab.keyboard.press("Enter")
    tab.locator("[name=new]").fill('Each counter shows a "combat" {strength} and a movement allowance.')
    press(tab, "Write the erratum")
    written(tab, 3)

    go(tab, "rules?view=rosters").locator('[data-correct="field|Unit|Hilaire|strength"]').focus()
    for key in ("ArrowDown", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#correction-title")).to_have_text("Demont, strength")
    tab.keyboard.type("4\n")
    written(tab, 4)

    book = "tannbach_corrections.rules"
    assert "0 errors, 0 warnings" in run("check", book).stdout
    found = changes(ask, book)
    assert (found["last_turn"], found["Demont.strength"]) == (("6", "7"), ("3", "4"))
    assert ask("eval", book, "step_cost(Morand, 0501, 0601)")["value"] == "3"
    assert 'shows a "combat" {strength} and' in run("rule", book, "2.0").stdout

    tab.locator("#mine li", has_text="Last turn").get_by_role("button").click()
    written(tab, 3)
    assert "last_turn" not in changes(ask, book)


def test_a_value_that_will_not_do_is_refused_and_stays_to_be_mended(desk, folder):
    tab = desk("outpost.rules", "rules?at=5")
    correct(tab, tab.locator(FIRE_ON_A_FOUR), "boom", why="As the designer wrote.")
    expect(tab.locator("#correction .refused")).to_contain_text("boom")
    assert "erratum" not in (folder / "outpost_corrections.rules").read_text()
    assert faults_for_the_disabled(tab) == []
    tab.reload()
    expect(tab.locator("[name=why]")).to_have_value("As the designer wrote.")
    tab.locator("[name=new]").fill("X")
    press(tab, "Write the erratum")
    written(tab)


def test_a_correction_to_a_variant_leaves_the_book_whole_without_it(desk, ask, run):
    tab = desk("outpost.rules+night", "rules?at=5")
    correct(tab, tab.locator('[data-correct="amount|fire_drm.darkness"]').first, "-2")
    written(tab)
    run("check", "outpost_corrections.rules")
    assert ask("eval", "outpost_corrections.rules+night", "fire_drm(picket, alpha)")["value"] == "0"
    assert ask("eval", "outpost_corrections.rules", "fire_drm(picket, alpha)")["value"] == "2"


def test_terrain_and_hexsides_are_painted_with_the_mouse_or_the_keys(desk, tannbach, ask):
    tab = desk(tannbach, "rules?view=map")
    tab.get_by_label("woods").check()
    tab.mouse.move(*centre_of(tab, "0102", "map"))
    tab.mouse.down()
    tab.mouse.move(*centre_of(tab, "0104", "map"), steps=6)
    tab.mouse.up()
    tab.locator("[name=field]").select_option("brook")
    tab.locator("[data-field=brook]").get_by_label("take away").check()
    (ax, ay), (bx, by) = (centre_of(tab, x, "map") for x in ("0501", "0601"))
    tab.mouse.click((ax + bx) / 2, (ay + by) / 2)
    tab.reload()
    expect(tab.locator(".strokes output")).to_have_text("4 painted.")
    tab.locator("[name=field]").select_option("road")
    tab.locator(".go-to").fill("0905")
    for key in ("Enter", "Enter", "ArrowDown", "Enter"):
        tab.keyboard.press(key)
    assert faults_for_the_disabled(tab) == []
    press(tab, "Write the erratum")
    written(tab)
    test = "[0102.terrain, 0103.terrain, 0104.terrain, 0101.terrain]"
    assert ask("eval", "tannbach_corrections.rules", test)["value"] == "[woods, woods, woods, clear]"
    test = "[0601 in 0501.brook, 0906 in 0905.road]"
    assert ask("eval", "tannbach_corrections.rules", test)["value"] == "[false, true]"

    expect(tab.locator(".hex", has_text="0103").locator("title")).to_contain_text("woods")
    tab.mouse.click(*centre_of(tab, "0103", "map"))
    correct(tab, tab.locator('#place [data-correct$="terrain"]'), "Town")
    written(tab, 2)
    assert ask("eval", "tannbach_corrections.rules", "0103.terrain")["value"] == "town"


def test_areas_are_painted_and_joined(desk, ask):
    tab = desk("outpost.rules", "rules?view=map")
    tab.get_by_label("building").check()
    tab.mouse.click(*centre_of(tab, "yard", "map"))
    tab.locator("[name=field]").select_option("links")
    for place in ("road", "keep", "copse", "keep"):
        tab.mouse.click(*centre_of(tab, place, "map"))
    press(tab, "Write the erratum")
    written(tab)
    test = (
        "yard.terrain == building and count(keep.links) == 3 and keep in road.links and keep in copse.links"
    )
    assert ask("eval", "outpost_corrections.rules", test)["value"] == "true"


def test_a_region_of_a_diagram_takes_no_paint(desk):
    tab = desk("target_iran", "rules?view=map")
    tab.get_by_label("land base").check()
    for place in ("east_zone", "kerman"):
        tab.locator(".go-to").fill(place)
        tab.keyboard.type("\n\n")
    expect(tab.locator(".strokes output")).to_have_text("1 painted.")
    press(tab, "Write the erratum")
    written(tab)


def test_the_editor_has_colours_and_diagnostics_and_the_rules_follow_it(desk, write, folder):
    tab = desk(write("mine.rules", SMALL_GROUPS), "rules?at=3")
    type_at_the_end(tab, 'erratum longer "Seven turns":\n  set last_trun = 7\n')
    expect(tab.locator("#problems")).to_contain_text("Did you mean `last_turn`?")
    expect(tab.locator(".cm-lintRange-error").first).to_contain_text("last_trun")
    expect(tab.locator("#standing")).to_contain_text("The book has an error.")
    expect(tab.locator("#reading")).to_contain_text("The game lasts 6 turns.")
    colours = tab.locator(".cm-line", has_text="erratum longer").locator("span")
    assert len(set(colours.evaluate_all("xs => xs.map(x => getComputedStyle(x).color)"))) == 2

    press(tab, "mine.rules, line 10")
    expect(tab.locator(".cm-content")).to_be_focused()
    tab.keyboard.press("Shift+End")
    tab.keyboard.insert_text("  set last_turn = 7")
    expect(tab.locator("#reading")).to_contain_text("The game lasts 7 turns.")
    expect(tab.locator("#standing")).to_be_hidden()
    assert (folder / "mine.rules").read_text().endswith("  set last_turn = 7\n")

    tab.get_by_text("Mechanics", exact=True).click()
    press(tab, "Amend these mechanics in the text editor")
    expect(tab.locator(".cm-content")).to_contain_text("# replace phase player_turn")


def test_intervals_narrow_as_games_finish_and_a_study_can_be_cancelled(desk, write):
    tab = desk(write("mine.rules", SMALL_GROUPS), "effects?games=100000")
    expect(tab.locator("#examples")).to_contain_text("Surprise adds two to the first shot")

    def width():
        low, high = tab.locator(".ends").first.text_content().split(" to ")
        return float(high) - float(low)

    first = width()
    tab.wait_for_function(
        "first => document.querySelector('.ends').textContent.split(' to ').reduce((a, b) => b - a) < first",
        arg=first,
    )
    assert float(tab.locator("progress").last.get_attribute("value")) < 1
    tab.get_by_role("button", name="Cancel", exact=True).last.click()
    expect(tab.locator("[data-state=cancelled]")).to_have_count(1)
    tab.reload()
    expect(tab.locator("[data-state=cancelled]")).to_have_count(1)
    expect(tab.locator("#balance")).to_contain_text("cut short")


def test_the_balance_is_judged_under_the_trained_bot_too(desk, write):
    write(
        "outpost.bot", 'format = "rulelang bot"\nversion = 1\n[weights.raider.shoot]\n"tactic always" = 0\n'
    )
    balance = desk("outpost_errata.rules", "effects?games=60").locator("#balance")
    expect(balance).to_contain_text("with the trained bot, raider mostly passes")
    expect(balance.locator(".headline")).to_contain_text("depends on play")
    expect(balance.locator("h3")).to_have_text(["With the tactics bot", "With the trained bot"])


def test_versions_are_switched_compared_and_downloaded(desk, run, folder):
    tab = desk("outpost_errata.rules", "publish")
    assert faults_for_the_disabled(tab) == []
    tab.get_by_role("checkbox", name="Who may fire").uncheck()
    expect(tab.locator("#version")).to_have_text("outpost_errata.rules~wording")
    tab.get_by_role("checkbox", name="Longer game with a rally").check()
    expect(tab.locator("#version")).to_have_text(book := "outpost_errata.rules+long_raid~wording")

    tab.locator("[name=since]").select_option(label="As printed")
    for button, command, name in (
        ("Errata sheet", "errata", "x.html"),
        ("Errata sheet in Markdown", "errata", "x.md"),
        ("Living rules", "render", "x.html"),
    ):
        with tab.expect_download() as download:
            press(tab, button)
        run(command, book, "--since", "outpost_errata.rules@printed", "-o", name)
        assert download.value.path().read_bytes() == (folder / name).read_bytes()

    tab.locator("select[name=old]").select_option(label="As of 2026-03-01")
    press(tab, "Compare")
    expect(tab.locator("#changes")).to_contain_text("Stone walls")
    expect(tab.locator("#changes")).to_contain_text("Rally")
    tab.get_by_role("link", name="Rules", exact=True).click()
    tab.get_by_role("link", name="Sequence of play").click()
    expect(tab.locator("#reading")).to_contain_text("The game lasts 8 turns.")
