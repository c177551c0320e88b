import numpy as np
import pytest
from scipy import optimize, stats

from diagsim.lives.data import LifeData
from diagsim.lives.nonparametric import fraction_failed
from tests.lives.oracle import messy


def test_kaplan_meier_is_scipys_with_ties():
    random = np.random.default_rng(1)
    time, failed = random.integers(1, 30, 200), random.random(200) < 0.6
    steps = fraction_failed(LifeData.of(time, failed))
    known = stats.ecdf(stats.CensoredData.right_censored(time, ~failed)).cdf
    assert steps.ages.tolist() == sorted(set(time[failed]))
    assert steps.failed == pytest.approx(known.evaluate(steps.ages))


def test_a_complete_sample_is_plotted_halfway_up_its_steps():
    assert fraction_failed(LifeData.of([3, 1, 2, 4])).positions.tolist() == [
        1 / 8,
        3 / 8,
        5 / 8,
        7 / 8,
    ]


def test_a_late_unit_is_at_risk_only_after_its_entry():
    data = LifeData.of([2, 5, 9, 9], [1, 1, 0, 0], entry=[0, 0, 0, 3], count=[1, 1, 8, 11])
    assert fraction_failed(data).failed == pytest.approx([0.1, 1 - 0.9 * 19 / 20])


def test_one_early_unit_on_its_own_does_not_end_the_estimate():
    data = LifeData.of([2, 5, 9], [1, 1, 0], entry=[1, 3, 3], count=[1, 1, 9])
    assert fraction_failed(data).failed == pytest.approx([0.1])
    assert fraction_failed(data, survival=lambda age: 1 - age / 6).failed == pytest.approx([0.55])


def test_single_inspections_give_the_isotonic_regression():
    random = np.random.default_rng(2)
    ages = np.arange(1.0, 13)
    failing = random.binomial(10, ages / 14)
    data = LifeData.of(
        [*ages, *ages], np.arange(24) < 12, after=0, count=[*failing, *(10 - failing)]
    )
    steps = fraction_failed(data)
    found = np.concatenate([[0], steps.failed])[np.searchsorted(steps.ages, ages, side="right")]
    assert found == pytest.approx(optimize.isotonic_regression(failing / 10).x, abs=2e-3)


def test_every_kind_of_row_at_once_follows_the_true_distribution():
    steps = fraction_failed(messy(3, 20_000))
    watched = steps.ages < 1500  # Few units go on beyond that.
    assert watched.sum() > 100
    truth = stats.weibull_min.cdf(steps.ages[watched], 2, scale=1000)
    assert steps.failed[watched] == pytest.approx(truth, abs=0.02)


def test_a_group_with_no_failure_has_no_steps():
    data = LifeData.of([1, 2], [1, 0], group=[0, 1], group_names="ab")
    assert not len(fraction_failed(data, 1).ages)
