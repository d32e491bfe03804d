"""What the tactics bot makes of a book's tactics."""

import pytest

BOOK = """
rulebook "Picking":
  sides red
kind Unit:
  men: Int
roster Unit:
  | id | men |
  | u1 | 1   |
procedure advance():
  step who:
    let unit = choose_or_pass(red, Unit, "Who?")
  end "{unit}"
phase game:
  advance()
  end "Nobody"
"""


@pytest.mark.parametrize("condition", ["option != none", "option.men != none", "option != none and true"])
def test_a_tactic_that_draws_a_warning_still_scores(write, ask, condition):
    book = write("book.rules", f"{BOOK}tactic advance.who.always: +1 if {condition}\n")
    assert [found["code"] for found in ask("check", book)["diagnostics"]] == ["never-none"]
    assert ask("play", book)["result"] == "u1"
