"""Changing what a side cannot see changes nothing that it is shown, and nothing that its bot does."""

import json
import random
import re
import signal
import sys
import textwrap
from pathlib import Path

import pytest

import rulelang
from rulelang.bots.built_in import BOTS
from rulelang.report.diagnostics import render

BOOK = """
rulebook "Secrets":
  sides red, blue

kind Unit:
  men: Int
  post: Int

roster Unit:
  | id    | men | post |
  | FIRST | ONE | 1    |
  | OTHER | 3   | 2    |

var secret: Int = ONE
var plan: Int = 0
var done: Bool = false
hide units(u: Unit): u except post from red
hide numbers: secret, plan from red

table chart(n: Int) -> Int:
  | n      | v |
  | ..4000 | 1 |
  | 4001.. | 2 |

modifiers bonus(u: Unit):
  large: +1 if u.men > 4000

def doubled() -> Int = 2 * sum(n for n in [secret])

procedure tell(n: Int) -> Int:
  say "Told {n}."
  return n + 1

procedure pick() -> Int:
  return choose(blue, 1..9999, "Which?")

action poke(u in Unit) during game:
  forbid over if done
  done = true

phase game:
BODY
  offer red
  end "Over"
"""

BODIES = {
    "read": 'say "{secret}"',
    "local": 'let n = secret\nlet m = n + 1\nsay "{m}"',
    "def, twice": 'say "{doubled()} {doubled()}"',
    "argument and result": 'say "{tell(secret)}"',
    "loop": 'for n in [secret]:\n  say "{n}"',
    "name": 'for u in Unit:\n  say "{u} at {u.post}"',
    "name in a text": 'let words = "{FIRST}"\nsay words',
    "field change": "FIRST.men += 1",
    "new thing": "new Unit(men = secret, post = 3)",
    "look-up": "plan = chart[secret]",
    "modifier": "plan = bonus(FIRST)",
    "prompt": 'done = not confirm(red, "Is {secret} enough?")',
    "stored decision": 'plan = choose(blue, [ONE], "Plan?")',
    "decision stored later": 'let p = choose(blue, [ONE], "Plan?")\nplan = tell(p)',
    "decision that steers": 'if choose(blue, [ONE], "Plan?") > 0:\n  plan = 1',
    "stored draw": "plan = draw([ONE])",
    "draw from a secret": 'say "{draw([secret])}"',
    "stored die": "plan = roll dSIDES",
    "list in a text": 'say "{[secret, 1]} and {Unit}"',
    "optional decision": 'say "{choose_or_pass(blue, [secret])}"',
    "change that uncovers": "done = secret > 0\ndone = false",
    "roll for a hidden thing": 'for u in Unit:\n  say "{roll d6} {u}"',
    "private block": 'privately blue:\n  say "{choose(blue, [ONE])}"',
}


# A line of the book's own for all that could tell.
WORDS = """
extend kind Unit:
  shown "{id} of {men}"
words:
  | for                                | name    | log                       |
  | FIRST                              | General |                           |
  | Unit.men rises, Unit.men falls     |         | {it} by {change} to {new} |
  | plan = 1, plan = 2, plan rises     |         | From {old} to {new}       |
  | Unit.new, game.roll, game.draw     |         | Came {it}                 |
  | game.choice, pick.choice           |         | {actor} took {it}         |
  | tell                               |         | Telling {n}               |
  | chart                              |         | Read {n} as {it}          |
  | bonus                              |         | Bonus {it} for {subject}  |
"""


