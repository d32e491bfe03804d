"""What outside scripts rely on. Add to these lists freely, but never take from them."""

import inspect
from operator import attrgetter

import click
import pytest

import rulelang
from rulelang.cli import main

# A flag that takes a value ends in =.
FROM = ["--from=", "--at=", "--put="]
FLAGS = {
    "check": ["--json"],
    "test": ["--only=", "--json"],
    "table": ["--csv", "--xlsx=", "--overwrite", "--json"],
    "rule": ["--find=", "--json"],
    "eval": ["--dice=", "--seed=", "--given=", "--example=", "--json"],
    "odds": [
        *("--given=", "--example=", "--answer=", "--choices="),
        *("--states=", "--samples=", "--seed=", "--json"),
    ],
    "play": [
        *("--seed=", "--human=", "--bot=", "--save=", "--overwrite", "--resume=", "--invariants"),
        *("--paired-with=", "--detail", "--summary", "--json"),
    ],
    "ask": [*FROM, "--answer=", "--side=", "--against=", "--states=", "--json"],
    "position": ["--at=", "--side=", "-o=", "--output=", "--overwrite", "--json"],
    "replay": ["--against=", "--detail", "--summary", "--json"],
    "coverage": ["--games=", "--seed=", "--bot=", "--json"],
    "simulate": ["--games=", "--measure=", "--seed=", "--bot=", "--jobs=", "--scheduler=", "--json"],
    "diff": [
        *("--all", "--odds=", "--given=", "--example=", "--choices=", "--witness", "--steps=", "--seed="),
        *("--games=", "--bot=", "--jobs=", "--scheduler=", "--save=", "--save-example=", "--html="),
        *("--answer=", "--detail", "--overwrite", "--json", "--save-position="),
    ],
    "errata": ["--since=", "--date=", "-o=", "--output=", "--overwrite"],
    "git-diff": [],
    "git-setup": [],
    "render": ["--since=", "--no-variants", "-o=", "--output=", "--overwrite"],
    "export": ["-o=", "--output=", "--standins", "--table=", "--overwrite"],
    "import": [
        *("--rows=", "--columns=", "--inverted", "--sheet=", "--range=", "--separator=", "--against="),
        *("--table=", "--name=", "--date=", "-o=", "--output=", "--overwrite"),
        *("--hexes=", "--confirm", "--declare"),
    ],
    "fmt": ["--check"],
    "new": ["--amends=", "--rule=", "--kind="],
    "lsp": ["--stdio"],
    "desk": ["--port=", "--no-browser"],
}
for name in ("eval", "odds", "diff", "play", "simulate"):
    FLAGS[name] += FROM
for name in ("coverage", "diff", "simulate"):
    FLAGS[name] += ["--engine="]
