"""Rules questions and games at the desk."""

import browsing
import desks
import pytest
from browsing import texts
from desks import (
    answered,
    centre_of,
    choose,
    drag,
    faults_for_the_disabled,
    press,
    put_the_question,
    settled,
    start_game,
)
from playwright.sync_api import expect

from rulelang.analysis.versions import build
from rulelang.books import find_version, shipped
from rulelang.desk.attacks import is_fought_with_dice

browser, desk, tannbach = browsing.browser, desks.desk, desks.tannbach
# It passes where it may, and takes the first option elsewhere.
PLAY_TO_THE_END = """async () => {
  const now = () => document.querySelector("#decision");
  for (let asked; (asked = now()); ) {
    const button = asked.querySelector(".main") ?? asked.querySelector("[data-option]");
    if (!button && !asked.matches("[data-busy]")) return asked.textContent;
    button?.click();
    while (now() === asked || now().matches("[data-busy]")) await new Promise((go) => setTimeout(go, 4));
    await new Promise((go) => setTimeout(go));
  }
}"""


def at(tab, place):
    return tab.locator(f'.spot[data-at="{place}"] .piece')


def test_a_question_is_set_up_by_dragging_and_kept(desk, ask, folder, run):
    tab = desk("outpost.rules", "question")
    put_the_question(tab, "advance", "alpha")
    tab.mouse.click(*centre_of(tab, "yard"))
    expect(tab.locator("#verdict")).to_contain_text("Not legal")
    assert texts(tab, ".reason") == ["The enemy is there (rule 4)."]
    tab.locator("#title").fill("Blocked")
    press(tab, "Keep as an example")
    expect(tab.locator("#kept")).to_contain_text("outpost_corrections.rules")

    drag(tab, "picket", "copse")
    expect(tab.locator("#verdict")).to_contain_text("✓ Legal")
    put_the_question(tab, "shoot", "alpha", "copse")
    expect(at(tab, "copse")).to_contain_class("offered")
    at(tab, "copse").click()
    # Eight men, +2 for surprise and -1 for the woods: rows 2 to 6 of the last column, and 6 again.
    expect(tab.locator("#odds table").first.locator("tr")).to_have_text(
        ["-1 (1 man lost) 33.3%", "-2 (2 men lost) 16.7%", "-3 (3 men lost) 16.7%", "X (wiped out) 33.3%"],
        use_inner_text=True,
    )
    assert faults_for_the_disabled(tab) == []

    tab.get_by_label("Men", exact=True).fill("0")
    tab.keyboard.press("Enter")
    expect(tab.locator("#question .faults")).to_contain_text("no empty units")
    tab.reload()
    expect(at(tab, "copse")).to_have_count(1)
    expect(tab.locator("#title")).to_have_value("Blocked")
    press(tab, "Keep as a position")
    expect(tab.locator("#kept")).to_contain_text("Blocked.position")
    verdict = ask("ask", "outpost", "shoot", "alpha", "copse", "picket", "--from", "Blocked.position")
    assert verdict["charts"][0]["outcomes"][0]["probability"] == "1/3"
    assert ask("test", "outpost_corrections.rules", "--only", "Blocked")["passed"] == 1
    (folder / "open.rules").write_text("erratum open:\n  remove may_move.occupied\n")
    run("test", "outpost_corrections.rules+open.rules", "--only", "Blocked", exit=1)


def test_a_move_on_hexes_is_asked_about_with_the_keys(desk, tannbach, ask, folder, run):
    tab = desk(tannbach, "question")
    put_the_question(tab, "move", "Morand")
    expect(tab.locator(".lights .offered").first).to_be_visible()
    tab.locator(".go-to").fill("0208")
    tab.keyboard.type("\n\n")
    expect(tab.locator("#verdict")).to_contain_text("Not legal")
    expect(tab.locator(".reason").first).to_contain_text("lake")
    tab.locator("#step-2").select_option("0503")
    expect(tab.locator("#verdict")).to_contain_text("✓ Legal")
    tab.locator("#title").fill("To the brook")
    press(tab, "Keep as an example")
    expect(tab.locator("#kept")).to_contain_text("✓")
    (folder / "slow.rules").write_text("erratum slow:\n  set Morand.movement = 1\n")
    run("test", "tannbach_corrections.rules+slow.rules", "--only", "To the brook", exit=1)

    drag(tab, "Guard", "0504")
    expect(at(tab, "0504")).to_have_attribute("data-id", "Guard")


def test_a_new_piece_is_put_on_an_empty_map(desk):
    tab = desk("raid_on_iran", "question")
    tab.locator("#start").select_option("ABSENT")
    expect(tab.locator(".spot .piece")).to_have_count(0)
    tab.locator("#new-Unit summary").click()
    for field, text in {"type": "commandos", "size": "12", "at": "Lawn 3"}.items():
        tab.locator(f'[name="new|Unit|{field}"]').fill(text)
    press(tab, "Add it")
    expect(tab.locator(".spot .counter")).to_have_text("●Commando12")