def book_with(body, one, first, other, more=""):
    text = BOOK.replace("BODY", textwrap.indent(body, "  ")) + more
    words = {"ONE": str(one), "SIDES": str(one % 900), "FIRST": first, "OTHER": other}
    for word, value in words.items():
        text = text.replace(word, value)
    return text


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_side_is_shown_the_same_whatever_the_secret(write, run, body):
    def shown(form, *secrets):
        book = write("secrets.rules", book_with(body, *secrets, WORDS if form == "worded" else ""))
        options = ["--human", "red", "--seed", 1, *(["--detail"] if form == "detail" else [])]
        typed = ["1", "why", "why poke anvil", "why poke Unit?1", "look", "look anvil", "undo"]
        typed += ["poke anvil", "poke General", "why poke General", "look General", "options", *["1"] * 5]
        output = run("play", book, *options, typed=typed).stdout
        assert "Result: Over" in output
        return output.split("Seed 1")[0]

    for form in ("detail", "report", "worded"):
        assert shown(form, 3111, "anvil", "bell") == shown(form, 4222, "crow", "dart")


# Each _ is filled with another of these. The first few need no more.
FORMS = [
    *("secret", "FIRST.men", "OTHER.post", "7", "doubled()", "bonus(FIRST)", "plan", "kept", "(roll d6)"),
    *("(_ + _)", "max(_, _)", "chart[_]", "tell(_)", "[_, _][1]", "draw([_])", "count([_, _])"),
    *("sum(u.men + _ for u in Unit)", "count([u for u in Unit if u.men > 4000])", "choose(blue, [_])"),
    *("count([_, 3111] - [_])", "first([n for n in [_] if n > 4000], default = _)", "surely(first([_]))"),
    "(1 if any([n for n in [_] if n > 4000]) else 0)",
]


def generated_body(rng):
    def number(depth):
        return re.sub("_", lambda _: number(depth - 1), rng.choice(FORMS if depth else FORMS[:9]))

    lines = ["kept = _", "plan = _", "OTHER.men = _", 'say "{_}"', 'say "{kept} {plan}"', "tell(_)"]
    return "\n".join(["var kept = 0", *(rng.choice(lines).replace("_", number(2)) for _ in range(5))])


@pytest.mark.parametrize("seed", range(20))
def test_a_side_is_shown_the_same_in_a_generated_game(write, run, seed):
    test_a_side_is_shown_the_same_whatever_the_secret(write, run, generated_body(random.Random(seed)))


@pytest.mark.parametrize("ask", ["choose_or_pass", "choose_some"])
def test_having_nothing_to_choose_from_a_secret_list_is_not_told(write, run, ask):
    body = f'let picked = {ask}(blue, [n for n in [secret] if n < 0])\nsay "Picked {{picked}}."'
    book = write("secrets.rules", book_with(body, 3111, "anvil", "bell"))
    assert "Picked none" not in run("play", book, "--human", "red").stdout
    assert "Picked none" in run("play", book).stdout


def test_the_full_log_does_show_secrets(write, run):
    book = write("secrets.rules", book_with(BODIES["local"], 3111, "anvil", "bell"))
    assert "3112" in run("play", book).stdout


def test_reveal_tells(write, run):
    book = write("secrets.rules", book_with('say "It is {reveal(secret)}."', 3111, "anvil", "bell"))
    assert "It is 3111." in run("play", book, "--human", "red").stdout


def test_why_does_not_give_a_hidden_reason(write, run):
    more = 'forbid poke.strong if u.men > 1000\naction wait() during game:\n  end "Waited"\n'
    book = write("secrets.rules", book_with("pass", 3111, "anvil", "bell", more))
    output = run("play", book, "--human", "red", typed=["why poke Unit?1"]).stdout
    assert "something that you cannot see" in output
    assert "strong" not in output


def test_why_tells_neither_a_hidden_name_nor_the_branch_that_asks(write, run):
    def shown(*secrets):
        body = "if secret > 4000:\n  let a = choose(red, [1, 2])\nelse:\n  let b = choose(red, [1, 2])"
        book = write("secrets.rules", book_with(body, *secrets))
        return run("play", book, "--human", "red", "--seed", 1, typed=["why anvil"]).stdout.split("Saved")[0]

    assert "anvil is not among the options." in (first := shown(3111, "anvil", "bell"))
    assert first == shown(4222, "crow", "dart")


