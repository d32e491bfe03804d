"""Changing what a side cannot see changes nothing that it is shown, and nothing that its bot does."""

import random
import re
import textwrap

import pytest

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
    "private block": 'privately blue:\n  say "{choose(blue, [ONE])}"',
}


def book_with(body, one, first, other, more=""):
    text = BOOK.replace("BODY", textwrap.indent(body, "  ")) + more
    words = {"ONE": str(one), "SIDES": str(one % 900), "FIRST": first, "OTHER": other}
    for word, value in words.items():
        text = text.replace(word, value)
    return text


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_side_is_shown_the_same_whatever_the_secret(write, run, body):
    def shown(*secrets):
        book = write("secrets.rules", book_with(body, *secrets))
        options = ["--human", "red", "--seed", 1, "--detail"]
        output = run("play", book, *options, typed=["1", "why", "look", "1", "1", "1"]).stdout
        assert "Result: Over" in output
        return output.split("Seed 1")[0]

    assert shown(3111, "anvil", "bell") == shown(4222, "crow", "dart")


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

    assert "poke(anvil)" in log("blue")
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
    assert "bid[blue] = 0" in before
    assert before.count("6006") == 1
    assert "blue: Bid? -> 6006" in after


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
    assert all("There are Unit?1, Unit?2, Unit?3." in log for log in logs)
