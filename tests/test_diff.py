"""What `diff` reports, and what it does not."""

import re
from collections import Counter

import pytest
from conftest import ROOT
from diff_edits import is_placed
from edits import draw_edit
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelang
from rulelang.analysis.diff import compare
from rulelang.analysis.versions import build
from rulelang.books import find_version, shipped
from rulelang.interpreter import Code

OUTPOST = (ROOT / "rulebooks/outpost.rules").read_text()


def edited(*pairs):
    text = OUTPOST
    for old, new in pairs:
        text, count = re.subn(old, new, text)
        assert count, old
    return text


@pytest.fixture
def changes(write, ask):
    def changes(*pairs, exit=1):
        found = ask("diff", "outpost.rules", write("new.rules", edited(*pairs)), exit=exit)["changes"]
        return [(c["kind"], c["path"], c["affects_play"]) for c in found]

    return changes


def swapped(first, second):
    return rf"({first}.*\n)((?s:.*?))({second}.*\n)", r"\3\2\1"


def test_an_amending_file_against_its_base(run, snapshot):
    assert run("diff", "outpost_errata.rules", exit=1).stdout == snapshot


def test_the_json_of_a_changed_cell(ask):
    document = ask("diff", "outpost_errata", "--odds", "fire_table[roll d6, 2]", exit=1)
    odds = [{"value": "NE", "old": "2/3", "new": "1/2"}, {"value": "-1", "old": "1/3", "new": "1/2"}]
    assert document["changes"][0] == {
        "kind": "changed",
        "path": "fire_table[4, 1..2]",
        "rule": "5",
        "amends_rule": None,
        "old": "NE",
        "new": "-1",
        "affects_play": True,
        "only_in": None,
        "layers": ["erratum misprint"],
        "reaches": ["fire", "shoot"],
        "reaches_rules": ["5"],
        "odds": {"column": "unmodified, men 1..2", "results": odds},
    }
    assert (document["odds"], document["witness"], document["balance"]) == (odds, None, None)


@pytest.mark.parametrize(
    "pairs",
    [
        [(r"\n\n", "\n\n# A comment.\n\n"), (" = ", "  =  "), (r"\| NE  ", "|NE")],
        [
            ("firer", "shooter"),
            (r"\bloss\b", "outcome"),
            (r"\bu\b", "piece"),
            (r"lose\(n\)(.*)\(n,", r"lose(k)\1(k,"),
        ],
        [swapped("  const last_turn", "  var alarm"), swapped("  def units_of", "  def enemies")],
        [swapped("    cover ", "    surprise "), swapped("    forbid occupied", "    forbid leaving_post")],
        [swapped("    men: Int", "    spotted:"), ("open, woods, building", "woods, building, open")],
        [swapped(r"    \| 2   ", r"    \| 5   ")],
        [
            (r"\[woods, building\]", "[Terrain.woods, building]"),
            (r"fire\(unit, target\)", "fire(unit, target = target)"),
        ],
        [("lasts {last_turn} turns", "lasts {last_turn}\n    turns")],
    ],
    ids=["layout", "local names", "declarations", "clauses", "fields", "rows", "spelling", "wrapping"],
)
def test_what_is_no_change(changes, pairs):
    assert changes(*pairs, exit=0) == []


def test_moving_rules_to_another_file_is_no_change(write, run):
    head, tail = OUTPOST.split('rule 6 "')
    write("tail.rules", f'rule 6 "{tail}')
    assert (
        run("diff", "outpost", write("new.rules", f'{head}include "tail.rules"\n')).stdout == "No changes.\n"
    )


@pytest.mark.parametrize(
    ("pair", "change"),
    [
        (("rule 6 ", "rule 9 "), ("renamed", "rule 9")),
        (("Four zones", "Just four zones"), ("changed", "text")),
        (("morale falls", "morale drops"), ("changed", "shaken")),
        ((r"\| \.\.1 (\|.*\n)", r"| ..0 \1    | 1   \1"), ("changed", "fire_table keys of die")),
        ((r"-3\?", "-3 "), ("changed", "fire_table[5, 6..]")),
        (("is lost", "is missing"), ("changed", "Unit.roster (marks)")),
        ((r"\+3 if", "+4 if"), ("changed", "advance.close_in")),
    ],
)
def test_what_does_not_affect_play(changes, pair, change):
    assert changes(pair) == [(*change, False)]


