"""Whole moves in one line, and what the prompt shows."""

import json
import re
import unicodedata

import pytest

from rulelang.report.counters import abbreviated

BOOK = """
rulebook "Steps":
  sides red, blue

rule 1 "Pieces":
  enum Ground: open_field
  kind Hex:
    hexes even columns low
    ground: Ground
    mined: Bool = false
  map Hex.ground(o = open_field):
    |    | 01 02 03 04 |
    | 01 | o  o  o  o  |
    | 02 | o  o  o  o  |
    | 03 | o  o  o  o  |
    | 04 | o  o  o  o  |

  kind Unit:
    side: Side
    at: Hex
  roster Unit:
    | id    | side | at   |
    | inf_1 | red  | 0101 |
    | inf_2 | red  | 0201 |
    | inf_3 | red  | 0301 |
    | spy   | blue | 0404 |

  var shots_fired = 0
  var is_open = false
  var prize = 7
  hide names(u: Unit): u except at, side from red if u.side == blue
  hide mines(h: Hex): h.mined from red
  hide lid: prize from red if not is_open
  def own() -> [Unit] = Unit where it.side == red

rule 2 "Actions":
  action walk(unit in own()) during main_phase:
    for n in 1..3:
      let to = choose_or_pass(red, adjacent(unit.at), "Next step for {unit}?")
      if to == none:
        return
      unit.at = to

  action creep(unit in own()) during main_phase:
    for n in 1..3:
      let to = choose_or_pass(red, adjacent(unit.at), "Next step for {unit}?")
      if to == none:
        return
      unit.at = to
      if to.mined:
        say "A mine goes off."

  action open_fire(firers in some(own()), target in Unit) during main_phase:
    forbid friendly "it is your own" if target.side == red
    shots_fired += count(firers)

  action volley(firers in some(own())) during main_phase:
    shots_fired += count(firers) * roll d6

  action sweep(hex in Hex where it.mined or it in [0101, 0102]) during main_phase:
    say "Swept {hex}."

  action peek() during main_phase:
    is_open = true

  action parley() during main_phase:
    let talks = confirm(blue, "Talk?")

  phase main_phase:
    offer red

  phase game:
    MINE.mined = true
    main_phase()
    end "Over"

  words:
    | for   | name             |
    | inf_1 | Légion du Nord   |
    | inf_2 | Old Guard        |
    | inf_3 | Old Contemptible |
    | spy   | Schulmeister     |
"""


@pytest.fixture
def play(run, write, folder):
    """Gives what is said from the first line on, and the choices in the save, with `-` for pass or done."""

    def play(*typed, mine="0403", text=BOOK, options=()):
        book = write("steps.rules", text.replace("MINE.mined", f"let mine: Hex = {mine}\n    mine.mined"))
        saving = ["--seed", 1, "--save", "g.save", "--overwrite", *options]
        output = run("play", book, "--human", "red", *saving, typed=typed).stdout
        choices = []
        for event in map(json.loads, (folder / "g.save").read_text().splitlines()[1:]):
            if "undo" in event:
                del choices[-event["undo"] :]
            else:
                choices.append("die" if "roll" in event else event["choice"] or "-")
        return output.partition("red>")[2], " ".join(choices)

    return play


@pytest.mark.parametrize(
    ("typed", "choices"),
    [
        ("walk inf_1 0102", "walk inf_1 0102 -"),
        ("WALK legion du nord 0102 0103", "walk inf_1 0102 0103 -"),
        ('walk "Légion du Nord" 0102 0103 0104', "walk inf_1 0102 0103 0104"),
        ("walk(inf_1, 0102)", "walk inf_1 0102 -"),
        ("1 legion 0102", "walk inf_1 0102 -"),
        ("walk inf_1 0102,", "walk inf_1 0102"),
        ("walk inf_1 0102 pass", "walk inf_1 0102 -"),
        ("walk|old guard 0202", "walk inf_2 0202 -"),
        ("walk|walk old guard 0202", "walk inf_2 0202 -"),
        ("walk inf_1|0102", "walk inf_1 0102"),
        ("walk inf_1 0102 walk inf_2 0202", "walk inf_1 0102 - walk inf_2 0202 -"),
        ("open fire inf_1,old guard unit?1", "open_fire inf_1 inf_2 - spy"),
        ("open_fire inf_1, done Unit?1", "open_fire inf_1 - spy"),
        ("open_fire|1", "open_fire inf_1"),
        ("open_fire|1,3", "open_fire inf_1 inf_3 - spy"),
        ("volley inf_1 inf_2", "volley inf_1 inf_2 - die"),
        ("creep inf_1 0102 0103", "creep inf_1 0102 0103 -"),
    ],
)
def test_a_line_answers_several_decisions(play, typed, choices):
    said, taken = play(*typed.split("|"))
    assert taken == choices
    assert "Not used" not in said


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("open fire inf_1 old guard", "it is your own (rule 2)."),
        ("open fire inf_1 done old guard", "it is your own (rule 2)."),
        ("walk old 0202", "`old` could be Old Contemptible or Old Guard."),
        ("walk inf_1 0104", "one step at a time"),
        ("walk inf_1 0102 0404", "0404 is not among the options."),
        ("walk inf_1 0102 junk", "`junk` is not an answer"),
        ("volley inf_1 old gaurd", "`old` could be"),
        ("volley inf_1 gaurd", "gaurd"),
        ("volley inf_1, inf_1", "cannot join"),
        ("sweep nowhere", "you see nothing called `nowhere`"),
    ],
)
def test_a_bad_line_takes_nothing_and_says_why(play, line, reason):
    said, taken = play(line)
    assert taken == ""
    assert reason in said and "Nothing was done." in said


