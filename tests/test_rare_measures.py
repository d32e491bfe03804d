"""The interval of a measure's mean, where one value is rare."""

import math

import pytest

from rulelang.analysis.histogram import Histogram

BOOK = """
rulebook "Lottery":
var won: Int = 0
var prize: 0..50 = 0
phase game:
  if roll d1000 == 1000:
    won = 1
    prize = 50
  end "Drawn"
"""


def test_a_measure_that_never_varied_has_room_for_a_rare_value(write, ask, run):
    """None in 100 games leaves a chance of up to 3.7%, by Wilson's interval."""
    options = [
        "simulate",
        write("lottery.rules", BOOK),
        "--jobs",
        1,
        "--measure",
        "won",
        "--measure",
        "prize",
    ]
    won, prize = ask(*options)["measures"]
    assert (won["most"], prize["most"]) == ("0", "0")
    assert list(map(float, won["interval"])) == pytest.approx([-0.037, 0.037], abs=0.001)
    assert list(map(float, prize["interval"])) == pytest.approx([0, 50 * 0.037], abs=0.05)
    assert "prize: 0 in all these games (95% interval of the mean 0.00 to 1.89)." in run(*options).stdout


@pytest.mark.parametrize("chance", [0.001, 0.005, 0.02, 0.04, 0.1, 0.3, 0.97])
def test_exact_coverage_of_a_count_that_is_mostly_the_same(chance):
    covered = 0
    for hits in range(101):
        histogram = Histogram()
        for game in range(100):
            histogram.add(int(game < hits))
        low, high = histogram.interval
        assert low < high
        covered += (
            math.comb(100, hits) * chance**hits * (1 - chance) ** (100 - hits) * (low <= chance <= high)
        )
    assert covered > 0.9
