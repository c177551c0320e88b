"""The scenario that `fit` writes loads from any folder, with the same lives."""

import numpy as np
import pandas as pd
import pytest

import diagsim

PARTS = ["seal: #1 {a,b}", "no", "1e3", "Lager 'ü' \"x\"\nTODO"]


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """Work in one folder, with the scenario in another."""
    for name in "exports", "plans":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "exports")

    def load():
        monkeypatch.chdir(tmp_path)
        assert "TODO" in (tmp_path / "plans/plant.yaml").read_text(encoding="utf-8")
        diagsim.check("plans/plant.yaml")
        return diagsim.load("plans/plant.yaml")

    return load


@pytest.mark.parametrize("distribution", ["weibull", "lognormal", "exponential", "gamma"])
def test_a_life_table_gives_its_distributions_in_hours(folders, distribution):
    days = np.random.default_rng(0).weibull(3, 80) * 100
    lives = pd.DataFrame({"part": PARTS * 20, "days": days})
    options = {"distribution": distribution, "planned_cost": 1, "failure_cost": 9}
    fits = diagsim.fit(lives, by="part", out="../plans/plant.yaml", **options).fits
    parts = folders().parts
    assert {name: part.life.mean for name, part in parts.items()} == pytest.approx(
        {fit.group: 24 * fit.mean_life.mean for fit in fits}, rel=1e-5
    )
    assert sorted(parts) == sorted(PARTS)


def test_every_marked_line_works_once_its_mark_is_removed(folders, tmp_path):
    diagsim.fit(pd.DataFrame({"time": [5, 9], "failed": 0}), out="../plans/plant.yaml")
    path = tmp_path / "plans/plant.yaml"
    lines = path.read_text().splitlines()
    path.write_text(
        "\n".join(s.replace("# ", "", "  # TODO" in s and s.count("# ") - 1) for s in lines)
    )
    assert folders().parts["unit"].stock == 1


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        (("assets.csv", "log.csv"), {"by": "Kind", "in_service": "Installed"}),
        (("assets.csv", "log.csv"), {"in_service": "Installed", "until": "2023-06"}),
        (
            ("assets.csv", "log.csv"),
            {"by": "Kind", "replacements": "log.csv", "replacements_where": {"Job": "Swap"}},
        ),
        (("log.csv",), {"by": "Kind"}),
    ],
)
def test_records_are_fitted_again_alike(folders, tables, options):
    random = np.random.default_rng(0)
    assets = pd.DataFrame(
        {"Machine": np.repeat([f"M{{{n}}}" for n in range(6)], 4), "Kind": PARTS * 6}
    )
    days = np.cumsum(300 * random.weibull(3, (24, 9)), axis=1)
    unit, nth = np.nonzero(days < 1500)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days[unit, nth].round(), "D")
    jobs = random.choice(["Fix", "Swap"], len(unit), p=[0.8, 0.2])
    assets.iloc[unit].assign(Raised=dates, Job=jobs).to_csv("log.csv", index=False)
    assets.assign(Installed="2020-01-01").to_csv("assets.csv", index=False)
    fits = diagsim.fit(
        *tables,
        component="Machine,Kind",
        where="Job!=Swap",
        distribution="weibull",
        out="../plans/plant.yaml",
        **options,
    ).fits
    scenario = folders()
    assert len(scenario.components) == 24
    assert {name: part.life.mean for name, part in scenario.parts.items()} == pytest.approx(
        {fit.group or "unit": fit.mean_life.mean for fit in fits}
    )


def test_what_no_scenario_can_hold_is_refused(tmp_path):
    log = pd.DataFrame({"component": "A", "date": ["2020-01-01", "2020-03-09", "2020-04-20"]})
    for options, message in ({}, "Save them as files"), ({"repair": "minimal"}, "renews its unit"):
        with pytest.raises(diagsim.InputError, match=message):
            diagsim.fit(log, out=tmp_path / "plant.yaml", **options)
    assert not list(tmp_path.iterdir())