@pytest.mark.parametrize("line", ["=", '""', '"', ",", "()", "walk " * 500, "9" * 5000, "0", "walk ''"])
def test_odd_lines_take_nothing(play, line):
    assert play(line)[1] == ""


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("volley inf_1 peek", "volley inf_1 - die"),
        ("peek peek", "peek"),
        ("creep inf_1 0102 0103", "creep inf_1 0102"),
    ],
)
def test_a_line_stops_at_a_die_and_at_news(play, line, choices):
    said, taken = play(line, mine="0102")
    assert taken == choices
    assert re.search(f"Not used, .*`{line.split()[-1]}`", said)


def test_a_line_never_answers_for_another_side(play):
    said, taken = play("parley yes", options=["--human", "blue"])
    assert taken == "parley"
    assert said.index("Not used") < said.index("blue>")


def test_a_bad_line_is_no_free_look_at_a_secret(play):
    assert play("creep inf_1 0102 junk", "undo")[1] == "creep inf_1 0102"
    assert play("sweep 0303", "undo")[1] == "sweep"
    assert play("sweep 0303", mine="0303")[1] == "sweep 0303"


@pytest.mark.parametrize("line", ["open fire inf_1 X", "why open fire inf_1 X", "look X", "map X", "walk X"])
@pytest.mark.parametrize("right", ["spy", "Schulmeister"])
def test_a_right_guess_at_a_name_gets_the_reply_of_a_wrong_one(play, line, right):
    said, taken = play(line.replace("X", right))
    assert (said.replace(right, "Zzz"), taken) == play(line.replace("X", "Zzz"))
    assert taken == ""


def test_undo_takes_back_a_whole_line(play):
    typed = ["walk inf_1 0102", "walk inf_2 0202 0203", "undo"]
    text = BOOK.replace("it.mined or ", "")  # A list of actions that rests on a secret stops any undo.
    assert play(*typed, text=text)[1] == "walk inf_1 0102 -"
    assert play(*typed, "undo", text=text)[1] == ""


def test_the_only_piece_is_not_taken_for_another(play):
    text = BOOK.replace("Unit where it.side == red", "[inf_1]")
    assert play("walk inf_2 0102", text=text)[1] == ""
    assert play("walk inf_1 0102", text=text)[1] == "walk inf_1 0102 -"


def test_why_takes_printed_names(play):
    assert "it is your own (rule 2)." in play("why Open Fire legion du nord, inf_3 'old guard'")[0]


def test_the_prompt_has_no_code_in_it(play):
    said, _ = play("options", "look", "look old guard", "open fire", "inf_1")
    assert "Red, main phase: choose an action" in said
    assert "open fire <firers, ...> <target>" in said
    assert "Shots fired: 0  Is open: no  Prize: ?" in said
    assert "Red, open fire: choose the firers (so far: Légion du Nord)" in said
    assert not re.search("[a-z]_[a-z0-9]", re.sub("red> .*|.*[/\\\\].*", "", said))


def test_counters_have_names_and_wide_ones_keep_the_map_in_line(play, monkeypatch):
    monkeypatch.setenv("COLUMNS", "32")

    def drawing(text):
        lines = play("map 0303", text=text)[0].splitlines()
        return [line for line in lines if re.search(r"[/\\]", line)]

    plain, wide = drawing(BOOK), drawing(BOOK.replace("Old Guard       ", "近衛師団"))
    assert "\\OldGua/" in "".join(plain) and "_!?1__" in "".join(plain)
    assert [line.replace("近衛師", "OldGua") for line in wide] == plain
    assert max(sum(1 + (unicodedata.east_asian_width(x) == "W") for x in line) for line in wide) <= 32


@pytest.mark.parametrize(
    ("name", "short"), [("42 Commando B (2)", "42ComB"), ("1st Air Wing", "1AirWi"), ("Ney", "Ney")]
)
def test_a_long_name_keeps_its_number_and_its_initials(name, short):
    assert abbreviated(name, 6) == short


def test_a_long_list_of_hexes_is_left_to_the_map(play):
    text = BOOK.replace("adjacent(unit.at)", "Hex")
    said, taken = play("walk inf_1", "options", "2", text=text)
    brief, whole = said.split("red> ")[:2]
    assert "Any of the 16 hexes marked *." in brief and " 17. pass" in brief and "2. 0102" not in brief
    assert len(re.findall(r"\d{4}o\*", brief)) == 16
    assert "2. 0102" in whole and "16. 0404" in whole
    assert taken == "walk inf_1 0102"


def test_a_chart_is_in_printed_words(run):
    said = run("play", "outpost", "--human", "raider", "--seed", 1, typed=["table Fire Table"]).stdout
    chart = said.split("raider> ")[1]
    assert "Fire table, by " in chart and "NE: no effect" in chart
    assert ".." not in chart and "_" not in chart
