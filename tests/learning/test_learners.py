from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import diagsim
from diagsim.learning.blend import Blend
from diagsim.learning.bursts import worth_of_a_fault
from diagsim.learning.evidence import Evidence, Inventory
from diagsim.learning.log_linear import LogLinear
from diagsim.learning.registry import LEARNERS, new_learner, probabilities
from diagsim.records.window import Window
from tests.helpers import evidence_of, inventory_of

TABLE_2_1 = inventory_of([np.repeat(np.arange(8), 2), np.tile([0, 1], 8)])
COUNTS = np.array([1, 0, 13, 9, 1, 1, 0, 0, 0, 0, 1, 0, 0, 5, 1, 0])


def random_inventory(draws, count=1000):
    return inventory_of([draws.integers(size, size=count) for size in (2, 3, 4, 6, 10)])


def test_frequency_and_laplace_by_hand():
    evidence = evidence_of(inventory_of([np.zeros(3, int)]), [3, 1, 0])
    assert probabilities(new_learner("frequency"), evidence) == pytest.approx([3 / 4, 1 / 4, 0])
    assert probabilities(new_learner("laplace"), evidence) == pytest.approx([4 / 7, 2 / 7, 1 / 7])


@pytest.mark.parametrize("name", LEARNERS)
def test_with_no_faults_or_faults_in_proportion_the_shares_are_the_exposures(name):
    inventory = inventory_of([np.array([0, 0, 1, 1])], exposure=[1, 2, 3, 4])
    for counts in [0, 0, 0, 0], [1000, 2000, 3000, 4000]:
        assert probabilities(new_learner(name), evidence_of(inventory, counts)) == pytest.approx(
            [0.1, 0.2, 0.3, 0.4], rel=0.01
        )


def test_log_linear_equals_scipys_posterior_mode():
    exposure = np.linspace(1, 3, 16)
    inventory = inventory_of(list(TABLE_2_1.codes), exposure)

    def log_shares(effects):
        return special.log_softmax(
            np.log(exposure) + effects[inventory.codes[0]] + effects[8 + inventory.codes[1]]
        )

    mode = optimize.minimize(
        lambda effects: effects @ effects / (2 * 0.5**2) - COUNTS @ log_shares(effects),
        np.zeros(10),
    ).x
    found = probabilities(LogLinear(spreads=(0.5,)), evidence_of(inventory, COUNTS))
    assert found == pytest.approx(np.exp(log_shares(mode)), rel=1e-3)


@pytest.mark.parametrize("faults", [20, 200, 2000])
def test_blend_stays_within_a_twentieth_of_a_bit_on_logs_with_no_signal(faults):
    losses = []
    for draws in map(np.random.default_rng, range(250)):
        evidence = Evidence.of(
            random_inventory(draws), draws.integers(1000, size=faults), np.arange(faults)
        )
        losses.append(-np.log2(1000 * probabilities(Blend(), evidence)).mean())
    assert np.mean(losses) < 0.05


def test_blend_finds_the_interaction_of_table_2_1_at_ten_times_the_counts():
    blend = Blend()
    shares = probabilities(blend, evidence_of(TABLE_2_1, 10 * COUNTS))
    assert shares[13] > 10 * shares[12]
    assert shares[2] > shares[3]
    assert {influence.name: influence.probability for influence in blend.influences()}[
        "a0 with a1"
    ] > 0.99


def test_blend_finds_an_interaction_that_no_single_attribute_shows():
    draws = np.random.default_rng(0)
    columns = [draws.integers(2, size=2000) for _ in range(4)]
    risky = columns[0] != columns[2]
    blend = Blend()
    shares = probabilities(
        blend, evidence_of(inventory_of(columns), draws.poisson(np.where(risky, 0.3, 0.05)))
    )
    assert shares[risky].mean() / shares[~risky].mean() == pytest.approx(6, rel=0.3)
    assert blend.influences()[0].name == "a0 with a2"


