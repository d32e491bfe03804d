"""Holds the compiled evaluator against a naive one, on generated expressions.

The compiler lifts dice and procedure calls out of expressions so that play can pause at them. That
must not change what is worked out, or in what order. So each expression here is built as a small
tree, walked directly, printed with as few brackets as the precedence table allows, and run.
"""

import math
import operator
from fractions import Fraction
from functools import cache
from itertools import cycle, islice

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from rulelang.amend import Version
from rulelang.analysis.versions import build
from rulelang.check import check_query
from rulelang.check.queries import statements_of
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Machine, Tracer
from rulelang.interpreter.script import Script

pytestmark = pytest.mark.usefixtures("scratch_cache")
BOOK = """
rulebook "Expressions":

var ammo: Int = 3

def stock() -> Int = sum(ammo for n in 1..2)

procedure spend(n: Int) -> Int:
  ammo -= n
  return ammo

procedure resupply() -> Bool:
  ammo += roll d6
  return ammo > 5
"""

MOST_DICE = 300
MOST_ITEMS = 12

CONDITIONAL, OR, AND, NOT, COMPARISON, RANGE, SUM, PRODUCT, SIGN, ATOM = range(10)
LEVELS = {"or": OR, "and": AND, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "%": PRODUCT}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": Fraction, "%": operator.mod}
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda item, items: item in items,
    "not in": lambda item, items: item not in items,
}
BUILT_INS = {
    "floor": math.floor,
    "ceil": math.ceil,
    "toward_zero": math.trunc,
    "nearest": lambda n: math.floor(abs(n) + Fraction(1, 2)) * (-1 if n < 0 else 1),
    "abs": abs,
    "count": len,
    "sum": sum,
    "min": min,
    "max": max,
    "sort": sorted,
    "reverse": lambda items: items[::-1],
    "unique": lambda items: list(dict.fromkeys(items)),
}
FAILURES = ("divides by zero", "no item", "empty list", "pool cannot")


def node(*parts):
    """A tree whose parts are drawn from those that are strategies."""
    return st.tuples(*(part if isinstance(part, st.SearchStrategy) else st.just(part) for part in parts))


def words(text):
    return st.sampled_from(text.split())


def leaves(type, bound):
    if type == "Int":
        return st.one_of(
            st.integers(0, 4).map(lambda n: ("literal", str(n), n)),
            st.sampled_from([("roll", 1), ("roll", 2), ("name", "ammo"), ("call", "stock")]),
            st.just(("call", "spend", ("literal", "1", 1))),
            *(st.just(("name", f"n{index}")) for index in range(bound)),
        )
    if type == "Number":
        fractions = [("literal", "0.5", Fraction(1, 2)), ("literal", "5:3", Fraction(5, 3))]
        return st.sampled_from(fractions) | leaves("Int", bound)
    if type == "Bool":
        return st.sampled_from([("literal", "true", True), ("literal", "false", False), ("call", "resupply")])
    few = ("literal", "3", 3)
    return (
        st.just(("pool", few)) | node("range", ("literal", "1", 1), few) | node("list", leaves("Int", bound))
    )


@cache
def trees(type, depth, bound=0):
    """Expressions of a type, inside comprehensions that have bound this many names."""
    if depth == 0:
        return leaves(type, bound)
    whole, number, truth, items = (trees(t, depth - 1, bound) for t in ("Int", "Number", "Bool", "[Int]"))
    same = trees(type, depth - 1, bound)

    def inside(type):
        return trees(type, depth - 1, bound + 1)

    def comprehension(type, key):
        return node("for", inside(type), f"n{bound}", items, st.none() | inside("Bool"), key)

    order = words("== != < <= > >=")
    forms = {
        "Int": [
            node("binary", words("+ - * %"), whole, whole),
            node("sign", words("- +"), whole),
            node("call", words("floor ceil toward_zero nearest"), number),
            node("call", words("abs spend"), whole),
            node("call", words("count sum min max"), items),
            node("call", words("min max"), whole, whole),
            node("item", items, whole),
        ],
        "Number": [node("binary", words("+ - * / / %"), number, number), node("sign", "-", number), whole],
        "Bool": [
            node("binary", words("and or"), truth, truth),
            node("not", truth),
            node("chain", number, order, number),
            node("chain", whole, order, number, order, whole),
            node("chain", whole, st.sampled_from(["in", "not in"]), items),
            node("chain", truth, words("== !="), truth),
            node("chain", items, words("== !="), items),
            node("search", words("any all"), comprehension("Bool", None)),
        ],
        "[Int]": [
            node("list", whole, whole),
            node("range", whole, whole),
            node("pool", whole),
            node("binary", "+", items, items),
            node("call", words("sort reverse unique"), items),
            comprehension("Int", None),
            comprehension("Int", inside("Number")),
        ],
    }
    choices = [leaves(type, bound), node("if", same, truth, same), *forms[type]]
    # Picking first keeps the choices evenly likely: `one_of` would flatten the nested ones.
    return st.sampled_from(range(len(choices))).flatmap(choices.__getitem__)


def written(tree, place=CONDITIONAL):
    """The tree as text, in brackets only if it binds more loosely than its place needs."""
    level, text = bare(tree)
    return text if level >= place else f"({text})"


