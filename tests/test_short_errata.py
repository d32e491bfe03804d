"""What `check` and `diff` say of the short forms of amendment."""

import pytest

BASE = """
rulebook "Base":
  sides red, blue

rule 1 "Charts":
  enum Terrain: forest, grove
  record Effect:
    cost: Int
    drm: Int
  table tec(terrain: Terrain) -> Effect:
    | terrain | cost | drm |
    | forest  | 2    | -1  |
    | grove   | 1    | 0   |

  modifiers drm(terrain: Terrain):
    ruling orchards "An orchard is a grove."
    cover: +tec[terrain].drm if terrain == forest

  def cost() -> Int:
    standin "The chart is lost."
    let price = 2
    return price

  kind Unit:
    shown "{id} in {at}"
    start: Terrain
    at: Terrain = grove
    men: Int = 3
  roster Unit:
    | id   | start  |
    | foot | forest |

rule 2 "Sequence":
  var turn: Int = 0
  var supplies: Int = 0
  var points[Side]: Int = 0

  phase game:
    set_up()
    reds()
    blues()
    end "Over"
  procedure set_up():
    supplies = 5
    turn += 1
    points[red] = 1
    foot.at = foot.start
    if roll d6 > 1:
      foot.men = foot.men * 2
  phase reds:
    step bugle:
      say "Red"
      say "{foot} has {drm(foot.at)} for {cost()}."
    offer red
  phase blues:
    say "Blue"
  action rest(unit in Unit) during reds:
    once each game
    pass
"""


@pytest.fixture
def erratum(write):
    write("base.rules", BASE)
    return lambda *lines: write(
        "e.rules", 'rulebook "E":\n  amends "base.rules"\nerratum e:\n' + "".join(f"  {x}\n" for x in lines)
    )


@pytest.fixture
def changes(ask, erratum):
    def changes(*lines):
        found = ask("diff", erratum(*lines), exit=1)["changes"]
        assert all(change["layers"] == ["erratum e"] and change["affects_play"] for change in found)
        return [(change["kind"], change["path"], change["old"], change["new"]) for change in found]

    return changes


def test_a_row_treated_as_another(changes):
    assert changes("set tec[grove] = tec[forest]") == [
        ("changed", "tec[grove]", "Effect(cost = 1, drm = 0)", "Effect(cost = 2, drm = -1)")
    ]


@pytest.mark.parametrize(
    ("lines", "change"),
    [
        (["move game.blues before game.reds"], ("game.blues", "after reds", "before reds")),
        (["move game.reds after game.blues"], ("game.reds", "before blues", "after blues")),
        (
            ["remove game.blues", "insert before game.reds: blues()"],
            ("game.blues", "after reds", "before reds"),
        ),
        (["move game.blues after reds.bugle"], ("reds.blues", "in game", "in reds")),
    ],
)
def test_a_phase_that_is_moved_is_one_change(changes, lines, change):
    assert changes(*lines) == [("moved", *change)]


def test_one_keys_start(changes):
    assert changes("set points[blue] = 2") == [("changed", "points[blue]", "0", "2")]


def test_a_clause_keeps_its_ruling_and_credits_the_erratum(run, erratum, changes):
    assert [path for _, path, _, _ in changes("set drm.cover if true", "set drm.cover = -3")] == ["drm.cover"]
    told = run("eval", "e.rules", "drm(grove)").stdout
    assert "-3 cover" in told
    assert "erratum e" in told
    assert "orchards" in told


@pytest.mark.parametrize(("value", "is_invented"), [("3", False), ("previous + 1", True)])
def test_a_line_with_a_wholly_new_value_is_no_stand_in(ask, erratum, value, is_invented):
    found = ask("eval", erratum(f"set cost.price = {value}"), "cost()")
    assert (found["value"], bool(found["standins"])) == ("3", is_invented)


def test_a_description_may_have_the_id(run, erratum):
    assert "Foot in forest has -1 for 2." in run("play", erratum("set turn = 0")).stdout
    offered = run("play", "base.rules", "--human", "red", "--seed", 1, typed=["look", "quit"]).output
    assert "foot (foot" not in offered.casefold()


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("set supplies = 7", "It is given its value by `set_up`, in rule 2"),
        ("set points[red] = 7", "It is given its value by `set_up`, in rule 2"),
        ("set foot.at = grove", "The set-up takes it from `foot.start`"),
    ],
)
def test_a_start_that_the_set_up_overwrites_is_told_so(run, ask, erratum, line, hint):
    [found] = ask("check", erratum(line))["diagnostics"]
    assert (found["code"], found["file"], found["line"]) == ("overwritten", "e.rules", 4)
    assert hint in found["hint"]
    assert ask("diff", "e.rules", exit=int("foot" not in line))["warnings"] == [found]


@pytest.mark.parametrize(
    "line",
    [
        "set turn = 3",
        "set points[blue] = 7",
        "set foot.men = 4",
        "set foot.start = grove",
        "set supplies = 5",
    ],
)
def test_a_start_that_counts_is_not(ask, erratum, line):
    assert ask("check", erratum(line))["diagnostics"] == []


def test_a_stale_erratum_may_amend_the_wrong_sheet(ask, write, erratum):
    erratum("set turn = 1")
    second = 'rulebook "Second sheet":\n  amends "base.rules"\nerratum f:\n  set turn = 2 was 1\n'
    [found] = ask("check", write("f.rules", second), exit=1)["diagnostics"]
    assert 'This amends "base". If it was written for another sheet' in found["hint"]
    assert ask("check", write("f.rules", second.replace("base.rules", "e.rules")))["diagnostics"] == []


def test_a_study_of_a_book_without_tactics_takes_the_random_bot(run, ask, erratum):
    book = erratum("set turn = 1")
    assert "so the random bot plays" in run("simulate", book, "--games", 2, "--jobs", 1).stderr
    assert ask("diff", book, "--games", 2, "--jobs", 1, exit=1)["balance"]["bot"] == "random"
    assert ask("simulate", book, "--games", 2, "--jobs", 1, "--bot", "tactics")["bot"] == "tactics"
    assert ask("simulate", erratum("tactic rest.always: +1"), "--games", 2, "--jobs", 1)["bot"] == "tactics"
