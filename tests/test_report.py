"""A game's report, its summary, and the reasons for a refusal, as a player reads them."""

import re
from functools import cache

import pytest

import rulelang

BOOKS = ["raid_on_iran", "target_iran", "isis_war", "port_stanley", "iran_iraq_addenda"]
# An identifier, a made thing's number, a call, an assignment, a field, a list, or a value of the language.
CODE = re.compile(r"\w_\w|\w#\d|\w\(|->| = |[a-z]\.[a-z]{2}|\[\]|\b(true|false)\b|\{|\w\?\d")

GAME = """
    rulebook "Patrol":
      sides red, blue
    rule 1 "Pieces":
      enum Arm: rifle, mortar
      enum Status: ready, worn_out, dead
      kind Post:
        next: Post?
      roster Post:
        | id        | next      |
        | west_gate | yard      |
        | yard      | east_gate |
        | east_gate |           |
      kind Unit:
        side: Side
        arm: Arm = rifle
        men: Int = 4
        status: Status = ready
        at: Post?
        fired: Bool = false resets each game
      roster Unit:
        | id     | side | at        |
        | first  | red  | west_gate |
        | second | red  | west_gate |
        | enemy  | blue | east_gate |
      var turn = 0
      var points[Side] = 0
      var held: [Post]
      modifiers strength(unit: Unit) -> Number from unit.men:
        tired "worn out": /2 round down if unit.status == worn_out
    rule 2 "Play":
      phase game:
    BODY
        end "Over"
    MORE
"""


@pytest.fixture
def book(write):
    def book(body, more=""):
        indented = (("\n" + " " * 8).join(["", *body.split("\n")]), "\n    ".join(more.split("\n")))
        return write("patrol.rules", GAME.replace("\n    BODY", indented[0]).replace("MORE", indented[1]))

    return book


@pytest.fixture
def told(book):
    """The lines of a game, without their margins or its last."""
    return lambda *parts: [line[4:].strip() for line in rulelang.load(book(*parts)).play().log()[:-1]]


def words(*rows, columns="log"):
    return "\n".join(["words:", f"  | for | {columns} |", *(f"  | {row} |" for row in rows)])


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        (
            "first.at = yard\nfirst.at = east_gate",
            ["First moves from West gate to East gate, by way of Yard."],
        ),
        ("first.at = none\nfirst.at = yard", ["First leaves the map.", "First is placed in Yard."]),
        ("first.at = none\ndelete first", ["First is removed from play."]),
        ("first.men -= 1\nfirst.men -= 2", ["First, men: 1, down from 4."]),
        (
            "points[red] += 2\npoints[red] -= 1",
            ["Points (Red): 2, up from 0.", "Points (Red): 1, down from 2."],
        ),
        (
            "held += [yard, east_gate]\nheld -= [yard]",
            ["Held: Yard and East gate added.", "Held: Yard taken out."],
        ),
        ("first.status = worn_out\nfirst.fired = true", ["First, status: worn out, was ready."]),
        ("turn += 1", ["Turn 1."]),
        ("new Unit(side = red)", ["Unit 4 enters play."]),
        ('let post = choose(red, [yard], "Where?")', []),
        ('say "{7 / 2} {1 / 3} {[first, second, enemy]} {true}"', ["3.5 1/3 First, Second and Enemy yes."]),
    ],
)
def test_a_book_with_no_words_is_still_told_in_words(told, body, lines):
    assert told(body) == lines


def test_a_choice_of_a_place_is_told_by_the_move(told):
    (line,) = told('first.at = choose(red, [yard, east_gate], "Where to?")')
    assert re.fullmatch(r"First moves from West gate to (Yard|East gate)\.", line)


@pytest.mark.parametrize(
    ("body", "more"),
    [
        ("for unit in [first, second]:\n  if roll d1 > 1: unit.men = 0", ""),
        ("rally(first)\nrally(second)", "procedure rally(unit: Unit):\n  let die = roll d1"),
        ("for unit in [first, second]:\n  test(unit.men)", "procedure test(men: Int):\n  let die = roll d1"),
    ],
)
def test_a_roll_names_the_unit_that_it_is_for(told, body, more):
    assert [re.sub(r" \(.*\)", "", x) for x in told(body, more)] == [
        "Roll of d1 for First: 1.",
        "Roll of d1 for Second: 1.",
    ]