def test_splitting_a_column_affects_play_only_where_it_is_shifted(write, ask):
    def affects(look_up):
        book = 'rulebook "T":\ndef f() = {}\ntable t(n: Int) -> Int:\n  | n | v |\n{}'
        old = write("a.rules", book.format(look_up, "  | 1..2 | 5 |\n  | 3 | 6 |\n"))
        new = write("b.rules", book.format(look_up, "  | 1 | 5 |\n  | 2 | 5 |\n  | 3 | 6 |\n"))
        return [change["affects_play"] for change in ask("diff", old, new, exit=1)["changes"]]

    assert (affects("t[1]"), affects("t[1 shift 1]")) == ([False], [True])


@pytest.mark.parametrize(
    ("old", "path"),
    [
        ("last_turn", "renamed_x"),
        ("fire_table", "renamed_x"),
        ("fire", "renamed_x"),
        ("Unit", "renamed_x"),
        ("alpha", "renamed_x"),
        ("garrison(?! sleeps| may)", "renamed_x"),
        ("movement_phase", "renamed_x"),
        ("spotted", "Unit.renamed_x"),
        ("woods(?! or a)", "Terrain.renamed_x"),
        ("wiped_out", "Loss.renamed_x"),
        ("leaving_post", "may_move.renamed_x"),
    ],
)
def test_a_rename_is_one_change(changes, old, path):
    assert changes((rf"\b{old}\b", "renamed_x")) == [("renamed", path, False)]


def test_a_rename_with_an_edit_is_two_changes(changes):
    found = changes(("last_turn", "limit"), ("limit = 6", "limit = 7"))
    assert found == [("renamed", "limit", False), ("changed", "limit", True)]


@pytest.mark.parametrize(
    ("pair", "change"),
    [
        (("= 6", "= 7"), ("changed", "last_turn")),
        ((r"\| 8   \|", "| 9   |"), ("changed", "alpha.men")),
        ((r"copse, yard", "copse      "), ("changed", "road.links")),
        (('building": -1', 'building": -2'), ("changed", "fire_drm.cover")),
        ((r"    forbid occupied.*\n", ""), ("removed", "may_move.occupied")),
        ((r"roll d6 \+", "roll d6 -"), ("changed", "fire.resolve")),
        (("wiped_out: target.men = 0", "wiped_out: target.men = 1"), ("changed", "fire.apply")),
        (("    fire_phase\\(side\\)\n", ""), ("removed", "player_turn.fire_phase")),
        ((r"0\.\.2 clamp", "0..3 clamp"), ("changed", "morale")),
        ((r"(?s)(  trigger rout.*?\n\n)(  trigger captured.*?\n\n)", r"\2\1"), ("moved", "rout")),
        (swapped(r"    \| alpha", r"    \| bravo"), ("moved", "bravo")),
    ],
)
def test_a_change_is_placed_at_its_smallest_part(changes, pair, change):
    assert changes(pair) == [(*change, True)]


def test_moving_the_edge_of_a_band_changes_just_those_cells(changes):
    found = changes((r"1\.\.2 \| 3\.\.5", "1..3 | 4..5"))
    assert [path for _, path, _ in found] == [f"fire_table[{die}, 3]" for die in (3, 4, 5, 6)]


def test_examples_of_the_old_version_that_the_new_breaks(write, ask):
    def broken(*pairs):
        found = ask("diff", "outpost", write("new.rules", edited(*pairs)), exit=1)["broken_examples"]
        return [example["title"] for example in found]

    weaker, title = (r'alarm": \+2', 'alarm": +1'), "Surprise adds two to the first shot"
    assert broken(weaker) == broken(weaker, ("dice 4", "dice 5")) == [title]
    assert broken(("    surprise ", "    fog: -1\n    surprise ")) == [title]
    assert broken(("picket", "sentry"), ("dice 4", "dice 5")) == []


