"""Scenarios whose lives and ages come from records."""

import numpy as np
import pytest
from scipy import stats

import diagsim
from diagsim import InputError
from tests.helpers import agrees
from tests.records.fleets import write_fleet
from tests.scenario.random_scenarios import meaning

YEAR = 8760.0
WEAR = stats.weibull_min(3, scale=3 * YEAR)
ASSETS = """Tag;Kind;Installed;Removed
A;pump;01.01.2020;
B;pump;15.01.2021;
C;pump;01.01.2020;30.06.2022
"""
FAULTS = """Tag;Raised;Job
A;20.03.2021;Repair
C;17.05.2021;Repair
B;14.02.2023;Visit
A;21.12.2023;Repair
"""
PLANT = """
horizon: 1 year
components: assets.csv
records:
  {faults: log.csv, id: Tag, by: Kind, in_service: Installed, retired: Removed, component: Tag,
   where: {Job: Repair}, since: 2020-01-01, until: 2023-12-31, distribution: exponential}
parts:
  pump: {life: records, replace_time: 5}
"""


@pytest.fixture
def plant(tmp_path):
    for name, text in ("assets.csv", ASSETS), ("log.csv", FAULTS), ("plant.yaml", PLANT):
        (tmp_path / name).write_text(text)
    return tmp_path / "plant.yaml"


def test_retired_units_are_evidence_and_the_others_start_at_their_ages(plant):
    system = diagsim.load(plant)
    assert system.ids == ["A", "B"]
    assert [c.age / 24 for c in system.components] == pytest.approx([10.5, 1080.5])
    assert system.parts["pump"].life.mean / 24 == pytest.approx((1461 + 1081 + 912) / 3, abs=1)
    said = " ".join(repr(diagsim.check(system)).split())
    assert "as of 2023-12-31" in said
    assert "4 rows: 3 counted as faults, 1 left out" in said


def test_each_history_draws_one_rate_for_all_the_units_of_a_part(plant):
    """So the count is a mixture of Poissons, and far more spread than one of them."""
    system = diagsim.load(plant, changes={"horizon": "30 years", "parts.pump.replace_time": 0})
    expected = 2 * 30 * YEAR / np.array(system.parts["pump"].fit.scales)
    at_most = stats.poisson.cdf(np.arange(200)[:, None], expected).mean(axis=1)
    part = diagsim.simulate(system, runs=20_000).parts["pump"]
    assert agrees(part.failures, expected.mean())
    assert part.failures_range == pytest.approx(np.searchsorted(at_most, [0.05, 0.95]), abs=1)
    assert part.failures_range[1] > 1.4 * stats.poisson.ppf(0.95, expected.mean())


@pytest.mark.parametrize(
    "changes", [{"utilisation": 0.25}, {"structure": {"standby": {"of": "{A..C}"}}}]
)
def test_units_that_rest_still_fail_as_often_as_their_records_show(plant, changes):
    plain = diagsim.load(plant, changes={"records.retired": None})
    always, resting = (
        diagsim.simulate(own, runs=50_000).parts["pump"].failures
        for own in (plain, plain.changed(changes))
    )
    assert resting.mean == pytest.approx(always.mean, rel=0.03)


def test_it_survives_writing_and_changes_and_keeps_the_logs_as_they_were_read(plant, monkeypatch):
    system = diagsim.load(plant)
    monkeypatch.chdir("/")
    assert meaning(diagsim.load(system.to_dict())) == meaning(system)
    for name in "assets.csv", "log.csv":
        assert plant.with_name(name) in system.inputs
    plant.with_name("log.csv").write_text("nothing")
    assert system.changed({"parts.pump.cost": 5}).parts["pump"].fit == system.parts["pump"].fit