def test_handles_do_not_follow_the_roster(write, run):
    def shown(rows):
        book = write("outpost.rules", text.replace(picket + guard, rows))
        return run("play", book, "--human", "raider", "--seed", 1).stdout.split("Saved")[0]

    text = open("outpost.rules").read()  # noqa: SIM115
    picket, guard = (line for line in text.splitlines(True) if "| garrison |" in line)
    assert shown(picket + guard) == shown(guard + picket)


@pytest.mark.parametrize("test", ["u.men > 1000", "u == anvil", "doubled() > 0 and u.post == 1"])
def test_a_tactic_that_reads_a_secret_scores_nothing(write, run, test):
    def log(hidden_from):
        text = book_with("pass", 3111, "anvil", "bell", f"tactic poke.peek: +1 if {test}\n")
        return run("play", write("secrets.rules", text.replace("from red", f"from {hidden_from}"))).stdout

    assert "Red: poke; u Anvil." in log("blue")
    assert "poke" not in log("red")


SEALED = """
    rulebook "Sealed":
      sides red, blue
    var bid[Side]: Int = 0
    phase game:
      secretly:
        step first:
          bid[blue] = choose(blue, [5005, 6006], "Bid?")
        step second:
          bid[red] = choose(red, [0, 5005, 6006], "Bid?")
      end "{bid[red]}"
    tactic game.first.high: +1 if option == 6006
    tactic game.second.copy: +1 if option == bid[blue]
"""


def test_secret_decisions_are_shown_together_at_the_end(write, run):
    output = run("play", write("sealed.rules", SEALED), "--human", "red", typed=["2"]).stdout
    before, after = output.split("red> ")
    assert "Bid (Blue): 0" in before
    assert before.count("6006") == 1
    assert "Blue: Bid? 6006." in after


def test_a_bot_does_not_see_a_sealed_decision(write, ask):
    assert ask("play", write("sealed.rules", SEALED))["result"] == "0"
    assert ask("play", write("open.rules", SEALED.replace("secretly:", "step open:")))["result"] == "6006"


def test_handles_of_things_that_look_alike_do_not_follow_the_roster(write, run):
    text = """
        rulebook "Face down":
          sides red, blue
        kind Unit:
          seen: Bool = false
        roster Unit:
          | id |
          | a  |
          | b  |
          | c  |
        hide faces(u: Unit): u except seen from red if not u.seen
        phase game:
          say "There are {[u for u in Unit]}."
          let unit = choose(red, Unit, "Which?")
          unit.seen = true
          end "{unit}"
    """
    book = write("faces.rules", text)
    logs = [run("play", book, "--human", "red", "--seed", seed, typed=["1"]).stdout for seed in range(12)]
    assert {log.split("Result: ")[1][0] for log in logs} == {"a", "b", "c"}
    assert all(
        "There are unidentified unit 1, unidentified unit 2 and unidentified unit 3." in log for log in logs
    )


SECRETS = (3111, "anvil", "bell"), (4222, "crow", "dart")


@pytest.fixture
def sittings(write, run):
    """All that red is shown under each set of secrets, on both streams."""

    def sitting(secrets, body, more, typed, exit):
        book = write("secrets.rules", book_with(body, *secrets, more))
        options = ["--human", "red", "--seed", 1, "--detail", "--save", "g.save", "--overwrite"]
        return run("play", book, *options, typed=typed, exit=exit).output

    return lambda body, more="", typed=(), exit=0: [sitting(x, body, more, typed, exit) for x in SECRETS]


# Undo

