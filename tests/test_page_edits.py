"""Which words of a changed text are marked as lost and gained."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulelang.report.edits import edits

_MARKS = {"": "{}", "del": "[{}]", "ins": "<{}>"}


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("Roll at -1 in woods", "Roll at -2 in woods", "Roll at [-1] <-2> in woods"),
        ("Roll at -1 in woods", "Roll at +1 in woods", "Roll at [-1] <+1> in woods"),
        ("Roll at 1 in woods", "Roll at −1 in woods", "Roll at [1] <−1> in woods"),
        ("It rolls d6-1 here", "It rolls d6-2 here", "It rolls d6[-1] <-2> here"),
        ("At 1:2 or worse", "At 1:3 or worse", "At [1:2] <1:3> or worse"),
        ("On 1-2 it costs 1.5 MP", "On 1-3 it costs 2.5 MP", "On [1-2] <1-3> it costs [1.5] <2.5> MP"),
        ("It may move, or fire", "It may move or fire", "It may [move,] <move> or fire"),
        ("It may move, or fire", "It may move; or fire", "It may [move,] <move;> or fire"),
        ("(It may move or fire", "It may move or fire", "[(It] <It> may move or fire"),
    ],
)
def test_a_number_changes_whole_and_punctuation_with_its_word(old, new, marked):
    assert "".join(_MARKS[edit].format(text) for text, edit in edits(old, new)) == marked


@given(*[st.text("ab 12-+,.:\n", max_size=30)] * 2)
def test_the_marked_text_holds_both_versions(old, new):
    runs = edits(old, new)
    for text, other in ((old, "ins"), (new, "del")):
        assert "".join(run.text for run in runs if run.edit != other).replace(" ", "") == text.replace(
            " ", ""
        )