SURPRISE = "Surprise adds two to the first shot"


@pytest.mark.parametrize(
    ("more", "broken"),
    [
        ("", [SURPRISE]),
        (f'remove example "{SURPRISE}"', []),
        (f'remove example "{SURPRISE}"\nexample "{SURPRISE}":\n  expect alpha.men > 0', []),
    ],
)
def test_an_example_that_an_amendment_removes_is_not_broken(write, ask, more, broken):
    fix = write("fix.rules", f"remove fire_drm.surprise\n{more}\n")
    found = ask("diff", f"outpost+{fix}", exit=1)["broken_examples"]
    assert [example["title"] for example in found] == broken


def test_an_example_that_goes_with_its_rule_is_only_removed(write, ask):
    rule = 'rule 9 "Luck":\n  const luck = 2\n  example "Lucky":\n    expect luck == 2\n'
    book = write("book.rules", f"{OUTPOST}\n{rule}")
    for new in (f"{book}+{write('fix.rules', 'remove rule 9')}", "outpost"):
        found = ask("diff", book, new, exit=1)
        assert found["broken_examples"] == []
        assert ("removed", 'example "Lucky"') in [(x["kind"], x["path"]) for x in found["changes"]]


@pytest.mark.parametrize("book", shipped())
def test_a_book_never_differs_from_itself(book):
    assert rulelang.diff(rulelang.load(book), rulelang.load(book)) == []


@pytest.mark.filterwarnings("ignore:The recursion limit")
@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_swapping_old_and_new_mirrors_the_changes(first, second):
    version = find_version("outpost")
    (edit, one), (_, other) = draw_edit(version, first), draw_edit(version, second)
    mirror = {"added": "removed", "removed": "added"}
    forth, back = (compare(Code(a), Code(b)).changes for a, b in ((one, other), (other, one)))
    assert Counter((c.kind, c.path, c.old, c.new, c.affects_play) for c in forth) == Counter(
        (mirror.get(c.kind, c.kind), c.path, c.new, c.old, c.affects_play) for c in back
    )
    assert compare(Code(one), Code(build(one.book.version))).changes == []
    assert is_placed(edit, [c.path for c in compare(Code(build(edit.base(version))), Code(one)).changes])


def test_a_change_is_filed_under_the_rule_that_makes_it(write, ask):
    text = """
        rulebook "House rules":
          amends "outpost"
        rule H1 "Deadlier fire":
          set fire_table[4, 1..2] = "-1"
        rule H2 "No surprise":
          remove fire_drm.surprise
    """
    changes = ask("diff", write("house.rules", text), exit=1)["changes"]
    assert [(c["rule"], c["amends_rule"], c["path"]) for c in changes] == [
        ("H1", "5", "fire_table[4, 1..2]"),
        ("H2", "5", "fire_drm.surprise"),
    ]


def test_a_long_diff_is_printed_rule_by_rule(write, run):
    rule = (
        'rule H{0} "Title {0}":\n  """Words {0}."""\n  modifier fire_drm.m{0}: +{0}\n  invariant i{0}: true\n'
    )
    write("house.rules", 'rulebook "H":\n  amends "outpost"\n' + "".join(map(rule.format, range(1, 21))))
    words = run("diff", "house.rules", exit=1).stdout
    assert '\nH7 Title 7  (file house)\n  New rule: "Words 7."\n  Modifier: add +7 for "m7".\n' in words
    assert "i7" not in words and "20 changes to examples, tactics, names and notes" in words
    text = run("diff", "house.rules", "--detail", exit=1).stdout
    assert "\nH7  Title 7\n    Words 7.\n  - fire_drm.m7  added: +7\n  reaches rule 5\n" in text
    assert "i7" not in text and "20 changes to examples, tactics, invariants and marks" in text
    assert "i7" in run("diff", "house.rules", "--all", exit=1).stdout


