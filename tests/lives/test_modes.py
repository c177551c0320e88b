"""Competing modes: a failure by one is a suspension for the others."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import diagsim
from diagsim.scenario.writer import part_keys
from tests.helpers import holds
from tests.records.fleets import dated
from tests.scenario.random_scenarios import meaning

WEAR, SHOCK = stats.weibull_min(3, scale=4000), stats.expon(scale=9000)


def lives(rng, count):
    wear, shock = (law.rvs(count, random_state=rng) for law in (WEAR, SHOCK))
    return np.minimum(wear, shock), np.where(wear < shock, "wear", "shock")


def fleet(units=150, hours=15_000, before=0):
    """An inventory, and the log of the last `hours` of its life."""
    rng, rows = np.random.default_rng(0), []
    for unit in range(units):
        times, modes = lives(rng, 40)
        ends = zip(np.cumsum(times) - before, modes, strict=True)
        rows += [(f"u{unit}", end, mode) for end, mode in ends if 0 < end < hours]
    log = pd.DataFrame(rows, columns=["component", "date", "cause"]).sample(frac=1, random_state=0)
    inventory = pd.DataFrame({"id": [f"u{at}" for at in range(units)], "part": "pump"})
    inventory = inventory if before else inventory.assign(in_service=dated(0))
    window = {"since": dated(0), "until": dated(hours)}
    return inventory, log.assign(date=dated(log["date"].to_numpy())), window


def test_each_mode_of_a_life_table_is_scipys_censored_fit():
    times, modes = lives(np.random.default_rng(0), 200)
    modes = np.where(times > 4500, "Censored", modes)
    table = pd.DataFrame({"hours": np.minimum(times, 4500), "Mode": modes})
    found = diagsim.fit(table, mode="mode", distribution="weibull")
    assert found.table["mode"].tolist() == ["shock", "wear"]
    for fit in found.fits:
        data = stats.CensoredData.right_censored(table["hours"], modes != fit.mode)
        shape, _, scale = stats.weibull_min.fit(data, floc=0)
        assert [own.mean for own in fit.parameters.values()] == pytest.approx([shape, scale], 1e-4)
        assert (fit.failures, fit.failures + fit.suspensions) == (sum(modes == fit.mode), 200)
    assert found.plot().legends


def test_groups_have_the_modes_that_they_have_shown():
    table = pd.DataFrame(
        [
            ("a", 10, 1, "Leak"),
            ("a", 20, 1, "leak "),
            ("a", 25, 1, "Leak"),
            ("a", 30, 1, None),
            ("a", 40, 0, "Leak"),
            ("b", 50, 1, "C"),
            ("c", 60, 0, None),
        ],
        columns=["make", "time", "failed", "mode"],
    )
    fits = diagsim.fit(table, by="make", mode="mode", distribution="exponential").fits
    assert [(fit.label, fit.failures) for fit in fits] == [
        ("a: Leak", 3),
        ("a: unknown", 1),
        ("b: C", 1),
        ("c", 0),
    ]
    assert [fit.mean_life.mean for fit in fits[:3]] == pytest.approx([125 / 3, 125, 50])


@pytest.mark.parametrize("before", [0, 30_000])
def test_records_give_back_each_modes_life(before):
    inventory, log, window = fleet(before=before)
    shock, wear = diagsim.fit(inventory, log, mode="cause", **window).fits
    assert (shock.distribution, wear.distribution) == ("exponential", "weibull")
    assert holds(shock.parameters["scale"], 9000)
    assert holds(wear.parameters["scale"], 4000)
    assert holds(wear.parameters["shape"], 3)
    assert before or wear.failures == sum(log["cause"] == "wear")


def test_first_failures_at_unknown_ages_give_constant_rates():
    inventory, log, window = fleet(hours=1500, before=30_000)
    found = diagsim.fit(inventory, log, mode="cause", **window)
    for fit in found.fits:
        assert fit.mean_life.mean == pytest.approx(150 * 1500 / sum(log["cause"] == fit.mode), 1e-3)
    assert "only a constant rate" in found.notes[-1]


def test_totals_are_shared_among_their_modes():
    years = [f"{year}-12-31" for year in (2021, 2021, 2022, 2022, 2023)]
    log = pd.DataFrame({"component": "P", "date": years, "count": [7, 2, 9, 4, 8]})
    found = diagsim.fit(pd.DataFrame({"id": ["P"]}), log.assign(mode=list("ababa")), mode="mode")
    assert [fit.failures for fit in found.fits] == [24, 6]
    assert [fit.mean_life.mean for fit in found.fits] == pytest.approx([1095, 4380])


def test_a_life_table_by_mode_gives_a_scenario_with_modes(tmp_path):
    times, modes = lives(np.random.default_rng(0), 200)
    table = pd.DataFrame({"hours": times, "mode": modes})
    fits = diagsim.fit(table, mode="mode", out=tmp_path / "plant.yaml").fits
    read = diagsim.load(tmp_path / "plant.yaml").parts["unit"].modes
    assert {own.name: own.life.mean for own in read} == pytest.approx(
        {fit.mode: fit.mean_life.mean for fit in fits}, 1e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repair": "minimal"}, "do not compete"),
        ({"planned_cost": 1, "failure_cost": 9}, "renews all modes"),
        ({"mode": "remark"}, "one group has 60 modes"),
        ({"mode": "mood"}, "Did you mean 'mode'"),
    ],
)
def test_what_a_fit_by_mode_cannot_do_is_refused(options, message):
    table = pd.DataFrame({"time": range(1, 61), "mode": "a", "remark": range(1, 61)})
    with pytest.raises(diagsim.InputError, match=message):
        diagsim.fit(table, **{"mode": "mode"} | options)


@pytest.fixture
def recorded(tmp_path):
    """The scenario that `fit` writes for a fleet's records, with a horizon of many lives."""
    inventory, log, window = fleet(units=40)
    inventory.to_csv(tmp_path / "assets.csv", index=False)
    log.to_csv(tmp_path / "log.csv", index=False)
    files = [tmp_path / name for name in ("assets.csv", "log.csv", "plant.yaml")]
    diagsim.fit(*files[:2], mode="cause", out=files[2], **window)
    return diagsim.load(files[2], changes={"horizon": 15_000}), log