ASK = 'let go = confirm(red, "Go?")\n'
LID = "var open = false\nvar prize = ONE\nhide lid: prize from red if not open\n"
MASK = (
    "var open = false\nkind Spy:\n  n: Int = 0\nroster Spy:\n  | id |\n  | mole |\n"
    "hide mask(s: Spy): s except n from red if not open\n"
)
# What follows a decision of red, and other declarations.
TELLING = {
    "hide that lapses": (ASK + "open = true", LID),
    "hide that lapses for a moment": (ASK + 'open = true\nsay "{prize}"\nopen = false', LID),
    "name that is uncovered": (ASK + "open = true", MASK),
    "name that is uncovered for a moment": (ASK + 'open = true\nsay "{Spy}"\nopen = false', MASK),
    "copy to a visible place": (ASK + "shown = secret", "var shown = 0"),
    "copy of a local": ("let n = secret\n" + ASK + "shown = n", "var shown = 0"),
    "copy of a remembered result": ("plan = doubled()\n" + ASK + "shown = doubled()", "var shown = 0"),
    "field of a new thing": (ASK + "new Unit(men = 1, post = secret)", ""),
    "reveal": (ASK + 'say "{reveal(secret)}"', ""),
    "branch, taken or not": (ASK + 'if secret > 4000:\n  say "Boom."', ""),
    "branch that was taken before": (
        "if secret > 4000:\n  " + ASK + "  shown = 1\nelse:\n  " + ASK + "  shown = 2",
        "var shown = 0",
    ),
    "line in a branch that was taken before": (
        "if secret > 4000:\n  warn(true)\nelse:\n  warn(false)",
        "procedure warn(loud: Bool):\n  "
        + ASK
        + '  if loud: say "Boom."\n  let sure = confirm(red, "Sure?")',
    ),
    "round of a loop over a secret": ("for n in 1..floor(secret / 2000):\n  " + ASK, ""),
    "trigger, fired or not": (ASK + "at = 4000", 'var at = 0\ntrigger mine when at > secret:\n  say "Boom."'),
    "options of a choice": (ASK + "let n = choose(red, [secret, 1])", ""),
    "actions on offer": (ASK, "action dig() during game:\n  forbid rock if secret > 4000\n  pass"),
    "bot's decision": (
        ASK + "step reply:\n  let n = choose(blue, [1, 2])",
        "tactic game.reply.high: +1 if (option == 2) == (secret > 4000)",
    ),
    "private decision": (
        "privately blue:\n  let n = choose(blue, [ONE, 1])\n" + ASK + "shown = n",
        "var shown = 0",
    ),
    "reveal of a private decision": (
        "privately blue:\n  let n = choose(blue, [ONE, 1])\n" + ASK + 'say "{reveal(n)}"',
        "",
    ),
    "end of secretly": ("secretly:\n  let n = choose(blue, [ONE, 1])\n  " + ASK, ""),
    "options from a sealed change": (
        "secretly:\n  bid = choose(blue, [ONE])\n  " + ASK + "  let n = choose(red, [bid, 1])",
        "var bid = 0",
    ),
}
HARMLESS = {
    "nothing": (ASK, ""),
    "secret used before": ("plan = secret\n" + ASK, ""),
    "masked line": (ASK + 'say "{secret} {FIRST}"', ""),
    "masked prompt": (ASK + 'let sure = confirm(red, "Is {secret} enough?")', ""),
    "visible field of a hidden thing": (ASK + "for u in Unit:\n  u.post += 1", ""),
    "hide that holds": (ASK + "open = false", LID),
    "trigger that nothing wakes": (
        ASK + "done = false",
        'var at = 0\ntrigger mine when at > secret:\n  say "Boom."',
    ),
}


def answer_to_undo(output):
    return output.split("> undo\n")[1].splitlines()[0]


@pytest.mark.parametrize("name", TELLING)
def test_undo_stops_whatever_the_secret(sittings, run, name):
    body, more = TELLING[name]
    for output in sittings(body, more.replace("ONE", "5"), ["yes", "undo"]):
        assert "nothing to undo" in answer_to_undo(output)
    assert "nothing to undo" in answer_to_undo(run("play", "--resume", "g.save", typed=["undo"]).stdout)


@pytest.mark.parametrize("name", HARMLESS)
def test_undo_goes_back_if_no_secret_was_used(sittings, name):
    first, second = sittings(*HARMLESS[name], ["yes", "undo"])
    assert answer_to_undo(first) == "Undone."
    assert first == second