def test_a_halving_inside_a_sum_is_shown_once(told):
    total = "sum(strength(u) for u in [first, second])"
    assert told(f'second.status = worn_out\nsay "{{{total}}} attack."\nlet again = {total}')[1:] == [
        "Strength for Second: 2, from 4 (halved, rounded down: worn out).",
        "6 attack.",
    ]


def test_a_shift_shows_the_column_that_it_starts_from(told):
    more = """table crt(die: d1, odds: Odds clamp) -> Int:
  | die | 1:1 | 2:1 | 3:1 |
  | 1   | 10  | 20  | 30  |
modifiers shifts():
  river "across a river": -1
  fog "in fog": -1"""
    assert told("let result = crt[roll d1, 7 / 2 shift shifts()]", more)[1:] == [
        "CRT: odds 7:2, which is column 3:1 before any shift.",
        "Shifts: -2.",
        "-1 across a river",
        "-1 in fog",
        "CRT, die 1, column 1:1: 10.",
    ]


@pytest.mark.parametrize(
    ("body", "rows", "lines"),
    [
        ("first.men -= 3", ["Unit.men falls | {it} loses {change} of {old}."], ["First loses 3 of 4."]),
        ("first.men += 1", ["Unit.men falls | Lost.", "Unit.men | Now {new}."], ["Now 5."]),
        (
            "first.status = dead\nsecond.status = worn_out",
            ["Unit.status | -", "Unit.status = dead | RIP"],
            ["RIP."],
        ),
        ("step s:\n  let n = roll d1", ["game.s | Luck is {it}."], ["Luck is 1."]),
        (
            'let n = choose(red, [yard], "With {first}?")',
            ["game.choice | {actor}, {subject}, {it}"],
            ["Red, First, Yard."],
        ),
        ('let n = choose_some(red, [yard], "?", most = 0)', ["game.choice = none | -"], []),
        ("delete first", ["Unit.delete | {it} is gone."], ["First is gone."]),
    ],
)
def test_a_row_words_its_line(told, body, rows, lines):
    assert told(body, words(*rows)) == lines


def test_a_member_agrees_with_the_number_before_it(told):
    more = 'extend kind Unit:\n  shown "{men} {arm}"\n' + words(
        "rifle | rifleman | riflemen", columns="name | plural"
    )
    assert (
        told('second.men = 1\nsay "{first}, {second}, {2} {rifle}"', more)[1]
        == "4 riflemen, 1 rifleman, 2 riflemen."
    )


def test_a_ruling_is_cited_once_and_only_on_a_line_of_its_rule(told):
    more = """rule 3 "Rally":
  ruling half_men "Why."
  procedure rally():
    first.men += 1
  ruling idle "Why."
  def nothing() = 0"""
    assert told('rally()\nsay "{nothing()}"\nrally()', more) == [
        "First, men: 5, up from 4. [ruling: half men]",
        "0.",
        "First, men: 6, up from 5.",
    ]


def test_the_report_does_not_depend_on_how_play_is_cut_into_batches(run):
    run("new", "game", "--kind", "hex")
    lines = rulelang.load("game.rules").play().log()
    assert run("play", "game.rules").stdout.splitlines()[1 : len(lines) + 1] == lines


@cache
def log_of(book):
    return rulelang.load(book).play().log()


@pytest.mark.parametrize("book", BOOKS)
def test_less_than_one_line_in_a_hundred_has_code(book):
    lines = [line.split(" ", 1)[1] for line in log_of(book)]
    coded = [line for line in lines if CODE.search(line)]
    assert len(lines) > 500 and len(coded) < len(lines) / 100, coded[:20]


def test_the_count_of_code_finds_it_in_a_detailed_log(run):
    lines = run("play", "outpost", "--detail").stdout.splitlines()
    assert sum(bool(CODE.search(line)) for line in lines) > len(lines) * 0.7


# The summary


def test_the_summary_of_a_game(run, snapshot):
    played = run("play", "outpost", "--summary", "--save", "g.save").stdout
    assert played == snapshot
    assert run("replay", "g.save", "--summary").stdout == played


