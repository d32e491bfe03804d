"""The libraries, through the starter games that use them all."""

import re

import pytest

from rulelang.amend import resolve
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.bots.built_in import tactics_bot
from rulelang.interpreter import Code
from rulelang.play.game import Game
from rulelang.syntax import nodes as n

KINDS = ["hex", "area"]


@pytest.fixture
def starter(run):
    def starter(kind="hex"):
        run("new", "game", "--kind", kind)
        return "game.rules"

    return starter


def events(path):
    game, found = Game(Code(build(find_version(path))), 1), []
    game.record = found.append
    game.play(tactics_bot)
    return found, game.ending.label


def lent(path):
    book = resolve(find_version(path))
    return [x for x in book.declarations if isinstance(x, n.Declaration) and book.is_in_library(x.span)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_starter_is_clean_and_either_side_can_win(run, ask, starter, kind):
    book = starter(kind)
    assert ask("check", book)["diagnostics"] == []
    assert ask("test", book)["passed"] > 0
    run("fmt", "--check", book)
    played = ask("simulate", book, "--games", 12, "--jobs", 1)
    assert len(played["winners"]) > 1
    assert not ask("simulate", book, "--games", 20, "--bot", "random", "--jobs", 1)["broken"]
    run("render", book, "-o", "game.html")


def test_the_hex_starter_is_sixty_lines_at_most(folder, starter):
    code = re.sub(r'(?s)""".*?"""', "", (folder / starter()).read_text())
    assert len(re.findall(r"(?m)^ *[^ |\n]", code)) <= 60


def test_a_starter_is_a_game_or_errata_but_not_both(run):
    assert "not both" in run("new", "game", "--kind", "hex", "--amends", "outpost", exit=2).stderr


def test_the_bot_takes_objectives_and_attacks_only_at_good_odds(run, starter):
    log = run("play", starter("area")).stdout
    assert "falls to Rebels" in log
    odds = [int(a) / int(b) for a, b in re.findall(r": (\d+) to (\d+)\.", log)]
    assert odds
    assert min(odds) > 1.5


@pytest.mark.parametrize("kind", KINDS)
def test_a_book_may_have_any_name_that_the_libraries_keep_for_themselves(folder, write, starter, kind):
    """So a library can gain a name. These are all that the book does not use, as ids in a roster."""
    text = (folder / starter(kind)).read_text()
    code = re.sub(r'(?s)""".*?"""', "", text)
    kept = (n.Action, n.Kind)
    names = [x.name for x in lent("game.rules") if not isinstance(x, kept) and x.name != "game"]
    rows = "".join(f"  | {name} |\n" for name in names if not re.search(rf"\b{name}\b", code))
    assert rows.count("\n") > 50
    assert events(write("more.rules", f"{text}\nkind Chit:\nroster Chit:\n  | id |\n{rows}")) == events(
        "game.rules"
    )


def test_no_local_of_a_library_has_the_name_of_a_declaration(starter):
    """Renaming a declaration goes by its name alone."""
    declarations = lent(starter())
    binders = (n.Param, n.Let, n.For, n.Each)
    locals = {x.name for node in declarations for x in n.walk(node) if isinstance(x, binders)}
    assert locals & {node.name for node in declarations} == set()


def test_what_a_library_needs_is_reported_once_and_in_the_book(ask, write):
    found = ask("check", write("b.rules", 'rulebook "B":\n  sides a, b\n  use combat, control\n'), exit=1)
    assert [(x["file"], x["message"]) for x in found["diagnostics"]] == [
        ("b.rules", f"The library `{library}` needs the book to declare `{name}`.")
        for library, name in [("hex_game", "Hex"), ("turns", "last_turn"), ("combat", "resolve")]
    ]
    assert "`procedure resolve(battle: Battle)`" in found["diagnostics"][-1]["hint"]


def test_the_libraries_play_with_hidden_units_and_tell_no_secret(run, ask, folder, write, starter):
    fog = "hide fog(unit: Unit): unit except side, at from enemy(unit.side) if not has_fought(unit)"
    book = write("fog.rules", f"{(folder / starter()).read_text()}  {fog}\n")
    assert not ask("simulate", book, "--games", 3, "--jobs", 1)["broken"]
    seen = run("play", book, "--human", "austrian", "--seed", 1, typed=["quit"]).output
    assert re.search(r"Unidentified unit \d+ moves from", seen)
    assert "morand" not in seen.partition("Combat phase")[0].casefold()  # It is unmasked when it fights.


def test_errata_to_the_libraries_rules_have_a_witness(ask, write, starter):
    starter()
    erratum = "forbid may_attack.tired if move(unit) done this player_turn"
    found = ask(
        "diff", write("e.rules", f'rulebook "E":\n  amends "game.rules"\n{erratum}\n'), "--witness", exit=1
    )
    assert [change["path"] for change in found["changes"]] == ["may_attack.tired"]
    assert found["witness"]


def test_an_erratum_to_a_link_changes_the_map(ask, write, starter):
    starter("area")
    book = write("e.rules", 'rulebook "E":\n  amends "game.rules"\nset marches.roads = [capital, moor]\n')
    assert [ask("eval", x, "distance(moor, capital)")["value"] for x in ("game.rules", book)] == ["4", "2"]
    assert [change["path"] for change in ask("diff", book, exit=1)["changes"]] == ["marches.roads"]


def test_a_question_may_ask_what_was_done_though_the_book_never_does(ask, starter):
    question = "dice 1; attack(market, [riders]); attack(attackers = riders) done this game"
    assert ask("eval", starter("area"), question)["value"] == "true"


@pytest.mark.parametrize(
    "question", ["adjacent(moor)", "distance(moor, ford)", "within(moor, 1)", "reach(moor, 1, any_step())"]
)
def test_a_search_of_areas_rests_on_a_stand_in_map(ask, folder, write, starter, question):
    text = (folder / starter("area")).read_text()
    book = write("b.rules", text.replace("  roster Area:", '  standin "The map is lost."\n  roster Area:'))
    assert ask("eval", book, question)["standins"]


def test_a_failed_example_is_told_without_the_libraries_bookkeeping(run, folder, write, starter):
    text = (
        (folder / starter())
        .read_text()
        .replace("expect Lusignan.at == 0704", "expect victory_points(french) == 9")
    )
    told = run("test", write("b.rules", text), exit=1).output
    assert "crt[1, 1:2] = Dr" in told
    assert "take_control" not in told
    assert "worth = +0" not in told


@pytest.mark.parametrize(
    ("kind", "plural"),
    [
        ("Point", "points"),
        ("City", "cities"),
        ("Valley", "valleys"),
        ("Box", "boxes"),
        ("Parish", "parishes"),
    ],
)
def test_a_map_of_areas_may_call_them_anything(ask, run, folder, write, starter, kind, plural):
    text = re.sub(r"\bArea\b", kind, (folder / starter("area")).read_text())
    book = write("b.rules", text.replace("+area.value", f"+{kind.lower()}.value"))
    assert run("check", book).output == "0 errors, 0 warnings.\n"
    assert ask("eval", book, f"battle_of([riders], [market]).{plural}")["value"] == "[market]"


def test_a_var_may_share_its_name_with_a_let_in_a_library(run, folder, write, starter):
    text = (folder / starter()).read_text()
    book = write("b.rules", text + "\nvar best: Int = 0\n")
    assert "is a new name" not in run("check", book).output