def test_undo_stops_at_the_picks_of_an_action_that_lists_a_secret(sittings):
    for output in sittings("pass", "action steal(n in [secret, 1]) during game:\n  pass", ["steal", "undo"]):
        assert "nothing to undo" in answer_to_undo(output)


def test_undo_takes_back_an_action_beside_one_that_rests_on_a_secret(sittings):
    more = "action dig() during game:\n  forbid rock if secret > 9000\n  pass"
    assert [answer_to_undo(x) for x in sittings("pass", more, ["poke", "undo"])] == ["Undone."] * 2


def test_undo_does_not_put_back_a_card_that_was_seen(write, run):
    text = """
        rulebook "Shuffled pile":
          sides red, blue
        enum Card: charge, feint, rally
        var pile: [Card] = [rally, charge, feint]
        var hand: [Card]
        hide face_down: pile from red, blue
        phase game:
          offer red
          end "Over"
        action take_top during game:
          hand += [pile[0]]
          pile -= [pile[0]]
    """
    output = run("play", write("pile.rules", text), "--human", "red", typed=["take_top", "undo"]).stdout
    assert "Hand: rally added." in output
    assert "nothing to undo" in answer_to_undo(output)


def test_undo_does_not_lead_to_another_persons_view(write, run):
    book = write("secrets.rules", book_with('let go = confirm(blue, "Go?")', *SECRETS[0]))
    output = run("play", book, "--human", "red", "--human", "blue", typed=["yes", "undo"]).stdout
    assert "nothing to undo" in answer_to_undo(output)
    assert "3111" not in output.split("blue> yes")[1]


def test_a_prompt_does_not_tell_a_sealed_change(sittings):
    body = 'secretly:\n  bid = choose(blue, [ONE])\n  let go = confirm(red, "Beat {bid}?")'
    first, second = sittings(body, "var bid = 0")
    assert "Beat ??" in first
    assert first == second
    assert "Beat 3111? -> true" in sittings(body, "var bid = 0", ["yes"])[0]


# Why

# An action whose offer is the same under both secrets, and what is typed before the questions.
ASKING = {
    "hidden list": ("action a(n in [secret]) during game:\n  forbid dull if n > 0", []),
    "hidden later list": ("action a(m in 1..2, n in [secret]) during game:", []),
    "hidden later list, once begun": ("action a(m in 1..2, n in [secret]) during game:", ["a"]),
    "hidden clause": ("action a(n in [1, 3111, 4222]) during game:\n  forbid same if n == secret", []),
    "either of two clauses": (
        "action a(n in 1..2) during game:\n  forbid low if secret < 4000\n  forbid high if secret > 4000",
        [],
    ),
    "clause before a list": (
        "action a(m in 1..2, n in [1]) during game:\n  forbid high if m == 1 and secret > 4000",
        [],
    ),
    "left out of a hidden list": ("action a(n in [1, 2, secret]) during game:\n  forbid big if n > 2", ["a"]),
    "group": ("action a(ns in some([1, 2, secret])) during game:\n  forbid big if sum(ns) > 3", ["a", "1"]),
    "hidden things": ("action a(u in [x for x in Unit if x.post == 2 or x.men > 4000]) during game:", []),
    "error on the way": ("action a(n in 1..2) during game:\n  forbid x if n == 2 and [0][secret] > 0", []),
}
GUESSES = [
    "",
    "1",
    "2",
    "3111",
    "4222",
    "anvil",
    "crow",
    "Unit?1",
    "Unit?2",
    "1 3111",
    "1 4222",
    "2 1",
    "1 1",
]


@pytest.mark.parametrize("name", ASKING)
def test_why_answers_the_same_whatever_the_secret(sittings, name):
    action, start = ASKING[name]
    questions = [f"{word} {guess}" for guess in GUESSES for word in ("why", "why a", "look", "map", "=")]
    typed = [*start, *(line for line in questions if start == [] or not line.startswith("="))]
    first, second = sittings("pass", action + "\n  pass", typed)
    assert "something that you cannot see" in first
    assert first == second


