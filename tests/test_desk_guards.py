"""The desk lets in nobody else, stays in its folder, keeps secrets, and loses nothing."""

import http.client
import re
import signal
import socket
import subprocess
import sys
from urllib.parse import urlencode, urlsplit

import browsing
import desks
import psutil
import pytest
from browsing import texts
from conftest import ROOT
from desks import (
    Desk,
    another_tab,
    choose,
    correct,
    desks_in,
    go,
    press,
    put_the_question,
    settled,
    start_game,
    type_at_the_end,
    written,
)
from playwright.sync_api import expect

from rulelang.books import SHELF
from rulelang.desk.server import application
from rulelang.desk.state import Desk as State

browser, desk, tannbach = browsing.browser, desks.desk, desks.tannbach
MINE = 'rulebook "Mine":\n  amends "outpost.rules"\n'


def status(address, path=None, body=None, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port)
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection.request("POST" if body else "GET", path or parts.path, body and urlencode(body), headers)
    return connection.getresponse().status


def test_it_listens_on_loopback_and_needs_its_token_host_and_origin(folder):
    own = Desk("outpost.rules", folder)
    try:
        listening = [
            x.laddr.ip for x in psutil.Process(own.process.pid).net_connections() if x.status == "LISTEN"
        ]
        assert listening == ["127.0.0.1"]
        token, typed = urlsplit(own.address).path, {"name": "new.rules", "text": "# x", "stamp": ""}
        assert (
            status(own.address + "rules")
            == status(own.address + "rules", Host=f"localhost:{own.port}")
            == 200
        )
        for path in (
            "/",
            "/rules",
            "/static/desk.css",
            f"{token[:-2]}/rules",
            f"{token[:-1]}x/rules",
            "/%C3%A9/",
        ):
            assert status(own.address, path) == 403
        for header in (
            {"Host": f"rebound.example:{own.port}"},
            {"Host": "127.0.0.1"},
            {"Origin": "http://elsewhere.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ):
            assert status(own.address + "file", body=typed, **header) == 403
        assert not (folder / "new.rules").exists()
        assert status(own.address + "file", body=typed, Origin=f"http://127.0.0.1:{own.port}") == 200
    finally:
        assert own.kill() == ""


def test_it_opens_a_browser_once_unless_told_not_to_and_stops_at_ctrl_c(folder, monkeypatch, run):
    opener = folder / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > "{folder}/opened"\n')
    opener.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(opener))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot use port {port}" in run("desk", "outpost", "--port", port, exit=2).stderr
    command = [sys.executable, "-m", "rulelang", "desk", "outpost", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        address = process.stdout.readline().split()[-1]
        assert address.startswith(f"http://127.0.0.1:{port}/")
        assert status(address + "effects?old=outpost&new=outpost_errata&games=100000") == 200
        ticket = (folder / "opened").read_text().strip()
        assert ticket != address and [status(ticket), status(ticket)] == [302, 403]
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == ""
    assert process.returncode == 0


@pytest.fixture
def client(folder, monkeypatch):
    """A desk in a folder of its own, beside files that it must leave alone."""
    (inner := folder / "inner").mkdir()
    (folder / "private.rules").write_text('rulebook "Classified":\n  amends "outpost"\n')
    (folder / "private.position").write_text("classified")
    (inner / "notes.txt").write_text("classified")
    (inner / "linked.rules").symlink_to(folder / "private.rules")
    (inner / "disguised.rules").symlink_to(inner / "notes.txt")
    monkeypatch.chdir(inner)
    state = State("outpost")
    yield application(state).test_client()
    state.close()


def test_it_reads_and_writes_only_its_own_sorts_of_file_in_its_folder(client, folder):
    before = {x: x.read_bytes() for x in (*folder.rglob("*.*"), SHELF / "outpost.rules")}
    outside = (
        "../private.rules",
        str(folder / "private.rules"),
        "linked.rules",
        "disguised.rules",
        "notes.txt",
    )
    for name in (
        *outside,
        str(SHELF / "outpost.rules"),
        "../new.rules",
        "run.py",
        "x.rules:stream",
        "\0.rules",
    ):
        answers = [
            client.get("/file", query_string={"name": name}),
            client.post("/file", data={"name": name, "text": "x", "stamp": ""}),
            client.get("/game", query_string={"save": name}),
            client.get("/replay", query_string={"save": name}),
        ]
        assert [x.status_code for x in answers] == [422] * 4, name
    for name in outside[:-1]:
        answers = [
            client.get("/effects", query_string={"old": name}),
            client.get("/effects", query_string={"old": "outpost", "new": f"outpost+{name}"}),
            client.post("/product", data={"product": "SHEET", "since": name}),
            client.get("/rules", query_string={"v": f"+{name}"}),
            client.post("/question", data={"start": "../private.position"}),
        ]
        assert not any("data-job" in x.text or "classified" in x.text.casefold() for x in answers), name
    assert before == {x: x.read_bytes() for x in (*folder.rglob("*.*"), SHELF / "outpost.rules")}
    text = 'rulebook "X":\n  amends "outpost"\n  include "../private.rules"\n'
    client.post("/file", data={"name": "outpost_corrections.rules", "text": text, "stamp": ""})
    assert "is outside the folder" in client.get("/check").json["html"]


def test_it_will_not_start_where_it_could_not_keep_to_its_folder(run, folder, monkeypatch):
    (folder / "inner").mkdir()
    monkeypatch.chdir(folder / "inner")
    assert "outside the folder" in run("desk", "../outpost.rules", exit=2).stderr
    monkeypatch.chdir(SHELF)
    assert "never changes the folder of the shipped books" in run("desk", "outpost", exit=2).stderr


def all_that_is_sent(tab, act):
    """Without what is drawn by lot for each desk."""
    responses = []
    tab.on("response", lambda x: re.search("static|pulse|css", x.url) or responses.append(x))
    bodies = []
    act(lambda: bodies.extend(responses.pop(0).text() for _ in list(responses)))
    return [re.sub(r'data-(stamp|desk|pulse)="\w+"', "", body) for body in bodies]


def test_nothing_that_a_side_is_sent_depends_on_a_secret(browser, folder):
    """Both the map and the counters have secrets, which differ between two books."""
    secret = """
rule 9 "Mines":
  extend kind Zone:
    mines: Int = 0
  var code: Int = CODE
  hide mined(zone: Zone): zone.mines from raider
  hide coded: code from raider
  extend roster Zone:
    | id   | mines |
    | yard | CODE  |
  extend kind Unit:
    draw id, doubled as counter
  def doubled(unit: Unit) = 2 * unit.men
"""
    text, sent = (folder / "outpost.rules").read_text(), []
    for code, men in ((7, "4  "), (8, "9  ")):
        (own := folder / str(code)).mkdir()
        book = text.replace("| garrison | 4   |", f"| garrison | {men} |") + secret.replace("CODE", str(code))
        (own / "outpost.rules").write_text(book)
        with desks_in(own, browser) as desk:
            tab = start_game(desk("outpost.rules"), True, True)

            def play(collect, tab=tab):
                tab.reload()
                choose(tab, "I am playing Raider", "Pass", "Advance", "Alpha")
                press(tab, "Why not the others?")
                expect(tab.locator("#why p").first).to_be_visible()
                collect()
                tab.get_by_role("link", name="Time line").click()
                expect(tab.locator("#step")).to_be_visible()
                collect()

            sent.append([x for x in all_that_is_sent(tab, play) if "Reading the game" not in x])
            assert texts(tab, "[data-at=keep] .counter") == ["▲?"]
            go(tab, "replay?save=outpost.save")
            expect(tab.locator("#decision")).to_contain_text("Which side are you?")
            assert tab.locator(".counter").count() == tab.locator("#report li").count() == 0
    assert sent[0] == sent[1] and len(sent[0]) >= 6


def test_at_one_keyboard_the_board_is_taken_away_at_a_hand_over(desk):
    tab = start_game(desk("outpost.rules"), True, True, seed=4)
    choose(tab, "I am playing Raider", "Shoot", "Bravo", "Go ahead")
    while tab.locator("[data-option]").count():
        choose(tab, "Pass")
    expect(tab.locator("#decision")).to_contain_text("Garrison must decide")
    assert tab.locator(".counter").count() == tab.locator("#report li").count() == 0
    assert "counter" not in re.sub('"counters"|-counters', "", tab.request.get(tab.url).text())
    choose(tab, "I am playing Garrison")
    expect(tab.locator("[data-at=keep] .counter")).to_have_text("▲Guard4")


def test_a_books_words_stay_words_on_every_page(desk, folder):
    markup = "<img src=x onerror=alert(1)>'</textarea></title><script>alert(1)</script>"
    text = (folder / "outpost.rules").read_text().replace('"Outpost"', f'"{markup}"')
    for old in ("The ground", "Four zones.", "before the alarm", "Night raid", "The outpost holds"):
        text = text.replace(old, markup)
    names = "\nwords:\n  | for | name |\n" + "".join(
        f"  | {x} | {markup} |\n"
        for x in ("alpha", "road", "raider", "shoot", "turn", "Terrain.open", "fire_table")
    )
    (folder / "outpost.rules").write_text(text + names)
    tab = desk("outpost.rules", "rules?at=5")
    tab.on("dialog", lambda dialog: pytest.fail("A script ran."))

    def is_harmless():
        return markup in tab.locator("body").text_content() and not tab.locator("img, body script").count()

    correct(tab, tab.locator('[data-correct="cell|fire_table|4|1"]'), "-1")
    written(tab)
    assert is_harmless()
    expect(go(tab, "effects?games=5").locator("[data-state=done]")).to_have_count(2)
    assert is_harmless()
    press(tab, "Ask about this position")
    expect(tab.locator("#odds table").first).to_be_visible()
    assert is_harmless()
    for page in ("rules?view=map", "rules?view=rosters", "publish", "play"):
        assert go(tab, page) and is_harmless()
    start_game(tab, True, False).locator("[data-at=road] .piece").last.click()
    expect(tab.locator(".opened h2")).to_have_text(markup)
    assert is_harmless()


def test_a_file_changed_elsewhere_is_picked_up_and_never_overwritten_unseen(desk, write, folder):
    tab, file = desk(write("mine.rules", MINE), "rules?at=3"), folder / "mine.rules"
    expect(tab.locator("#saving")).to_have_text("✓ Saved")
    file.write_text(MINE + "erratum a:\n  set last_turn = 9\n")
    expect(tab.locator("#reading")).to_contain_text("The game lasts 9 turns.")
    expect(tab.locator(".cm-content")).to_contain_text("last_turn = 9")

    other = another_tab(tab)
    other.route("**/pulse*", lambda route: route.abort())  # So that it types before it hears.
    expect(other.locator(".cm-content")).to_contain_text("last_turn = 9")
    type_at_the_end(tab, "# first")
    expect(tab.locator("#saving")).to_have_text("✓ Saved")
    type_at_the_end(other, "# second")
    expect(other.locator("#conflict pre")).to_contain_text("# first")
    other.reload()
    expect(other.locator("#conflict")).to_be_visible()
    assert file.read_text().endswith("# first")
    press(other, "Use that text")
    expect(other.locator(".cm-content")).to_contain_text("# first")
    other.keyboard.press("Control+z")
    expect(tab.locator(".cm-content")).to_contain_text("# second")


def test_a_click_in_a_tab_that_has_fallen_behind_takes_nothing(desk, tannbach):
    tab = start_game(desk(tannbach), True, False)
    other = settled(another_tab(tab))
    choose(tab, "Move")
    choose(other, "Pass")
    expect(other.locator(".remark")).to_contain_text("moved on in another tab")
    assert texts(other, "#decision h2") == texts(tab, "#decision h2")


def test_typing_and_a_game_outlast_a_killed_desk(desk, write, folder):
    game = start_game(desk(write("mine.rules", MINE)), True, False, seed=4)
    choose(game, "Shoot", "Bravo", "Go ahead")
    report, tab = texts(game, "#report li"), go(another_tab(game), "rules")
    expect(tab.locator("#saving")).to_have_text("✓ Saved")
    tab.desk.kill()
    type_at_the_end(tab, "# typed after the end")
    expect(tab.locator("#stopped")).to_be_visible()
    expect(tab.locator("#saving")).to_contain_text("Not saved")
    tab.close()

    again = desk("mine.rules", "", "--port", game.desk.port)
    expect(again.locator("#saving")).to_have_text("✓ Saved")
    assert (folder / "mine.rules").read_text().endswith("# typed after the end")
    go(again, "play").get_by_role("link", name="Play on").click()
    expect(again.locator("#report li")).to_have_count(len(report))
    assert texts(again, "#report li") == report


def test_a_full_disk_holds_typing_and_play_until_there_is_room(desk, write, folder, ask):
    resource = pytest.importorskip("resource")
    game = start_game(desk(write("mine.rules", MINE)), True, False, seed=4)
    tab, process = go(another_tab(game), "rules"), psutil.Process(game.desk.process.pid)
    expect(tab.locator("#problems")).to_contain_text("No errors")
    process.rlimit(resource.RLIMIT_FSIZE, (len(MINE), resource.RLIM_INFINITY))
    type_at_the_end(tab, "# more than fits")
    expect(tab.locator("#saving")).to_contain_text(
        "Not saved, but kept in this browser. Cannot write mine.rules"
    )
    assert (folder / "mine.rules").read_text() == MINE
    tab.reload()
    expect(tab.locator(".cm-content")).to_contain_text("# more than fits")
    choose(game, "Shoot", "Try again")
    expect(game.locator("#decision")).to_contain_text("The game waits here until it can be saved.")

    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    expect(tab.locator("#saving")).to_have_text("✓ Saved")
    choose(game, "Try again")
    assert (folder / "mine.rules").read_text() == MINE + "# more than fits"
    assert ask("replay", "mine.save")["decisions"] == 1


def test_a_save_that_is_cut_back_elsewhere_is_picked_up(desk, folder):
    tab = start_game(desk("outpost.rules"), True, False, seed=4)
    start = (folder / "outpost.save").read_text()
    choose(tab, "Shoot", "Bravo", "Go ahead")
    (folder / "outpost.save").write_text(start)
    tab.reload()
    expect(settled(tab).locator("#decision h2")).to_contain_text("Fire phase: choose an action")
    assert "fires" not in tab.locator("#report").text_content()


def test_a_book_that_never_loaded_is_mended_at_the_desk(desk, write):
    tab = desk(write("bad.rules", 'rulebook "Bad":\n  include "lost.rules"\n'))
    expect(tab.locator("#problems")).to_contain_text('There is no file "lost.rules"')
    for page in ("effects", "question", "play", "publish"):
        expect(go(tab, page).locator("#standing")).to_contain_text("lost.rules")
    go(tab, "rules").get_by_role("button", name="bad.rules, line 2").click()
    expect(tab.locator(".cm-content")).to_be_focused()
    tab.keyboard.press("Shift+End")
    tab.keyboard.insert_text('rule 1 "Mended":\n  """All is well."""')
    expect(tab.locator("#reading")).to_contain_text("All is well.")


def test_a_limit_is_shown_and_the_desk_goes_on(desk, write):
    endless = MINE + "erratum spin:\n  insert before fire.resolve:\n    while true: pass\n  keep words 5\n"
    tab = start_game(desk(write("mine.rules", endless)), True, False)
    choose(tab, "Shoot", "Bravo", "Go ahead")
    expect(tab.locator("#decision")).to_contain_text("run for 1,000,000 steps")
    put_the_question(go(tab, "question"), "shoot", "alpha", "yard", "picket")
    expect(tab.locator("#question .faults")).to_contain_text("steps")
    expect(go(tab, "rules").locator("#reading")).to_contain_text("Four zones.")


def test_the_installed_package_has_all_of_the_desk(folder):
    from hatchling.builders.wheel import WheelBuilder

    shipped = {x.distribution_path for x in WheelBuilder(str(ROOT)).recurse_included_files()}
    own = (x for x in (ROOT / "rulelang/desk").rglob("*.*") if x.suffix != ".pyc")
    assert {x.relative_to(ROOT).as_posix() for x in own} <= shipped