def test_a_repeat_offender_does_not_taint_its_kind():
    draws = np.random.default_rng(0)
    inventory, counts = random_inventory(draws), draws.poisson(0.1, 1000)
    counts[7] = 60
    shares = probabilities(Blend(), evidence_of(inventory, counts))
    assert shares[7] == pytest.approx(60 / counts.sum(), rel=0.15)
    others = np.delete(shares, 7)
    assert others[counts[np.arange(1000) != 7] == 0].max() < 2 * np.median(others)


def test_blend_carries_a_trend_on_to_a_value_that_has_barely_been_seen():
    """The rate rises with each size, and the largest has too little exposure to show its own."""
    size = np.repeat(np.arange(8), 10)
    inventory = inventory_of([size], exposure=np.ones(80))
    ordered = replace(inventory, attributes=(replace(inventory.attributes[0], ordered=8),))
    served = replace(
        ordered, in_service=np.where(size == 7, 0.999, 0), retired=np.full(80, np.inf), today=1
    )
    counts = np.round(2 * 1.4**size) * (size < 7)
    evidence = Evidence(served, np.arange(80), counts, np.zeros(80), window=Window(0, 1))
    shares = probabilities(Blend(), evidence)
    assert shares[70] > shares[50]


def test_blend_learns_that_faults_do_not_grow_with_exposure():
    """Long and short pipes fail alike, which only their being taken together can show."""
    inventory = inventory_of([np.zeros(400, int)], exposure=np.repeat([1, 10], 200))
    inventory = replace(inventory, attributes=())
    shares = probabilities(Blend(), evidence_of(inventory, np.arange(400) % 2))
    assert shares[:200].sum() == pytest.approx(0.5, abs=0.05)


def test_laplace_allows_for_the_time_that_each_served():
    """Of 4 faults, 3.2 and 0.8 were due: rates of (2 + 1) / (3.2 + 1) and (2 + 1) / (0.8 + 1)."""
    inventory = Inventory(["a", "b"], (), np.ones(2), np.array([0, 3]), np.full(2, np.inf), 4)
    evidence = Evidence.of(inventory, [0, 0, 1, 1], [0, 1, 3.5, 4])
    assert probabilities(new_learner("laplace"), evidence) == pytest.approx([0.3, 0.7])


def test_a_fault_at_an_unknown_time_is_discounted_as_the_average_one_is():
    inventory = inventory_of([np.zeros(2, int)])
    evidence = Evidence.of(inventory, np.zeros(1001), np.linspace(0, 100, 1001))
    faults, _ = replace(evidence, unplaced=np.array([0, 1001])).discounted(half_life=20)
    assert faults[1] == pytest.approx(faults[0], rel=0.01)


