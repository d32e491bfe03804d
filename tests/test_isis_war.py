"""ISIS War, as a user meets it. Its examples run in test_rulebooks.py."""

import pytest

import rulelang

ERRATA = {"map_scale", "red_row_terrain", "oil_war_numbering", "gulan_barzan_label", "ix_corps_substitutes"}


@pytest.fixture(scope="module")
def rules():
    return rulelang.load("isis_war")


def test_the_tactics_fight_for_baghdad_and_the_us_interrupts(run):
    log = run("play", "isis_war", "--seed", 1).stdout
    assert "Iran takes control of Baghdad" in log
    assert "The US interrupts" in log
    assert "stand-ins" in log
    assert not any(noise in log for noise in ("Movement Costs", "_", "?"))


@pytest.mark.parametrize(
    ("battle", "lines"),
    [
        (
            "stack([irbil_base, stryker_1], 5013); put(rgc_1, 5012); fight([stryker_1], 5012)",
            ["[7] counts as 14 (doubled", "[7] attacks with 7 (halved", "Attack total: 7"],
        ),
        (
            "put(artillery_1, 4818); put(guard_1, 4819); fight([artillery_1], 4819)",
            ["[1] attacks with 0 (halved", "The attacking units add up to 0"],
        ),
    ],
)
def test_the_log_shows_each_doubling_and_halving(write, run, battle, lines):
    body = "".join(f"    {line}\n" for line in [*battle.split("; "), 'end "Over"'])
    text = f'rulebook "B":\n  amends "isis_war"\nrule 16 "B":\n  replace phase game:\n{body}'
    log = run("play", write("battle.rules", text)).stdout
    assert [line for line in lines if line not in log] == []


def test_the_printed_book_differs_by_the_five_errata(ask):
    changes = ask("diff", "isis_war@printed", "isis_war", exit=1)["changes"]
    assert {layer for change in changes for layer in change["layers"]} == {f"erratum {e}" for e in ERRATA}


def test_the_errata_change_play(rules):
    printed = rulelang.load("isis_war@printed")
    for question, before, after in [
        ("ix_corps.factors[2]", "2", "4"),
        ("step_cost(israeli_armor_1, 3516, 3617)", "1/2", "1"),
        ("terrain_of(3520)", "rough", "clear"),
    ]:
        assert (printed.eval(question).value, rules.eval(question).value) == (before, after)


def test_an_erratum_moves_a_unit_in_one_line(write, ask):
    erratum = write(
        "moved.rules",
        """
        erratum moved:
          set baghdad_north.start = 5124 was 5125
          set isis_mosul.start = 4714 was 4713
          set asr.start = 6021
        """,
    )
    book = f"isis_war+{erratum}"
    places = ask("eval", book, "set_up(); hexes_of([baghdad_north, isis_mosul, asr])", "--seed", 1)
    assert places["value"] == "[5124, 4714, 6021]"
    assert not ask("simulate", book, "--games", 1, "--jobs", 1)["broken"]


@pytest.mark.parametrize("start", ["turn: 3", "turn: 9", "turn: 9\nphase: events phase"])
def test_a_game_from_a_later_turn_keeps_its_invariants(write, run, start):
    moved = "rgc_1 = 5124\nasr = 5026\nisraeli_armor_1 = 4518\ninfantry_2 = none\n"
    position = write("later.txt", f"{start}\nothers: as set up\n{moved}")
    assert "Result: " in run("play", "isis_war", "--from", position, "--invariants").stdout


@pytest.mark.parametrize(
    ("edits", "requirement"),
    [
        ("rgc_1=4518 infantry_1=4518", "enemies never share a hex"),
        ("iv_corps=4200 v_corps=4200", "every stack is within the stacking rules"),
        ("active[iran]=rgc infantry_1=4518 royal_guards=4518", "every stack is within the stacking rules"),
        ("iv_corps=4518", "every unit is in its nation's area"),
        ("rgc_1=4723", "no unit stands in a lake"),
        ("cep_1=4518", "a marker has no hex of its own"),
        ("basij_1=4518 basij_1.lost=1", "a unit has lost fewer steps than it has"),
    ],
)
def test_an_impossible_position_is_refused(ask, edits, requirement):
    puts = [word for edit in edits.split() for word in ("--put", edit)]
    assert requirement in ask("ask", "isis_war", *puts, exit=2)["error"]


def test_the_grand_campaign_says_why_it_cannot_be_played(ask):
    text = ask("rule", "isis_war", "15.0")["text"]
    assert "Not playable" in text
    assert "Oil War" in text


def test_special_forces_are_committed_in_secret(write):
    book = write(
        "skirmish.rules",
        """
        rulebook "One battle":
          amends "isis_war"

        rule 16 "One battle":
          replace phase game:
            sort_into(set_aside, [al_qods_1, al_qods_2, rangers])
            put(rgc_1, 4517)
            put(infantry_1, 4518)
            fight([rgc_1], 4518)
            end "Over"
        """,
    )
    game = rulelang.load(book).play(seed=1, humans=["iran", "us"])
    while game.choice.side == "iran":
        game.choose(next(i for i, option in enumerate(game.choice.options) if "qods" in option.lower()))
    assert "special forces" in game.choice.prompt
    assert not any("Al-Qods 1" in line for line in game.log("us"))
    game.choose(0)
    assert any("revealed: Al-Qods 1 [1], Al-Qods 2 [1] and Rangers" in line for line in game.log("us"))
