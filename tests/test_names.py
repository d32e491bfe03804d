"""The words of a typed line, and what they name."""

import pytest

import rulelang
from rulelang.play.names import Names, Word, words_of

BOOK = """
rulebook "Names":
  sides red, blue

rule 1 "Pieces":
  kind Unit:
    side: Side

  roster Unit:
    | id      | side |
    | div_1   | red  |
    | div_2   | red  |
    | old     | red  |
    | young   | red  |
    | spy     | blue |

  hide names(u: Unit): u from red if u.side == blue

  action force_march(unit in Unit) during game:
    pass

  phase game:
    offer red
    end "Over"

  words:
    | for         | name           |
    | div_1       | Légion du Nord |
    | div_2       | Légion         |
    | old, young  | Guard          |
    | spy         | Schulmeister   |
    | force_march | hurry          |
"""


@pytest.fixture
def view(write):
    session = rulelang.load(str(write("names.rules", BOOK))).play(humans=["red"])._session
    with session.view(session.humans[0]) as view:
        yield view


def named(view, word, side):
    values = [*view.program.kinds["Unit"].things, *view.program.actions, True, False, 1, -1]
    return [str(value) for value in Names(view.audience, side).matching(word, values)]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("div_1", ["div_1"]),
        ("DIV 1", ["div_1"]),
        ("legion du nord", ["div_1"]),
        ("guard", ["old", "young"]),
        ("Force March", ["force_march"]),
        ("hurry", ["force_march"]),
        ("yes", ["True"]),
        ("1", ["1"]),
        ("-1", ["-1"]),
        ("unit?1", ["spy"]),
        ("spy", []),
        ("Schulmeister", []),
        ("", []),
    ],
)
def test_a_word_names_values_by_id_or_in_print(view, word, expected):
    assert named(view, word, view.side) == expected


def test_with_no_side_nothing_is_anonymous(view):
    assert named(view, "schulmeister", None) == ["spy"]


def test_the_longest_name_wins_unless_quotes_say_otherwise(view):
    names, units = Names(view.audience, view.side), view.program.kinds["Unit"].things
    assert names.leading(words_of("legion du nord 0503"), units) == ([units[0]], words_of("legion du nord"))
    assert names.leading(words_of('"legion" du nord'), units) == ([units[1]], [Word("legion", True)])


def test_a_line_has_quotes_commas_and_apostrophes():
    assert words_of("""move("Old Guard", d'Erlon) 'a b'""") == [
        Word("move"),
        Word("Old Guard", is_quoted=True, has_comma=True),
        Word("d'Erlon"),
        Word("a b", is_quoted=True),
    ]