def test_a_game_on_hexes_lights_destinations_and_shows_odds_first(desk, tannbach, folder):
    tab = start_game(desk(tannbach), True, False)
    assert texts(tab, '[data-id="Morand"] .counter > *') == ["●", "Morand", "", "6-4"]
    choose(tab, "Move")
    with answered(tab):
        at(tab, "0303").click()
    lit = tab.locator(".lights .offered").count()
    assert lit == tab.locator("[data-offer]").count() > 10
    tab.mouse.move(*centre_of(tab, "0603"))
    expect(tab.locator(".pointed-at")).to_contain_text("the enemy holds that hex")
    assert faults_for_the_disabled(tab) == []
    with answered(tab):
        tab.mouse.click(*centre_of(tab, "0502"))
    expect(tab.locator("#report")).to_contain_text("0502")
    choose(tab, "Undo")
    expect(tab.locator("#report")).not_to_contain_text("0502")
    expect(at(tab, "0303")).to_have_count(1)
    with answered(tab):
        tab.locator("#filter").fill("0503")
        tab.keyboard.press("Enter")
    choose(tab, "Pass")
    expect(tab.locator("#odds")).to_contain_text("Morand is eliminated. 33.3%", use_inner_text=True)
    assert '"roll"' not in (folder / "tannbach.save").read_text().partition("\n")[2]
    assert faults_for_the_disabled(tab) == []
    choose(tab, "Go ahead")
    expect(tab.locator("#report")).to_contain_text("CRT")
    tab.locator("#report [data-rule='6.0']").first.click()
    expect(tab.locator("#rule-dialog h3")).to_contain_text("6.0")


def test_a_stack_opens_and_a_finished_game_is_stepped_through(desk, run, ask):
    tab = start_game(desk("outpost.rules"), True, False, seed=4)
    choose(tab, "Shoot")
    at(tab, "road").last.click()
    assert texts(tab, ".opened .about b") == ["Bravo", "Alpha"]
    with answered(tab):
        tab.locator('.opened [data-id="bravo"]').click()
    expect(tab.locator("#odds")).to_contain_text("hidden")
    ending = tab.evaluate(PLAY_TO_THE_END)
    assert ask("replay", "outpost.save")["result"] in ending
    tab.get_by_role("link", name="Time line").click()
    report = [
        " ".join(x.split()[1:]) for x in run("replay", "outpost.save").stdout.split("\n\n")[0].splitlines()
    ]
    expect(tab.locator("#report li > span").last).to_have_text(report[-1])
    # The command line prints only the last of the turns in which nothing happens.
    told = [x for x in texts(tab, "#report li > span") if x in report or not x.startswith("Turn ")]
    assert told == report[1:]
    assert faults_for_the_disabled(tab) == []
    tab.locator("#step").press("Home")
    expect(tab.locator("#decision")).to_contain_text("Step 1 of")
    expect(at(tab, "keep")).to_have_text("▲Guard4Guard Side: Garrison · Men: 4")
    press(tab, "On one step")
    expect(tab.locator("#report .fresh", has_text="Bravo fires at Picket")).to_be_visible()


def test_a_piece_that_is_pointed_at_is_refused_by_its_printed_name(desk):
    tab = start_game(desk("outpost.rules"), True, False)
    choose(tab, "Pass", "Advance")
    at(tab, "keep").hover()
    expect(tab.locator(".pointed-at")).to_contain_text("✗ Advance unidentified unit 1: that is not among")


def test_a_game_between_bots_is_the_command_lines(desk, ask, folder):
    tab = desk("outpost.rules", "play")
    tab.locator("[name=human]").first.select_option(label="the bot")
    tab.locator("[name=seed]").fill("4")
    press(tab, "Start the game")
    expect(tab.locator("#step")).to_be_visible()
    assert ask("replay", "outpost.save")["digest"] == ask("play", "outpost", "--seed", "4")["digest"]


def test_a_trained_bot_in_the_folder_plays(desk, ask, write):
    write("meek.bot", 'format = "rulelang bot"\nversion = 1\n[weights.raider.shoot]\n"tactic always" = 0\n')
    tab = desk("outpost.rules", "play")
    tab.locator("[name=human]").first.select_option(label="the bot")
    tab.locator("[name=bot]").select_option("meek.bot")
    tab.locator("[name=seed]").fill("4")
    press(tab, "Start the game")
    expect(tab.locator("#step")).to_be_visible()
    expected = ask("play", "outpost", "--seed", "4", "--bot", "meek.bot")
    assert ask("replay", "outpost.save")["digest"] == expected["digest"] and expected["winner"] == "garrison"


@pytest.mark.parametrize("book", [book for book in shipped() if not book.startswith("outpost")])
def test_each_book_is_taken_up_and_finished(book, desk, ask, run, folder):
    """From near the end of a game between bots. benchmarks/desk.py clicks through whole games."""
    decisions = ask("play", book, "--save", "bots.save")["decisions"]
    run("position", "bots.save", "--at", decisions - min(decisions // 4, 150), "-o", "late.position")
    tab = desk(book, "play")
    tab.locator("[name=position]").select_option("late.position")
    press(tab, "Start the game")
    assert settled(tab).locator(".spot .counter").count() > 3
    assert tab.locator("[data-option]").count()
    ending = tab.evaluate(PLAY_TO_THE_END)
    assert "The game is over" in ending
    (save,) = {x.name for x in folder.glob("*.save")} - {"bots.save"}
    assert ask("replay", save)["result"].casefold() in ending.casefold()


@pytest.mark.parametrize(
    ("book", "attacks", "others"),
    [
        ("target_iran", {"fight", "bombard", "hack", "aim"}, {"move", "transfer"}),
        ("port_stanley", {"attack", "barrage", "strike"}, {"move", "fly"}),
    ],
)
def test_attacks_stop_for_their_odds_even_if_they_are_only_declared(book, attacks, others):
    program = build(find_version(book))
    stopping = {action.name for action in program.actions if is_fought_with_dice(program, action)}
    assert stopping & (attacks | others) == attacks