FLAGS["simulate"] += ["--profile"]
FLAGS["diff"] += ["--within=", "--retrain"]
FLAGS["train"] = ["-o=", "--output=", "--games=", "--seed=", "--bot=", "--jobs=", "--overwrite", "--json"]
FLAGS["play"] += ["--dice="]
CHOICES = {
    "--engine": ["compiled", "interpreter"],
    "--choices": ["random", "tactics"],
    "--kind": ["hex", "area"],
    "--rows": ["odds", "bands", "names"],
    "--columns": ["odds", "bands", "names"],
    "--separator": ["comma", "semicolon", "tab"],
}
RELIED_ON = ["standins", "rulings", "doubtful"]
GAME = ["result", "winner", "decisions", "digest", "seed", *RELIED_ON]
# A command line, its exit code, and the keys of its document.
KEYS = [
    ("check outpost", 0, ["diagnostics"]),
    ("test outpost", 0, ["passed", "failed", "failures"]),
    ("table outpost fire_table", 0, ["name", "rule", "grid"]),
    ("rule outpost 5", 0, ["number", "text", "mechanics"]),
    ("rule outpost --find alarm", 0, ["rules"]),
    ("eval outpost 1", 0, ["value", "explanation", *RELIED_ON]),
    ("odds outpost 1", 0, ["outcomes", "mean", "estimate", "samples", "unexplored", *RELIED_ON]),
    (
        "ask outpost",
        0,
        [
            *("legal", "reasons", "options", "explanation", "charts", "outcomes", "effects", "assumed"),
            *("estimate", "samples", "notes", "against", *RELIED_ON),
        ],
    ),
    ("position game.save", 0, ["position"]),
    ("play outpost", 0, GAME),
    ("replay game.save", 0, [*GAME, "divergence"]),
    ("coverage outpost --games 0", 0, ["rules", "problems", "engine", "fell_back"]),
    (
        "simulate outpost --games 1 --jobs 1",
        0,
        [
            *(
                "games",
                "results",
                "broken",
                "decisions",
                "winners",
                "intervals",
                "winner_intervals",
                "length",
                "engine",
                "fell_back",
                "profile",
            ),
            *("measures", "errors", "games_asked", "stopped", "seed", "bot", *RELIED_ON),
        ],
    ),
    ("diff outpost_errata", 1, ["changes", "broken_examples", "odds", "witness", "witness_tries", "balance"]),
    (
        "train outpost -o o.bot --games 1 --jobs 1",
        0,
        ["file", "games", "seed", "weights", "test_games", "sides"],
    ),
    ("test no_such_book", 2, ["error", "diagnostics"]),
    ("simulate outpost --games x", 2, ["error", "diagnostics"]),
]
NAMES = ["Change", "Choice", "Diagnostic", "Explained", "Game", "Rules", "RulesError", "diff", "load"]
NAMES += ["Verdict"]
SIGNATURES = {
    "load": ["book"],
    "diff": ["old", "new"],
    "Rules.eval": ["self", "expression", "dice=()", "seed=None", "given=''"],
    "Rules.odds": ["self", "expression", "given=''", "choices=None", "answers=()"],
    "Rules.play": ["self", "seed=1", "humans=()", "bot='tactics'"],
    "Game.ask": ["self", "words=''"],
    "Game.position": ["self", "side=None", "at=None"],
    "Game.choose": ["self", "option"],
    "Game.why": ["self", "words=''"],
    "Game.undo": ["self"],
    "Game.view": ["self", "side"],
    "Game.save": ["self"],
    "Game.copy": ["self"],
    "Game.log": ["self", "side=None"],
}
ATTRIBUTES = {
    "Rules": ["title", "sides"],
    "Game": ["choice", "result", "winner"],
    "Choice": ["side", "prompt", "options"],
    "Explained": ["value", "explanation", *RELIED_ON],
    "Change": ["kind", "path", "rule", "old", "new", "affects_play"],
    "RulesError": ["diagnostics"],
    "Diagnostic": ["code", "message", "hint", "severity", "file", "line", "column"],
}


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_keeps_its_flags(name):
    options = [x for x in main.get_command(None, name).params if isinstance(x, click.Option)]
    assert set(FLAGS[name]) <= {flag + "=" * (not x.is_flag) for x in options for flag in x.opts}
    for option in (x for x in options if x.opts[0] in CHOICES):
        assert set(CHOICES[option.opts[0]]) <= set(option.type.choices)


@pytest.mark.parametrize(("words", "exit", "keys"), KEYS, ids=[words for words, _, _ in KEYS])
def test_a_command_keeps_its_json_keys(run, ask, words, exit, keys):
    if "game.save" in words:
        run("play", "outpost", "--save", "game.save")
    assert set(keys) <= set(ask(*words.split(), exit=exit))


@pytest.mark.parametrize("name", ["tactics", "random", "search", "trained"])
def test_a_bot_keeps_its_name(write, run, name):
    write("outpost.bot", 'format = "rulelang bot"\nversion = 1')
    assert "Result" in run("play", "outpost.rules", "--bot", name).stdout


def test_the_package_keeps_its_names():
    assert set(NAMES) <= {name for name in rulelang.__all__ if callable(getattr(rulelang, name))}


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_keeps_its_parameters_and_any_more_are_optional(name):
    found = inspect.signature(attrgetter(name)(rulelang)).parameters.values()
    kept, more = list(found)[: len(SIGNATURES[name])], list(found)[len(SIGNATURES[name]) :]
    assert [str(x.replace(annotation=x.empty)) for x in kept] == SIGNATURES[name]
    assert all(x.kind is x.POSITIONAL_OR_KEYWORD for x in kept)
    assert all(x.default is not x.empty for x in more)


def test_what_is_returned_keeps_its_attributes():
    rules = rulelang.load("outpost")
    game = rules.play(humans=["raider"])
    with pytest.raises(rulelang.RulesError) as raised:
        rules.eval("nonsense")
    change = rulelang.diff(rules, rulelang.load("outpost_errata"))[0]
    samples = [rules, game, game.choice, rules.eval("1"), change, raised.value, raised.value.diagnostics[0]]
    for sample, (name, attributes) in zip(samples, ATTRIBUTES.items(), strict=True):
        assert isinstance(sample, getattr(rulelang, name))
        assert set(attributes) <= set(dir(sample))


@pytest.mark.parametrize("option", [-1, 99, "0"])
def test_an_option_that_is_not_there_is_refused_and_changes_nothing(option):
    game = rulelang.load("outpost").play(humans=["raider"])
    before = game.choice
    with pytest.raises(rulelang.RulesError, match="no option"):
        game.choose(option)
    assert game.choice == before
