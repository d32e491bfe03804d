"""The odds of what each shipped example does: they agree with sampling, or there is a diagnostic."""

import math
from collections import Counter
from fractions import Fraction

import pytest

from rulelang.analysis.examples import versions_with_examples
from rulelang.analysis.odds.distribution import Problem
from rulelang.analysis.reach import within_reach
from rulelang.analysis.versions import build
from rulelang.books import find_version, shipped
from rulelang.bots.built_in import random_bot
from rulelang.check.queries import check_one_of_many, reanalyse
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Machine
from rulelang.play.answers import Answers
from rulelang.program import ir
from rulelang.program.declarations import Routine
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n

STATES, SAMPLES = 1_500, 40


def takes_chances(program, statement):
    part = Routine("", "", "query", None, statement.span, body=program.forms_of(statement))
    routines = (x for x in within_reach(program, part, lambda _: False) if isinstance(x, Routine))
    nodes = (node for routine in routines for node in ir.walk(routine.body))
    return any(isinstance(node, ir.Ask) and node.op not in (Op.SETTLE, Op.QUEUE) for node in nodes)


def question_behind(program, example):
    """Its dice and answers are left to chance, and the value is what it next expects something of."""
    body = [statement for statement in example.body if not isinstance(statement, n.Dice | n.Answer)]
    start = next((i for i, statement in enumerate(body) if takes_chances(program, statement)), 0)
    end = next((i for i in range(start, len(body)) if isinstance(body[i], n.Expect)), None)
    if end is None:
        return check_one_of_many(program, tuple(body[start:]), tuple(body[:start]))
    value = n.Evaluate(body[end].condition, span=body[end].span)
    return check_one_of_many(program, (*body[start:end], value), tuple(body[:start]))


def problems(book):
    for code, examples in versions_with_examples(Code(build(find_version(book)))):
        program, queries = code.program, []
        for node, example in list(program.declared):
            if example in examples:
                try:
                    queries.append((example.name, question_behind(program, node)))
                except RulesError as failure:
                    yield example.name, failure
        reanalyse(program)
        code = Code(program)
        for title, query in queries:
            try:
                yield title, Problem(Machine(code, query.situation), query)
            except RulesError as failure:
                yield title, failure


def is_likely(count, share):
    """Whether a count this far from the expected one comes up at least once in a million times."""
    chances = [math.comb(SAMPLES, k) * share**k * (1 - share) ** (SAMPLES - k) for k in range(SAMPLES + 1)]
    return min(sum(chances[: count + 1]), sum(chances[count:])) > 1e-6


@pytest.mark.parametrize("book", shipped())
def test_the_odds_behind_every_example_agree_with_sampling(book):
    tally = Counter()
    for title, problem in problems(book):
        try:
            if isinstance(problem, RulesError):
                raise problem
            shares = problem.solve(Answers(bot=random_bot), budget=STATES)
        except RulesError as failure:
            assert all(diagnostic.message and diagnostic.span for diagnostic in failure.diagnostics), title
            tally["refused"] += 1
            continue
        assert sum(shares.values()) == 1, title
        if len(shares) == 1:
            assert {problem.sample(seed, Answers(bot=random_bot)) for seed in range(3)} == shares.keys(), (
                title
            )
            tally["certain"] += 1
            continue
        counts = Counter(problem.sample(seed, Answers(bot=random_bot)) for seed in range(SAMPLES))
        assert counts.keys() <= shares.keys(), title
        assert all(is_likely(counts[value], float(share)) for value, share in shares.items()), title
        tally["uncertain"] += 1
    assert tally["uncertain"] and tally["refused"] < tally.total() / 2, tally


# For each book: a situation, a land combat with what comes of it, and an erratum that bears on it.
COMBATS = {
    "raid_on_iran": (
        "let squad = place(commandos, 10, library_north); let foes = place(militants, 1, library_south)",
        "fire(library_south, [squad]); exists(foes)",
        "modifier combat_modifier.bad_luck: -3",
    ),
    "target_iran": (
        "let marines = friend(marine, bandar_e_abbas, ground = 2); foe(infantry, bandar_e_abbas, ground = 2)",
        "combat(bandar_e_abbas); exists(marines)",
        "modifier initiative.bad_luck: -3 if side == coalition",
    ),
    "isis_war": (
        "turn = 2; stack([rgc_1, rgc_2, rgc_3], 4517); put(infantry_1, 4518)",
        "fight(units_in(4517), 4518); infantry_1.at == 4518",
        "modifier column_shift.bad_luck: -2",
    ),
    "port_stanley": (
        "beachheads = [0620]; put_supplied([para_2_a], 1215); put([inf_12_b], 1216)",
        "fight(attack_by([para_2_a], 1216)); exists(inf_12_b)",
        "modifier combat_drm.bad_luck: +3",
    ),
    "iran_iraq_addenda": (
        "lay_out([iq_mountain_2, iq_mountain_4], 2222); put([ir_mountain_1], 2122)",
        "attack(2122); ir_mountain_1.steps",
        "modifier column_shift.bad_luck: -3",
    ),
}


@pytest.mark.parametrize("book", COMBATS)
def test_a_land_combat_has_odds_and_an_erratum_shifts_them(write, ask, book):
    given, question, erratum = COMBATS[book]
    options = ["--given", given, "--choices", "random"]
    exact = {row["value"]: row["probability"] for row in ask("odds", book, question, *options)["outcomes"]}
    assert len(exact) > 1
    for row in ask("odds", book, question, *options, "--samples", SAMPLES)["outcomes"]:
        assert is_likely(int(Fraction(row["probability"]) * SAMPLES), Fraction(exact[row["value"]]))
    shifts = ask("diff", f"{book}+{write('luck.rules', erratum)}", "--odds", question, *options, exit=1)[
        "odds"
    ]
    assert {row["value"]: row["old"] for row in shifts if row["old"] != "0"} == exact
    assert any(row["old"] != row["new"] for row in shifts)
