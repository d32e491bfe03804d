"""`ask`: legality, odds, assumed decisions, and what one side may know."""

import re
import shlex
from collections import Counter
from fractions import Fraction

import pytest
from conftest import ROOT

import rulelang

SIEGE = "siege.rules", "besiege", "castle", "horse,foot", "--put", "horse=ford", "--put", "foot=ford"
BOOKS = ["raid_on_iran", "target_iran", "isis_war", "port_stanley", "iran_iraq_addenda"]


def shares(rows, key="text"):
    return {row[key]: row["probability"] for row in rows}


def test_a_declared_battle_is_followed_to_its_end(ask):
    # 6 against 3 is 2:1. Uphill, a 5 reads as 4 and a 6 as 5.
    found = ask("ask", *SIEGE)
    (chart,) = found["charts"]
    assert (found["legal"], found["reasons"], found["estimate"]) == (True, [], False)
    assert (chart["table"], chart["column"], chart["reached"]) == ("assault", "2:1", "1")
    assert shares(chart["outcomes"], "value") == {"NE": "2/3", "-1": "1/6", "-2": "1/6"}
    assert shares(found["outcomes"]) == {
        "Nothing changes.": "2/3",
        "Pikes loses 1.": "1/6",
        "Pikes loses 2.": "1/6",
    }
    assert any("-1 (uphill)" in line for line in found["explanation"])
    assert found["assumed"] == [
        {"side": "blue", "question": "answer_the_loss", "text": "Blue: Does Pikes give way? No."}
    ]


@pytest.mark.parametrize("answer", ["yes", "answer_the_loss: yes", "answer the loss=Y"])
def test_an_answer_takes_the_place_of_the_bot(ask, answer):
    found = ask("ask", *SIEGE, "--answer", answer)
    assert found["assumed"] == []
    assert sorted(shares(found["outcomes"]).values()) == ["1/3", "2/3"]
    assert "in reserve" in found["outcomes"][1]["text"]


def test_an_answer_that_nothing_takes_is_refused(ask):
    (found,) = ask("ask", *SIEGE, "--answer", "mill", exit=2)["diagnostics"]
    assert "`answer_the_loss` offers" in found["hint"]


def test_every_reason_is_given_with_its_rule(write, ask):
    write("p.txt", "phase: orders\nside: red\nmud = yes\nhorse = ford\ndone: march(horse) this player_turn")
    found = ask("ask", "siege.rules", "march", "Black Riders", "Château Noir", "--from", "p.txt", exit=1)
    assert (found["legal"], found["charts"], found["outcomes"]) == (False, [], [])
    assert [(x["rule"], x["text"]) for x in found["reasons"]] == [
        ("3", "It is done in the marches, and this is the orders (rule 3)."),
        ("3", "Only once each player turn for each unit (rule 3)."),
        ("3", "The enemy holds it (rule 3)."),
        ("3", "Nobody climbs a hill in the mud (rule 3)."),
    ]


def test_a_clause_that_is_overridden_is_no_reason(ask):
    reasons = ask(
        "ask", "outpost", "advance", "guard", "yard", "--put", "alpha=yard", "--put", "picket=none", exit=1
    )["reasons"]
    assert [x["text"] for x in reasons] == ["The enemy is there (rule 4)."]


def test_each_member_that_is_not_on_its_list_is_a_reason(ask):
    reasons = ask("ask", "siege.rules", "besiege", "castle", "horse,foot", exit=1)["reasons"]
    assert [x["text"].partition(":")[0] for x in reasons] == ["Black Riders", "Foot"]


def test_a_later_clause_that_cannot_run_spoils_no_reason(ask):
    (reason,) = ask("ask", "siege.rules", "march", "relief", "mill", "--put", "side: blue", exit=1)["reasons"]
    assert reason["text"].startswith("Relief: that is not among")


def test_what_may_be_done_and_what_may_come_next(ask):
    def options(*words, exit=0):
        found = ask("ask", "siege.rules", *words, "--put", "horse=ford", "--put", "side: red", exit=exit)
        return [x["value"] for x in found["options"]]

    assert options() == ["march", "besiege"]
    assert options("--put", "phase: orders") == ["besiege"]
    assert options("march") == ["horse", "foot"]
    assert options("march", "horse") == ["mill", "camp"]
    assert options("besiege", "castle") == ["horse"]


