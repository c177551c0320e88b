"""Units that are already old when a history starts."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import diagsim
from diagsim.scenario.shares import long_run_shares
from tests.helpers import agrees, fixed, scenario_of

WEIBULL = {"distribution": "weibull", "shape": 3, "scale": 100}


def aged(life, age, count=1, horizon=1e4, top=None, **part):
    return scenario_of(
        horizon=horizon,
        parts={"p": {"life": life, **part}},
        components=[{"id": f"c{{1..{count}}}", "part": "p", "age": age}],
        **(top or {}),
    )


@pytest.mark.parametrize("share", [0.9, 0.2, 1e-12], ids=["young", "old", "ancient"])
@pytest.mark.parametrize(
    ("life", "law"),
    [
        ({"distribution": "exponential", "mean": 5}, stats.expon(scale=5)),
        ({**WEIBULL, "location": 20}, stats.weibull_min(3, 20, 100)),
        ({"distribution": "lognormal", "mu": 1, "sigma": 0.5}, stats.lognorm(0.5, scale=math.e)),
        ({"distribution": "normal", "mean": 2, "sd": 4}, stats.truncnorm(-0.5, math.inf, 2, 4)),
        ({"distribution": "gamma", "shape": 6, "scale": 2}, stats.gamma(6, scale=2)),
        ({"distribution": "gamma", "shape": 0.3, "scale": 9}, stats.gamma(0.3, scale=9)),
    ],
)
def test_the_rest_of_a_life_follows_scipy(life, law, share, tmp_path):
    age = law.isf(share)
    spent = aged(life, age, 20_000, discard=True, stock=0)
    diagsim.simulate(spent, runs=1, faults_out=tmp_path / "f.parquet")
    left = pd.read_parquet(tmp_path / "f.parquet")["time"]
    assert len(left) == 20_000
    assert stats.kstest(left, lambda hours: 1 - law.sf(age + hours) / law.sf(age)).pvalue > 1e-4


def test_only_the_first_unit_is_old_and_its_age_is_operating_time(tmp_path):
    system = aged(fixed(100), 70, horizon=500, top={"utilisation": 0.5})
    diagsim.simulate(system, faults_out=tmp_path / "f.csv")
    assert pd.read_csv(tmp_path / "f.csv")["time"].tolist() == [60, 260, 460]


@pytest.mark.parametrize(("age", "planned"), [(0, 1), (30, 2), (70, 3)])
def test_an_old_unit_falls_due_sooner_and_an_overdue_one_at_once(age, planned):
    system = aged(fixed(100), age, horizon=90, preventive={"age": 45.5})
    part = diagsim.simulate(system.changed({"horizon": 90 + 2 * (age > 45)})).parts["p"]
    assert (part.maintained.mean, part.failures.mean) == (planned, 0)


def test_a_mission_of_an_old_unit_has_the_conditional_reliability():
    law = stats.weibull_min(3, scale=100)
    truth = integrate.quad(lambda hours: law.sf(80 + hours) / law.sf(80), 0, 30)[0] / 30
    system = aged(WEIBULL, 80, horizon=30, discard=True, stock=0)
    assert agrees(diagsim.simulate(system, runs=100_000).availability, truth)


def test_shares_are_the_probabilities_of_failing_first():
    lives = [WEIBULL, WEIBULL, {"distribution": "exponential", "mean": 200}, WEIBULL]
    laws = [stats.weibull_min(3, scale=100)] * 2 + [stats.expon(scale=200)]
    units = list(zip([*laws, laws[0]], [10, 120, 50, 120], [1, 1, 1, 0.25], strict=True))
    system = scenario_of(
        components=[
            {"id": f"c{at}", "life": lives[at], "age": age, "utilisation": use}
            for at, (_, age, use) in enumerate(units)
        ]
    )
    hours = np.linspace(0, 400, 40_001)
    alive = np.prod([law.sf(age + use * hours) / law.sf(age) for law, age, use in units], axis=0)
    hazards = [
        use * np.exp(law.logpdf(age + use * hours) - law.logsf(age + use * hours))
        for law, age, use in units
    ]
    truth = np.trapezoid(alive * hazards, hours)
    assert system.probabilities == pytest.approx(truth, rel=0.01)
    rates = np.array([use / law.mean() for law, _, use in units])
    assert long_run_shares(system) == pytest.approx(rates / rates.sum())


def test_an_age_beyond_the_longest_life_is_refused():
    with pytest.raises(diagsim.InputError, match=r"age: its life is at most 100 h"):
        aged(fixed(100), "2 years")


@pytest.mark.parametrize(
    ("cells", "ages"), [(("old", "new"), [0, 0]), (("2 days", ""), [48, 0]), (("7", "9"), [7, 9])]
)
def test_a_column_of_ages_stays_an_attribute(tmp_path, cells, ages):
    table = tmp_path / "units.csv"
    table.write_text("id,part,Age\na,p,{}\nb,p,{}\n".format(*cells))
    system = diagsim.load({"parts": {"p": {"life": WEIBULL}}, "components": str(table)})
    assert [component.age for component in system.components] == ages
    assert system.components[0].attributes == {"Age": cells[0]}