def test_why_still_gives_a_reason_that_the_side_can_see(sittings):
    more = "action a(n in 1..3) during game:\n  forbid one if n == 1\n  forbid weak if secret < n\n  pass"
    output = sittings("pass", more, ["why a 1", "why a 2", "why a 9", "a", "why 2"])[0]
    assert 'a 1: it is forbidden ("one").' in output
    assert "a 2: whether it is allowed depends on something that you cannot see." in output
    assert 'a 9: that is not among the choices for "n".' in output
    assert "a 2 is allowed." in output


def test_why_does_not_end_the_game_with_an_error(sittings):
    more = "action a(n in 1..2) during game:\n  forbid x if 1 / (n - 2) > 0\n  pass"
    output = sittings("pass", more, ["why a 2", "pass"])[0]
    assert "The rules hit an error" in output
    assert "Result: Over" in output


def test_handles_do_not_follow_the_roster_when_things_are_hidden_in_play(write, run):
    def shown(rows):
        text = (
            f'rulebook "Night":\n  sides red\nkind Unit:\n  post: Int\nroster Unit:\n  | id | post |\n{rows}'
        )
        text += "var dark = false\nhide night(u: Unit): u except post from red if dark\n"
        text += 'phase game:\n  dark = true\n  end "{confirm(red, q)}"\nconst q = "Go?"\n'
        return run("play", write("n.rules", text), "--human", "red", typed=["look Unit"]).stdout.split(
            "Saved"
        )[0]

    a, b = "  | a | 1 |\n", "  | b | 2 |\n"
    assert "Unit?2" in shown(a + b)
    assert shown(a + b) == shown(b + a)


@pytest.mark.parametrize("hidden", ["h.depth", "h"])
def test_the_map_does_not_draw_what_is_hidden(write, run, hidden):
    def shown(row):
        text = f"""
            rulebook "Fog":
              sides red
            kind Hex:
              hexes odd columns low
              depth: Int
            map Hex.depth:
              |    | 01 02 03 |
              | 01 | {row} |
            hide fog(h: Hex): {hidden} from red if h != 0101
            phase game:
              end "{{choose(red, Hex)}}"
        """
        typed = ["map", "map 0101", "look Hex"]
        return run("play", write("f.rules", text), "--human", "red", "--seed", 1, typed=typed).stdout

    first, second = (shown(row).split("Saved")[0] for row in ("1  2  3 ", "1  7  8 "))
    assert "0201?" in first
    assert ("0201?*" in first) == (hidden != "h")
    assert first == second


# Errors

# What fails, and other declarations.
FAILING = {
    "range": ("small = secret", "var small: 0..9 = 0"),
    "index": ("let n = [1][secret]", ""),
    "local": ("let n = secret\n" + ASK + "let m = [1][n]", ""),
    "table": ("let n = gappy[secret]", "table gappy(n: Int) -> Int:\n  | n | v |\n  | 1 | 1 |"),
    "branch": ("if secret > 4000:\n  let a = [1][1]\nelse:\n  let b = 1 / (plan - plan)", ""),
    "name": ("for u in Unit:\n  delete u\n  delete u", ""),
    "action that is not allowed": ("done = true\nfor u in Unit:\n  poke(u)", ""),
    "private decision": ("privately blue:\n  let n = [1][choose(blue, [ONE])]", ""),
    "bot's decision": ("small = choose(blue, [ONE, ONE + 1])", "var small: 0..9 = 0\nhide s: small from red"),
    "modifiers": (
        "let n = both()",
        "modifiers both():\n  a: = secret\n  b: = 1",
    ),
    "trigger's condition": ("done = true", "trigger t when done and [1][secret] > 0:\n  pass"),
    "hide's condition": (
        'done = true\nsay "{x}"',
        "var x = 0\nhide h: x from red if done and [1][secret] > 0",
    ),
    "tactic": ("step s:\n  let n = choose(blue, [1, 2])", "tactic game.s.t: +[1][secret]"),
    "list of an action": ("pass", "action a(n in [[1][secret]]) during game:\n  pass"),
    "description": (
        'for s in Spy:\n  say "{s}"',
        'kind Spy:\n  shown "{[1][secret]}"\n  n: Int = 0\nroster Spy:\n  | id |\n  | mole |',
    ),
    "endless loop": ('while secret > 0:\n  say "On."', ""),
}