def test_picks_that_lead_nowhere_say_why(ask):
    found = ask("ask", "siege.rules", "besiege", "castle", exit=1)
    assert [x["text"] for x in found["reasons"]] == ['There is nothing to choose for "attackers" (rule 4).']


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["besige"], "`besiege`"),
        (["march", "hors"], "`horse`"),
        (["march", "horse", "ford", "mill"], "It takes only"),
    ],
)
def test_words_that_name_nothing(ask, words, hint):
    assert hint in ask("ask", "siege.rules", *words, exit=2)["diagnostics"][0]["hint"]


def test_two_versions_side_by_side(ask, run):
    found = ask("ask", *SIEGE, "--against", "siege.rules+ladders")
    assert shares(found["against"]["charts"][0]["outcomes"], "value") == {
        "NE": "1/2",
        "-1": "1/6",
        "-2": "1/6",
        "-3": "1/6",
    }
    assert shares(found["against"]["outcomes"])["Pikes is removed from play."] == "1/6"
    assert re.search(
        r"66.7% +50.0% +-16.7 +NE", run("ask", *SIEGE, "--against", "siege.rules+ladders").stdout
    )
    assert "the same answer" in run("ask", *SIEGE, "--against", "siege.rules").stdout


def test_a_trigger_that_already_holds_does_not_fire_and_a_new_one_does(ask):
    def outcome(*puts):
        words = (
            "advance",
            "alpha",
            "keep",
            "--put",
            "alpha=yard",
            "--put",
            "picket=none",
            "--put",
            "guard=none",
        )
        return ask("ask", "outpost", *words, *puts)["outcomes"][0]["text"]

    assert "The keep falls" in outcome()
    assert "The keep falls" not in outcome("--put", "bravo=keep")


VOLLEYS = """
    rulebook "Volleys":
      sides red, blue
    rule 1 "Fire":
      var hits: Int = 0
      table fire(die: d6) -> Int:
        | die  | hits |
        | 1..4 | 0    |
        | 5..6 | 1    |
      def score(face: Int) -> Int = sum(fire[x] for x in [face])
      phase game:
        offer red
        end "Over"
      action volley(shots in 1..30) during game:
        repeat shots:
          let hit = score(roll d6)
          hits += hit
          if hit == 0 and shots == 2: return
    """


def test_each_roll_on_a_chart_has_its_own_odds(write, ask):
    first, second = ask("ask", write("v.rules", VOLLEYS), "volley", 2)["charts"]
    assert (first["reached"], second["reached"]) == ("1", "1/3")
    assert (
        shares(first["outcomes"], "value") == shares(second["outcomes"], "value") == {"0": "2/3", "1": "1/3"}
    )


def test_a_cell_that_is_looked_up_with_no_die_is_not_a_roll(write, ask):
    book = VOLLEYS.replace("hits += hit", 'hits += hit\n          say "It took {1..6 where fire[it] > 0}."')
    charts = ask("ask", write("v.rules", book), "volley", 3)["charts"]
    assert [shares(x["outcomes"], "value") for x in charts] == [{"0": "2/3", "1": "1/3"}] * 3


def test_a_die_that_waits_in_a_variable_is_a_roll(write, ask):
    book = VOLLEYS.replace(
        "let hit = score(roll d6)",
        'kept = reveal(roll d6)\n          confirm(red, "Sure?")\n          let hit = fire[kept]',
    )
    (chart,) = ask("ask", write("v.rules", book + "  var kept: Int = 1"), "volley", 1)["charts"]
    assert shares(chart["outcomes"], "value") == {"0": "2/3", "1": "1/3"}


def test_a_number_that_is_not_on_its_list(write, ask):
    assert "31" in ask("ask", write("v.rules", VOLLEYS), "volley", 31, exit=1)["reasons"][0]["text"]


def test_out_of_reach_it_estimates_and_the_intervals_hold_the_truth(write, ask, run):
    words = "ask", write("v.rules", VOLLEYS), "volley", 6
    exact, found = ask(*words), ask(*words, "--states", 1)
    assert Fraction(shares(exact["outcomes"])["Nothing changes."]) == Fraction(2, 3) ** 6
    assert (exact["estimate"], found["estimate"]) == (False, True)
    truth = shares(exact["outcomes"])
    inside = [x["interval"][0] <= Fraction(truth[x["text"]]) <= x["interval"][1] for x in found["outcomes"]]
    assert sum(inside) >= len(inside) - 1 >= 4
    assert "This is an estimate from" in run(*words, "--states", 1).stdout


