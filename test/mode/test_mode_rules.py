from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.mode.scenarios import SCENARIOS, evaluate, trace
from drivestyle_ros.mode.context import Context
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.rules import STATES, ExpectedRule, PaperRule

EQUAL = np.full(5, 0.2)


def uniform(*ratings):
    return Context("dry", np.repeat(np.array(ratings, float)[:, None], 5, axis=1), EQUAL)


@pytest.mark.parametrize("rule", ["paper", "expected"])
@pytest.mark.parametrize(
    ("name", "mode"), [("regular", "defensive"), ("economy", "normal"), ("rain", "defensive")]
)
def test_both_rules_end_where_the_paper_does(rule, name, mode):
    assert trace(SCENARIOS[name].contexts, rule).modes[-1] == mode


def test_the_papers_rule_follows_its_account_of_the_rain():
    rain = trace(SCENARIOS["rain"].contexts, "paper")
    assert rain.modes[:10] == ["aggressive"] * 10
    leading_state = STATES[rain.probabilities[:, 2, 1].argmax(1)]
    assert set(leading_state[:19]) == {5}
    assert set(leading_state[20:]) == {4}


def test_equation_4_against_exact_fractions():
    rule = PaperRule(uniform(3.5, 3.5, 3.5))
    rule.learn(6)
    products = [(1 - abs(Fraction(7, 2) - state) / 4) ** 7 for state in range(1, 6)]
    assert rule.probabilities[0, 0] == pytest.approx([float(p / sum(products)) for p in products])


def test_only_the_papers_rule_prefers_certainty_to_merit():
    contexts = [uniform(3, 4.5, 1.5)] * 30
    assert trace(contexts, "paper").modes[-1] == "aggressive"
    assert trace(contexts, "expected").modes[-1] == "normal"


def test_a_state_that_was_ruled_out_recovers_under_the_default():
    contexts = [uniform(1, 3, 3)] * 5 + [uniform(5, 3, 3)] * 120
    assert trace(contexts, "paper").probabilities[-1, 0, 0, -1] == 0
    assert trace(contexts, "expected").probabilities[-1, 0, 0, -1] == 1


def test_ties_go_to_the_safer_mode():
    assert ExpectedRule(ModeParameters(), uniform(4, 4, 4)).choose(0) == 2
    assert ExpectedRule(ModeParameters(), uniform(4, 4, 1)).choose(0) == 1


@given(
    earlier=arrays(float, (3, 5), elements=st.floats(1, 5)),
    ratings=arrays(float, (3, 5), elements=st.floats(1, 4.9)),
    weights=arrays(float, 5, elements=st.floats(0.001, 1)),
    lead=st.floats(1e-6, 0.1),
    pair=st.permutations(range(3)),
    current=st.integers(0, 2),
)
def test_a_mode_rated_better_on_every_criterion_is_never_passed_over(
    earlier, ratings, weights, lead, pair, current
):
    better, worse, _ = pair
    ratings[better] = ratings[worse] + lead
    weights = weights / weights.sum()
    rule = ExpectedRule(ModeParameters(), Context("dry", earlier, weights))
    rule.observe(Context("dry", ratings, weights))
    while not rule.settled:
        rule.learn(10)
        assert rule.probabilities.sum(-1) == pytest.approx(1)
    assert rule.choose(current) != worse
    assert rule.objective() == pytest.approx((ratings - 1) / 4 @ weights)


def test_the_evaluation_repeats_and_has_a_figure_for_each_scenario():
    outcome = evaluate(seed=3)
    assert outcome.as_json() == evaluate(seed=3).as_json()
    assert set(outcome.plots) == set(SCENARIOS)
    missed = {row["rule"]: row["value"] for row in outcome.tables["best_mode_passed_over"]}
    assert missed["default"] == 0 < missed["paper"]


RAIN = """criterion,weight,aggressive,normal,defensive,step
Road type,0.1,4,4,4,
Road condition,0.3,2,3,4,11
Road condition,0.3,5,5,5,
Comfort,0.3,3,3,4,
Economy,0.15,4.2,3.8,2.8,
Reaction,0.15,4,3.7,3.4,
"""


def test_the_papers_table_as_a_file_gives_the_papers_scenario(tmp_path):
    (tmp_path / "rain.csv").write_text(RAIN)
    paper_rule, _ = evaluate(0, [tmp_path / "rain.csv"]).tables["scenarios"]
    assert paper_rule["course"].startswith("aggressive 1, normal 13")
    assert "defensive 28" in paper_rule["course"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Comfort", "Fun", "line 5: 'fun'"),
        ("4.2", "42", "line 6: aggressive"),
        (",11", ",1", "repe"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_line(tmp_path, old, new, cause):
    (tmp_path / "bad.csv").write_text(RAIN.replace(old, new))
    with pytest.raises(InputError, match=cause):
        evaluate(0, [tmp_path / "bad.csv"])