@pytest.mark.parametrize("start", ["", ASK], ids=["at once", "after a decision"])
@pytest.mark.parametrize("name", FAILING)
def test_an_error_says_the_same_whatever_the_secret(sittings, monkeypatch, name, start):
    monkeypatch.setattr("rulelang.limits.STEPS", 5_000)
    body, more = FAILING[name]
    first, second = sittings(start.replace("go", "first") + body, more, ["yes", "yes"], exit=2)
    assert "could give away a secret" in first
    assert first == second


@pytest.mark.parametrize("start", ["", ASK], ids=["at once", "after a decision"])
def test_an_error_that_is_withheld_says_how_to_see_it(sittings, run, start):
    output = sittings(start + "let n = [1][secret]", typed=["yes"], exit=2)[1]
    assert "no item [4222]" in run(*output.split("secrets too: rulelang ")[1].split(), exit=2).stderr


def test_resuming_a_game_that_failed_tells_no_secret(sittings, run):
    sittings(ASK + "let n = [1][secret]", typed=["yes"], exit=2)
    failed = run("play", "--resume", "g.save", "--json", exit=2).output
    assert "--resume g.save --human none" in failed
    assert "4222" not in failed


def test_an_error_that_rests_on_no_secret_is_told_in_full(sittings):
    first, second = sittings("plan = secret\n" + ASK + "let n = [1][7]", typed=["yes"], exit=2)
    assert re.search(r"no item \[7\].*\n +secrets.rules:\d+", first)
    assert first == second


@pytest.mark.parametrize("name", [name for name in FAILING if name not in ("endless loop", "description")])
def test_an_error_in_python_says_the_same_whatever_the_secret(write, name):
    def shown(secrets):
        body, more = FAILING[name]
        book = write("secrets.rules", book_with(ASK.replace("go", "first") + body, *secrets, more))
        game = rulelang.load(book).play(humans=["red"])
        with pytest.raises(rulelang.RulesError, match="could give away a secret") as raised:
            while game.choice:
                game.choose(0)
        assert "could give away" not in str(raised.value.in_full)
        return render(raised.value.diagnostics), game.log("red")

    assert shown(SECRETS[0]) == shown(SECRETS[1])


def test_a_report_does_without_a_description_that_fails_whatever_the_secret(write):
    def shown(secrets):
        body, more = FAILING["description"]
        return (
            rulelang.load(write("secrets.rules", book_with(body, *secrets, more)))
            .play(humans=["red"])
            .log("red")
        )

    assert shown(SECRETS[0]) == shown(SECRETS[1]) == ["     Mole."]


def test_a_report_tells_nothing_of_an_old_value_that_was_hidden(write):
    more = "var prize = ONE\nhide lid: prize from red if prize != 4000\n"
    more += "var hoard = [ONE]\nhide sack: hoard from red if count(hoard) == 1\n"
    more += "words:\n  | for | log |\n  | prize rises, hoard rises | Up. |\n  | prize falls | Down. |\n"
    books = (book_with("prize = 4000\nhoard = [3111, 7]", *secrets, more) for secrets in SECRETS)
    logs = [rulelang.load(write("s.rules", book)).play(humans=["red"]).log("red") for book in books]
    assert logs == [["     Prize: 4000.", "     Hoard: 3111 and 7."]] * 2


def test_the_json_of_a_game_that_is_quit_tells_no_secret(write, run):
    text = """
        rulebook "Ambush":
          sides red, blue
        var ambush = false
        hide plan: ambush from red
        phase game:
          privately blue:
            if roll d2 == 1:
              ruling free "It costs nothing."
              ambush = confirm(blue, "Lay it?")
          let go = confirm(red, "Go?")
          end "Over"
    """
    options = ["play", write("ambush.rules", text), "--human", "red", "--json", "--seed"]
    documents = [json.loads(run(*options, seed, typed=["quit"]).stdout) | {"seed": 0} for seed in range(8)]
    assert all(document == documents[0] for document in documents)