def bare(tree):
    match tree:
        case ("literal", text, _) | ("name", text):
            return ATOM, text
        case "roll", count:
            return ATOM, "roll d6" if count == 1 else f"roll {count}d6"
        case "pool", count:
            return ATOM, f"pool({written(count)}, d6)"
        case (("call" | "search"), name, ("for", *_) as only):
            return ATOM, f"{name}({written(only)[1:-1]})"
        case "call", name, *arguments:
            return ATOM, f"{name}({', '.join(map(written, arguments))})"
        case "list", *items:
            return ATOM, f"[{', '.join(map(written, items))}]"
        case "item", items, position:
            return ATOM, f"{written(items, ATOM)}[{written(position)}]"
        case "for", item, name, source, condition, key:
            test = f" if {written(condition, OR)}" if condition else ""
            order = f" by {written(key, OR)}" if key else ""
            return ATOM, f"[{written(item)} for {name} in {written(source, OR)}{test}{order}]"
        case "sign", sign, operand:
            return SIGN, sign + written(operand, SIGN)
        case "binary", sign, left, right:
            return LEVELS[sign], f"{written(left, LEVELS[sign])} {sign} {written(right, LEVELS[sign] + 1)}"
        case "range", low, high:
            return RANGE, f"{written(low, SUM)}..{written(high, SUM)}"
        case "chain", *parts:
            return COMPARISON, " ".join(p if isinstance(p, str) else written(p, RANGE) for p in parts)
        case "not", operand:
            return NOT, f"not {written(operand, NOT)}"
        case "if", yes, condition, no:
            return CONDITIONAL, f"{written(yes, OR)} if {written(condition, OR)} else {written(no)}"
    raise AssertionError(tree)


class Failure(Exception):
    """Its message is one of FAILURES."""


class Walker:
    """Works a tree out left to right, in the plainest way."""

    def __init__(self, dice):
        self.dice, self.used, self.ammo = dice, 0, 3

    def pool(self, count):
        if count < 0:
            raise Failure("pool cannot")
        assume(count <= MOST_ITEMS and self.used + count <= len(self.dice))
        self.used += count
        return self.dice[self.used - count : self.used]

    def call(self, name, arguments):
        match name, arguments:
            case "stock", []:
                return 2 * self.ammo
            case "spend", [n]:
                self.ammo -= n
                return self.ammo
            case "resupply", []:
                self.ammo += self.pool(1)[0]
                return self.ammo > 5
            case (("min" | "max"), [[]]):
                raise Failure("empty list")
        return BUILT_INS[name](*arguments)

    def keyed_items(self, comprehension, names):
        _, item, name, source, condition, key = comprehension
        for value in self.value(source, names):
            inner = names | {name: value}
            if not condition or self.value(condition, inner):
                yield self.value(item, inner), self.value(key, inner) if key else 0

    def value(self, tree, names):
        def of(part):
            return self.value(part, names)

        match tree:
            case "literal", _, value:
                return value
            case "name", name:
                return self.ammo if name == "ammo" else names[name]
            case "roll", count:
                return sum(self.pool(count))
            case "pool", count:
                return self.pool(of(count))
            case "call", name, *arguments:
                return self.call(name, [of(argument) for argument in arguments])
            case "search", name, comprehension:
                return {"any": any, "all": all}[name](
                    item for item, _ in self.keyed_items(comprehension, names)
                )
            case "for", *_:
                return [item for item, _ in sorted(self.keyed_items(tree, names), key=operator.itemgetter(1))]
            case "list", *items:
                return [of(item) for item in items]
            case "item", items, position:
                items, position = of(items), of(position)
                if not 0 <= position < len(items):
                    raise Failure("no item")
                return items[position]
            case "sign", sign, operand:
                return -of(operand) if sign == "-" else of(operand)
            case "binary", "and", left, right:
                return of(left) and of(right)
            case "binary", "or", left, right:
                return of(left) or of(right)
            case "binary", sign, left, right:
                left, right = of(left), of(right)
                if sign in "/%" and right == 0:
                    raise Failure("divides by zero")
                return ARITHMETIC[sign](left, right)
            case "range", low, high:
                low, high = of(low), of(high)
                assume(high - low < MOST_ITEMS)
                return list(range(low, high + 1))
            case "chain", first, *rest:
                left = of(first)
                for sign, operand in zip(rest[::2], rest[1::2], strict=True):
                    if not COMPARISONS[sign](left, right := of(operand)):
                        return False
                    left = right
                return True
            case "not", operand:
                return not of(operand)
            case "if", yes, condition, no:
                return of(yes) if of(condition) else of(no)
        raise AssertionError(tree)


def walked(tree, dice):
    """The value and `ammo` as printed, or the failure; and how many dice were used."""
    walker = Walker(dice)
    try:
        outcome = f"{walker.value(tree, {})}; {walker.ammo}".lower()
    except Failure as failure:
        outcome = str(failure)
    return outcome, walker.used


def ran(machine_arguments, dice):
    script = Script(dice)
    try:
        outcome = script.run(Machine(*machine_arguments)).value
    except RulesError as failure:
        outcome = next((words for words in FAILURES if words in str(failure)), str(failure))
    return outcome, len(dice) - len(script.dice)


@cache
def program():
    return build(Version.of_text(BOOK))


# The interpreter raises the recursion limit, which Hypothesis remarks on.
@pytest.mark.filterwarnings("ignore:The recursion limit")
@settings(
    max_examples=250, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(
    tree=words("Int Number Bool [Int]").flatmap(lambda type: trees(type, 3)),
    faces=st.permutations(range(1, 7)),
)
def test_compiled_expression_gives_the_same_value_and_uses_the_same_dice(tree, faces):
    dice = list(islice(cycle(faces), MOST_DICE))
    expected, text = walked(tree, dice), written(tree)
    query = check_query(
        program(), statements_of(f'let value = {text}\n"{{[value]}}; {{ammo}}"', "test")
    ).question
    code = Code(program())
    assert ran((code, query), dice) == expected, text
    assert ran((code, query, Tracer()), dice) == expected, text