def test_new_words_for_a_rule_do_not_affect_play(write, ask, run):
    text = '''
        rulebook "Scale":
        rule 1 "Map":
          """A hex is {scale}."""
          const scale = "a mile"
        rule 2 "Time":
          """A turn is a day."""
        erratum corrections:
          set scale = "two miles"
          reword 2 """A turn is a week."""
    '''
    changes = ask("diff", write("scale.rules", text), exit=1)["changes"]
    assert [(c["path"], c["new"], c["affects_play"], *c["layers"]) for c in changes] == [
        ("scale", '"two miles"', False, "erratum corrections"),
        ("text", "A turn is a week.", False, "erratum corrections"),
    ]


def test_a_change_inside_a_match_says_for_which_case(write, ask):
    new = write("new.rules", edited(("no_effect: pass", "no_effect: alarm = false")))
    [change] = ask("diff", "outpost.rules", new, exit=1)["changes"]
    assert change["new"] == "no_effect: alarm = false"


def test_a_roster_that_is_sorted_afresh_is_one_change(write, ask):
    def book(name, numbers):
        rows = "".join(f"  | u{number} | {number % 18} |\n" for number in numbers)
        return write(name, f'rulebook "R":\nkind Unit:\n  men: Int\nroster Unit:\n  | id | men |\n{rows}')

    old, new = book("a.rules", range(2000)), book("b.rules", sorted(range(2000), key=lambda x: x % 18))
    [change] = ask("diff", old, new, exit=1)["changes"]
    assert (change["kind"], change["path"], change["affects_play"]) == ("moved", "Unit.roster", True)
    assert change["new"].startswith("u0, u18, u36")


def test_a_change_by_supersedes_is_credited_to_the_layer_that_supersedes(write, ask):
    fix = write("fix.rules", "erratum second_thoughts 2026-09-01 supersedes misprint:\n  set alarm = true\n")
    for books in (["outpost_errata", f"outpost_errata+{fix}"], [f"outpost_errata+{fix}", "outpost_errata"]):
        changes = ask("diff", *books, exit=1)["changes"]
        assert {change["path"]: change["layers"] for change in changes} == {
            "alarm": ["erratum second_thoughts"],
            "fire_table[4, 1..2]": ["erratum second_thoughts"],
        }


@pytest.mark.parametrize(
    "amendments",
    [
        "remove player_turn.fire_phase",
        "remove game.garrison_turn.player_turn",
        "remove game.garrison_turn",
        "remove player_turn.movement_phase\n  insert before player_turn.fire_phase: movement_phase(side)",
        "remove player_turn.fire_phase\n  insert after player_turn.movement_phase:\n    fire_phase(side)",
    ],
)
def test_the_removal_of_a_phase_call_is_credited_to_its_layer(write, ask, amendments):
    book = write(
        "book.rules", OUTPOST.replace("player_turn(garrison)", "player_turn(garrison)\n          pass")
    )
    fix = write("fix.rules", f"erratum shorter:\n  {amendments}\n")
    changes = ask("diff", f"{book}+{fix}", exit=1)["changes"]
    assert {tuple(change["layers"]) for change in changes} == {("erratum shorter",)}


def test_a_named_column_and_a_row_of_headings_are_compared_like_any_other(ask, write):
    book = """
        rulebook "T":
        enum Terrain: open, forest
        table crt(die: d6, terrain: Terrain, odds: Odds) -> Int:
          | open   | 1-2 | 1-1 |
          | forest | 1-1 | 2-1 |
          | 1-6    | 0   | 1   |
        table bump(odds: Odds) -> Int:
          | odds | loss |
          | 1:1  | 1    |
          | ram  | 2    |
        procedure fight(odds: Number) -> Int:
          return crt[roll d6, forest, odds] + bump[ram]
    """
    new = book.replace("2-1", "3-1").replace("ram  | 2", "ram  | 3")
    changes = ask("diff", write("old.rules", book), write("new.rules", new), exit=1)["changes"]
    found = {(x["path"].partition("[")[0], x["old"], x["new"]) for x in changes if x["affects_play"]}
    assert found == {("bump", "2", "3"), ("crt_column", "2", "1")}