def test_an_error_in_a_hide_gives_its_place_and_not_its_values(write, run):
    text = 'rulebook "E":\n  sides red\nvar plan = 7777\nhide h: plan from red if [1][plan] == 1\n'
    text += 'phase game:\n  let go = confirm(red, "Go?")\n  end "Over"\n'
    said = run("play", write("e.rules", text), "--human", "red", typed=["yes"], exit=2).output
    assert "e.rules:4" in said and "7777" not in said


def test_a_game_that_stopped_at_an_error_says_how_to_choose_again(write, folder, run):
    text = 'rulebook "E":\n  sides red\nphase game:\n  let n = choose(red, [2, 1])\n'
    text += '  end "{n / choose(red, [0, 1])}"\n'
    run("play", write("e.rules", text), "--human", "red", "--save", "g.save", typed=["1", "1"], exit=2)
    assert "g.save:3: This game stopped at an error." in run("play", "--resume", "g.save", exit=2).stderr
    write("g.save", "".join((folder / "g.save").read_text().splitlines(keepends=True)[:2]))
    assert "Result: 2." in run("play", "--resume", "g.save", typed=["2"]).stdout


def test_iran_cannot_follow_the_weapons_through_the_raids_shuffle(run):
    options = ["raid_on_iran+hidden_movement", "--human", "iran", "--seed", 1, "--detail"]
    log = run("play", *options, typed=["1"] * 60).stdout
    assert "lay_out_afresh" in log
    shuffle = log.partition("lay_out_afresh")[2].partition("movement_phase")[0]
    assert "deploy_weapon" not in log and "Unit#" not in shuffle


# At a terminal


@pytest.fixture
def terminal(folder):
    pytest.importorskip("pty")
    pytest.importorskip("termios")
    pexpect = pytest.importorskip("pexpect")

    def terminal(*args):
        def hear_ctrl_c():  # Tests that run in the background inherit a deaf ear.
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        words = ["-m", "rulelang", *args]
        return pexpect.spawn(sys.executable, words, encoding="utf-8", timeout=None, preexec_fn=hear_ctrl_c)

    return terminal


@pytest.mark.parametrize("key", ["\x03", "\x04", "quit\n", "Quit\n"], ids=["Ctrl-C", "end", "quit", "Quit"])
def test_stopping_at_a_hand_over_shows_nothing_and_saves(terminal, key):
    game = terminal("play", "outpost", "--human", "raider", "--human", "garrison", "--seed", "3")
    while game.expect_exact(["raider> ", "Hand over to garrison, then press Enter. "]) == 0:
        game.sendline("1")
    game.send(key)
    shown = game.read().replace("^C", "").replace(key.strip(), "").strip()
    assert (shown, game.wait()) == ("Saved. To play on: rulelang play --resume outpost.save", 0)
    assert Path("outpost.save").is_file()

    game = terminal("play", "--resume", "outpost.save")
    game.expect_exact("Hand over to garrison")
    assert "guard" not in game.before.casefold() and "\033[3J" in game.before
    game.sendline("1")
    game.expect_exact("Hand over to garrison")
    assert "guard" not in game.before.casefold()
    game.sendline()
    game.expect_exact("garrison> ")
    assert "Guard" in game.before
    game.close()


def test_ctrl_c_in_a_bots_turn_shows_no_decision_that_was_about_to_be_hidden(write, run, monkeypatch):
    def interrupted(machine, decision):
        raise KeyboardInterrupt

    monkeypatch.setitem(BOTS, "tactics", interrupted)
    body = "let p = choose(blue, [ONE])\nplan = p + choose(blue, [1, 2])"
    output = run("play", write("s.rules", book_with(body, *SECRETS[0])), "--human", "red", exit=2).output
    assert "3111" not in output
    assert "--resume s.save" in output