def test_a_scenario_fails_by_the_modes_of_its_records(recorded):
    plant, log = recorded
    slow = plant.changed({"parts.pump.modes": {"Wear": {"replace_time": 1}}})
    assert meaning(diagsim.load(slow.to_dict())) == meaning(slow)
    assert part_keys(slow.parts["pump"])["modes"] == {"Wear": {"replace_time": 1}, "shock": {}}
    found = diagsim.simulate(slow, runs=100)
    counts = {name.lower(): own.mean for name, own in found.parts["pump"].modes.items()}
    assert counts == pytest.approx(log["cause"].value_counts().to_dict(), rel=0.15)
    assert {row.mode for row in found.causes} == {"Wear"}
    assert "pump: shock" in repr(diagsim.check(slow))


def test_a_listed_mode_that_the_log_lacks_is_named(recorded):
    plant = recorded[0].changed({"parts.pump.modes": ["waer"]})
    assert [mode.name for mode in plant.parts["pump"].modes] == ["waer", "shock", "wear"]
    assert "'pump: waer'" in plant.records.notes[-1]


def test_mended_units_keep_their_ages_and_cannot_be_fitted(recorded):
    mended = {"parts.pump.repair": "minimal", "parts.pump.modes": None}
    with pytest.raises(diagsim.InputError, match="which `repair: minimal` does not"):
        recorded[0].changed(mended)
    plant = recorded[0].changed(mended | {"parts.pump.life": None, "parts.pump.mttf": 99})
    assert [own.age for own in plant.components] == pytest.approx([15_000] * 40, abs=24)