def test_a_table_that_has_changed_is_written_out_with_its_retired_units(plant):
    system = diagsim.load(plant)
    plant.with_name("assets.csv").write_text("nothing")
    again = diagsim.load(system.to_dict())
    assert (again.parts, again.components) == (system.parts, system.components)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"parts.fan": {"life": "records"}}, "records: there are none for 'fan'"),
        ({"records": None, "components": ["a"]}, "parts.pump.life: needs a log"),
        ({"structure": {"parallel": ["A", "C"]}}, "'C' is not in service"),
        ({"records.component": "Asset"}, r"unknown column 'Asset'.*`records.component`"),
        ({"records.faults": "gone.csv"}, "gone.csv"),
        ({"components": [{"id": "A", "life": "records"}]}, "only a part's life can be fitted"),
    ],
)
def test_what_is_wrong_is_named(plant, changes, cause):
    with pytest.raises(InputError, match=cause):
        diagsim.load(plant, changes=changes)


def test_a_fitted_life_has_no_exact_answer(plant):
    with pytest.raises(InputError, match="each history draws its own"):
        diagsim.simulate(plant, exact=True)


@pytest.mark.parametrize(
    "history", [{}, {"before": 20 * YEAR}, {"before": 20 * YEAR, "in_service": False}], ids=str
)
def test_next_years_failures_are_those_of_the_true_lives_and_ages(tmp_path, history):
    rng = np.random.default_rng(1)
    keys, _, ages = write_fleet(tmp_path, rng, WEAR, 3000, 2 * YEAR, **history)
    system = diagsim.load(keys | {"horizon": "0.5 years"})
    first = 1 - WEAR.sf(ages + YEAR / 2) / WEAR.sf(ages)  # A second failure is all but impossible.
    found = diagsim.simulate(system, runs=300).parts["pump"].failures
    assert found.mean == pytest.approx(first.sum(), rel=0.12)
    assert np.corrcoef(system.probabilities, first)[0, 1] > 0.8


def test_few_failures_call_for_more_stock_than_many(tmp_path):
    def stock_from(failures):
        hours = np.arange(1, failures + 1) * 1000
        rows = "".join(f"u{at % 20},{hour - 500}\n" for at, hour in enumerate(hours))
        (tmp_path / "log.csv").write_text("component,time\n" + rows)
        pump = {"life": "records", "turnaround": 5000, "cost": 1}
        records = {"faults": str(tmp_path / "log.csv"), "since": 0, "until": failures * 1000}
        keys = {
            "horizon": "2 years",
            "records": records | {"distribution": "exponential"},
            "parts": {"pump": pump},
            "components": [{"id": "u{0..19}", "part": "pump"}],
        }
        return diagsim.optimize(keys, target=0.99, effort=0.01).best.stock["pump"]

    assert stock_from(8) >= stock_from(800) + 2


def test_units_of_unknown_age_fail_at_the_long_run_rate_whatever_shape_a_history_draws(tmp_path):
    """Their ages must suit each history's life, or a steep one would fail them all at once."""
    rng, life = np.random.default_rng(1), stats.expon(scale=10 * YEAR)
    keys, faults, _ = write_fleet(
        tmp_path, rng, life, 100, YEAR, before=99 * YEAR, in_service=False
    )
    part = diagsim.simulate(keys, runs=4000).parts["pump"]
    assert part.failures.mean == pytest.approx(len(faults), rel=0.15)
    assert part.failures_range[1] < 2.2 * len(faults)


def test_check_gives_a_part_that_never_failed_a_bound_and_no_mean_life(write, tmp_path):
    (tmp_path / "faults.csv").write_text("component,date\nP1,2021-03-04\n")
    path = write("""
        records: {faults: faults.csv, since: 2020, until: 2022}
        parts: {pump: {life: records}, fan: {life: records}}
        components: [{id: P1, part: pump}, {id: F1, part: fan}]
        """)
    rows = [line.split() for line in str(diagsim.check(path)).splitlines()]
    own, fitted = (row[1:4] for row in rows if row[:1] == ["fan"])
    assert (own, fitted) == (["from", "records", "0"], ["0", "at", "least"])