def test_exact_outcomes_agree_with_games_that_are_played(folder):
    """The interpreter takes the action in a real game, with each face in turn."""
    rules, position = (
        rulelang.load("outpost"),
        "turn: 2\nphase: fire_phase\nside: raider\nalpha = yard\npicket = none",
    )
    left = Counter(
        rules.eval("shoot(alpha, keep, guard); guard.men", dice=[face], position=position).value
        for face in range(1, 7)
    )
    verdict = rules.ask("shoot alpha keep guard", position=position)
    told = {next(iter(re.findall(r"leaving (\d)", x.text)), "0"): x.probability for x in verdict.outcomes}
    assert told == {men: Fraction(count, 6) for men, count in left.items()}


@pytest.mark.parametrize("book", BOOKS)
def test_the_main_attack_on_each_books_page_is_exact(folder, ask, book):
    page = (ROOT / f"docs/{book}.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"(?ms)^```position (\S+)\n(.*?)^```", page):
        (folder / name).write_text(text)
    found = ask(*shlex.split(re.search(r"(?m)^\$ rulelang (ask .*)", page)[1]))
    assert (found["legal"], found["estimate"]) == (True, False)
    assert found["charts"]
    assert len(found["outcomes"]) > 1
    assert sum(Fraction(x["probability"]) for x in found["outcomes"]) == 1


# Hidden values

FOG = """
    rulebook "Fog":
      sides red, blue
    rule 1 "Forces":
      kind Post:
      roster Post:
        | id    |
        | north |
        | south |
      kind Unit:
        side: Side
        men: Int
        at: Post
        seen: Bool = false
      roster Unit:
        | id    | side | men   | at    | seen |
        | scout | red  | 3     | north |      |
        | drone | blue | 2     | south | yes  |
        | FIRST | blue | MEN   | north |      |
        | OTHER | blue | 7     | south |      |
      var turn: Int = 1
      var mine[Post]: Bool = false
      var plan: Int = MEN
      var marks: Int = 0
      set mine[MINED] = true
      hide units(u: Unit): u except side, at from red if u.side == blue and not u.seen
      hide mines(post: Post): mine[post] from red
      hide plans: plan from red
      table fire(die: d6, men: Int) -> Int:
        | die  | ..3 | 4.. |
        | 1..3 | 0   | 1   |
        | 4..6 | 1   | 2   |
      phase game:
        offer red
        end "Over"
      action shoot(target in Unit where it.side == blue) during game:
        forbid too_big "it is too big" if target.men > 8
        target.seen = true
        target.men -= fire[roll d6, target.men]
      action walk(to in Post) during game:
        scout.at = to
        if mine[to]:
          scout.men = 1
      action signal(target in Unit) during game:
        marks += 1 if target == spy else 2
      action parley() during game:
        step reply:
          let agrees = confirm(blue, "Peace?")
        marks += 1 if agrees else 5
      tactic parley.reply.weak: +1 if option == (plan < 5)
      trigger alarm when marks > plan:
        scout.men = 2
    """
SECRETS = [
    {"FIRST": "spy", "OTHER": "mule", "MEN": "1", "MINED": "north"},
    {"FIRST": "mule", "OTHER": "spy", "MEN": "9", "MINED": "south"},
]
LINES = [
    "",
    "shoot",
    "shoot drone",
    "shoot Unit?1",
    "shoot Unit?2",
    "shoot spy",
    "walk north",
    "signal Unit?1",
    "parley",
]


def fog(write, secrets):
    return write("fog.rules", re.sub("|".join(secrets), lambda found: secrets[found[0]], FOG))


def test_nothing_that_a_side_is_told_hangs_on_a_secret(write, run, folder):
    told = []
    for secrets in SECRETS:
        rules = rulelang.load(book := fog(write, secrets))
        typed = [f"odds {line}" for line in LINES]
        seen = [
            run(
                "play", book, "--human", "red", "--seed", 1, "--save", "g.save", "--overwrite", typed=typed
            ).stdout
        ]
        # Which names are among the unidentified is no secret, but the order of the roster has changed here.
        seen.append(re.sub("unidentified: .*", "", run("position", "g.save", "--side", "red").stdout))
        for line in LINES:
            for start in ((), ("--from", "g.save")):
                exit = 2 if "spy" in line else 0
                seen.append(run("ask", book, *line.split(), "--side", "red", *start, exit=exit).output)
        seen.append(rules.ask("parley", side="red").outcomes)
        told.append(seen)
    assert told[0] == told[1]


def test_a_side_gets_all_that_it_can_work_out(write, ask):
    book = fog(write, SECRETS[0])
    known = ask("ask", book, "shoot", "drone", "--side", "red")
    assert known["outcomes"] == ask("ask", book, "shoot", "drone")["outcomes"]
    assert len(known["outcomes"]) == 2
    unknown = ask("ask", book, "shoot", "Unit?1", "--side", "red")
    assert (unknown["legal"], unknown["charts"]) == (None, [])
    assert shares(unknown["outcomes"]) == {"It depends on something that is hidden.": "1"}
    assert "hidden" in ask("ask", book, "signal", "Unit?1", "--side", "red")["outcomes"][0]["text"]
    assert "left out" in ask("ask", book, "parley", "--side", "red")["notes"][0]


def test_odds_at_the_prompt_take_nothing_and_go_on_from_the_picks_made(write, run, folder):
    write("p.txt", "turn: 1\nphase: orders\nside: red\nhorse = ford\nfoot = ford")
    typed = ["odds besiege castle horse,foot; yes", "besiege", "odds horse", "odds nonsense"]
    output = run(
        "play", "siege.rules", "--from", "p.txt", "--human", "red", "--save", "g.save", typed=typed
    ).stdout
    assert re.search(r"odds 2:1:(?s:.*)33.3%  1/3  Pikes: in reserve(?s:.*)odds 1:1:", output)
    assert "There is no unit called `nonsense`" in output
    assert '"roll"' not in (folder / "g.save").read_text().partition("\n")[2]


def test_from_python(folder):
    rules = rulelang.load("siege.rules")
    verdict = rules.ask("besiege", "castle", "horse,foot", put={"horse": "ford", "foot": "ford"})
    assert (verdict.legal, verdict.estimate) == (True, False)
    assert {x.value: x.probability for x in verdict.charts[0].outcomes}["NE"] == Fraction(2, 3)
    assert rules.ask("march horse castle").reasons[0].rule == "3"
    game = rules.play(humans=["red"])
    assert game.ask("march horse ford").outcomes[0].text.startswith("Black Riders moves from Camp to Ford")


def test_a_move_may_name_its_hex_though_the_book_asks_for_that_afterwards(run, ask):
    run("new", "hx", "--kind", "hex")
    near = ask("ask", "hx.rules", "move", "Morand", "0403")
    assert (near["assumed"], near["outcomes"][0]["text"]) == ([], "Morand moves from 0303 to 0403.")
    held = ask("ask", "hx.rules", "move", "Morand", "0603", exit=1)
    assert held["reasons"][0]["text"].startswith("0603: ")
    assert "not among the choices" not in held["reasons"][0]["text"]


def test_an_action_that_never_ends_is_an_error(write, ask):
    endless = VOLLEYS.replace("repeat shots:", "while true:")
    assert (
        "has not ended" in ask("ask", write("v.rules", endless), "volley", 1, "--states", 10, exit=2)["error"]
    )


def test_a_member_that_is_not_on_its_list(ask):
    found = ask(
        "ask",
        "isis_war",
        "attack",
        "4518",
        "artesh",
        "--put",
        "rgc_1=4517",
        "--put",
        "infantry_1=4518",
        exit=1,
    )
    assert found["reasons"][0]["text"].startswith("Artesh: ")


def test_a_piece_whose_name_shows_its_strength_is_one_piece_in_both_versions(run, tmp_path):
    (tmp_path / "names.rules").write_text(
        'rulebook "Names":\n  sides red, blue\nrule 1 "Raids":\n'
        '  kind Unit:\n    shown "Horse ({strength})"\n    strength: Int\n    men: Int = 3\n'
        "  roster Unit:\n    | id | strength |\n    | horse | 4 |\n"
        "  action raid(unit in Unit) during game:\n    if roll d6 > unit.strength: unit.men -= 1\n"
        "  phase game:\n    offer red\n"
        'variant strong "Strong":\n  set horse.strength = 5\n'
    )
    shown = run("ask", "names.rules", "raid", "horse", "--against", "names.rules+strong").stdout
    assert re.search(r"33.3% +16.7% +-16.7 +.*Horse \(4\)", shown)
    assert "Horse (5)" not in shown.partition("What comes of it")[2]