def test_blend_follows_a_drift_only_where_there_is_one():
    draws = np.random.default_rng(0)
    inventory = inventory_of([np.arange(400) // 200])
    early, late = draws.integers(0, 220, 400), draws.integers(180, 400, 400)
    drifting, steady = Blend(), Blend()
    shares = probabilities(drifting, Evidence.of(inventory, np.append(early, late), np.arange(800)))
    assert shares[200:].sum() > 0.85
    probabilities(
        steady, Evidence.of(inventory, draws.permutation(np.append(early, late)), np.arange(800))
    )
    assert steady.half_life == np.inf


@pytest.mark.parametrize("counts", [[10**6, 0, 0, 0], [1, 0, 0, 0], [10**9, 1, 0, 5]])
def test_blend_never_gives_probability_zero(counts):
    shares = probabilities(Blend(), evidence_of(inventory_of([np.array([0, 0, 1, 1])]), counts))
    assert shares.min() > 0
    assert shares.argmax() == 0


def test_blends_intervals_and_yearly_rates_cover_the_truth():
    draws = np.random.default_rng(0)
    kinds, hours = draws.integers(5, size=600), draws.uniform(0.5, 2, 600)
    rates = np.array([0.05, 0.1, 0.2, 0.4, 0.8])[kinds] * hours * draws.gamma(3, 1 / 3, 600)
    failed = np.repeat(np.arange(600), draws.poisson(8 * rates))
    inventory = pd.DataFrame(
        {"id": range(600), "kind": np.array(list("abcde"))[kinds], "exposure": hours}
    )
    log = pd.DataFrame({"component": failed, "time": draws.uniform(0, 8 * 8760, len(failed))})
    learned = diagsim.learn(inventory, log)
    ranking = learned.ranking.sort_values("id", key=lambda ids: ids.astype(int))
    assert learned.faults_per_year == pytest.approx(rates.sum(), rel=0.08)
    assert (
        0.9
        < ((ranking["per_year_low"] <= rates) & (rates <= ranking["per_year_high"])).mean()
        < 0.99
    )


def test_the_yearly_rate_is_the_present_one():
    times = np.append(np.linspace(0, 4, 40), np.linspace(4, 8, 400)) * 8760
    learned = diagsim.learn(
        pd.DataFrame({"id": ["a"]}), pd.DataFrame({"component": "a", "time": times})
    )
    assert learned.faults_per_year == pytest.approx(100, rel=0.02)


def test_a_users_learner_by_name(cli, write, tmp_path, monkeypatch):
    write(
        "class Last:\n    def fit(self, evidence):\n        return [0, 2]\nclass Bad:\n"
        "    def fit(self, evidence):\n        return [1]\n",
        "my_learners.py",
    )
    monkeypatch.chdir(tmp_path)
    files = write("id\na\nb\n", "i.csv"), write("component\na\n", "f.csv")
    assert cli("learn", *files, "--learner", "my_learners:Last", "--json").json[
        "probabilities"
    ] == {"a": 0, "b": 1}
    assert (
        "must return 2 finite weights" in cli("learn", *files, "--learner", "my_learners:Bad").err
    )
    assert "Did you mean 'blend'?" in cli("learn", *files, "--learner", "blnd").err


@pytest.mark.parametrize("function", [diagsim.learn, diagsim.compare])
def test_a_misspelt_keyword_is_named(function):
    with pytest.raises(TypeError, match=f"{function.__name__}.*'untill'"):
        function("inventory.csv", "faults.csv", untill="2024")


def test_bad_small_models_do_not_clear_the_large_ones_that_have_had_no_fault():
    """The four large models without faults hold 63% of the units, and can hardly be immune."""
    model = np.repeat(np.arange(36), [600] * 6 + [30] * 6 + [1] * 24)
    counts = np.zeros(len(model))
    for which, faults in {0: 2, 1: 3, 6: 7, 7: 6, 8: 2}.items():
        counts[np.flatnonzero(model == which)[:faults]] = 1
    shares = probabilities(Blend(), evidence_of(inventory_of([model // 12, model]), counts))
    large, small = (shares[model == which].sum() for which in (2, 9))
    assert large > 2 * small


def test_faults_that_come_in_bursts_count_for_less():
    inventory = inventory_of([np.arange(1000) % 10])
    kinds = np.repeat([0, 1, 0, 2], 5)
    failed = kinds + 10 * np.arange(20)
    mixed = failed.reshape(4, 5).T.ravel()
    in_bursts, apart = (
        probabilities(Blend(), Evidence.of(inventory, log, np.arange(20)))[::10].sum()
        for log in (failed, mixed)
    )
    assert 0.1 < in_bursts < 0.7 * apart


def test_rows_of_one_time_may_be_sorted_by_id_without_looking_like_a_burst():
    draws = np.random.default_rng(0)
    inventory = inventory_of([np.arange(1000) // 100])
    days = draws.integers(1000, size=(5, 20))
    worths = [
        worth_of_a_fault(Evidence.of(inventory, log.ravel(), np.arange(100) // 20))
        for log in (days, np.sort(days))
    ]
    assert worths[0] == pytest.approx(worths[1])
    assert worths[0] > 0.9
