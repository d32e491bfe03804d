"""The terms of a trained bot, as `bots.policy` gives them.

An action or a question lists every term that any side has a use for, as its function and the place of its
weight. The weights may change between games, so those that are not 0 are picked out afresh in each.
"""

from __future__ import annotations

from attrs import define

from rulelang.compiled.runtime.tables import enter_in, look_up
from rulelang.values import Value


@define
class Policy:
    weights: Value
    # A table of what has been picked out for each action and question.
    picked_out: Value


def weighted(policy: Value, terms: Value) -> Value:
    return [(function, policy.weights[place]) for function, place in terms if policy.weights[place]]


def terms_for(policy: Value, code: Value, question: Value) -> Value:
    if (terms := look_up(policy.picked_out, question, None)) is None:
        terms = weighted(policy, question.terms)
        enter_in(policy.picked_out, question, terms)
    return terms


def scoring_for(policy: Value, code: Value, action: Value) -> Value:
    if (found := look_up(policy.picked_out, action, None)) is None:
        (levels, memory), depth = action.terms, 1
        levels = [weighted(policy, terms) for terms in levels]
        for place, terms in enumerate(levels):
            depth = place + 1 if len(terms) else depth
        found = levels, depth, memory
        enter_in(policy.picked_out, action, found)
    return found