def test_the_summary_adds_up_to_the_report(run):
    log, summary = (run("play", "outpost", *more).stdout for more in ([], ["--summary"]))
    shots = [len(re.findall(f"({names}) fires at", log)) for names in ("Alpha|Bravo", "Picket|Guard")]
    lost = [
        sum(map(int, re.findall(rf"(?:{names}) loses (\d)", log)))
        for names in ("Alpha|Bravo", "Picket|Guard")
    ]
    assert re.search(r"Total.*", summary)[0].split()[1:] == [*map(str, shots + lost)]


def test_a_book_with_no_summary_gets_battles_losses_and_its_numbers(run, book):
    more = "action hit during game:\n  once each game\n  points[red] += roll d1\n  delete enemy"
    more += "\ntactic hit.do: +1"
    lines = run("play", book("turn = 1\noffer red\nturn = 2", more), "--summary").stdout.splitlines()
    assert [line.split() for line in lines[2:7]] == [
        ["Turn", "Battles", "Losses", "Points"],
        ["Red", "Blue", "Red", "Blue"],
        ["1", "1", "1", "1", "0"],
        ["2", "0", "0", "1", "0"],
        ["Total", "1", "1"],
    ]


def test_a_long_game_has_several_turns_to_a_row(run, book):
    lines = run("play", book("repeat 100:\n  turn += 1\n  points[red] += 1"), "--summary").stdout.splitlines()
    assert len(lines) <= 24
    assert [lines[4].split(), lines[-4].split()] == [["1-8", "8", "0"], ["97-100", "100", "0"]]


@pytest.mark.parametrize("book", BOOKS)
def test_the_summary_of_a_shipped_book_fits_a_screen(run, book):
    lines = run("play", book, "--summary").stdout.splitlines()
    assert 8 < len(lines) <= 24 and max(map(len, lines)) <= 80
    assert not CODE.search("\n".join(lines))


def test_a_person_gets_no_summary_before_the_end(run):
    assert "Men lost" not in run("play", "outpost", "--human", "raider", "--summary", typed=["quit"]).output
    assert "not both" in run("play", "outpost", "--summary", "--json", exit=2).output


# Refusals


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("move|Cav2|why 0208", "0208: lakes are prohibited (rule 4.0)."),
        ("move|Cav2|why 0605", "0605: the enemy holds that hex (rule hex.3)."),
        ("move|Cav2|why 0205", "0205: there is no room (rule movement.2)."),
        ("move|Cav2|why 1010", "1010: it has too few movement points to get there (rule hex.3)."),
        ("move|Cav2|why 0606", "0606: it must stop in an enemy zone (rule 5.0)."),
        (
            "move|Morand|0503|pass|why attack 0101",
            "attack 0101: there is no enemy in that hex (rule combat.1).",
        ),
        (
            "move|Morand|0503|pass|why attack 0603 Gudin",
            "attack 0603 Gudin: it is not next to that hex (rule combat.1).",
        ),
    ],
)
def test_a_hex_out_of_reach_gets_its_clauses_words(run, write, folder, typed, answer):
    run("new", "game", "--kind", "hex")
    write("game.rules", (folder / "game.rules").read_text().replace("attacks = true", "attacks = false"))
    output = run("play", "game.rules", "--human", "french", "--seed", 1, typed=typed.split("|")).stdout
    assert answer in output
    assert ".rules" not in output.partition("french>")[2]


def test_a_library_says_why_on_a_map_of_areas_too(run):
    run("new", "game", "--kind", "area")
    output = run("play", "game.rules", "--human", "rebels", typed=["move", "riders", "why market"]).stdout
    assert "market: the enemy holds that area (rule area.3)." in output


def test_a_why_keeps_a_secret(run, book):
    more = """var mined = true
hide mines: mined from red
permission is_safe(post: Post):
  forbid mine "it is mined" if mined
why game.s: is_safe(option)"""
    path = book('step s:\n  let post = choose(red, [west_gate, yard], "Where?")', more)
    output = run("play", path, "--human", "red", typed=["why east_gate"]).stdout
    assert "east_gate: the reason depends on something that you cannot see." in output
