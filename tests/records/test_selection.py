"""A condition that describes components gives what an export of just those components would."""

import pandas as pd
import pytest

import diagsim

ASSETS = pd.DataFrame(
    {
        "id": ["A1", "A2", "A3", "B1", "B2"],
        "part": ["seal", "seal", "fan", "seal", "fan"],
        "site": ["north", "north", "north", "south", "south"],
        "status": ["open", "closed", "open", "open", "open"],
        "in_service": "2020-01-01",
    }
)
ORDERS = pd.DataFrame(
    [
        ("A1", "2020-09-03", "north", "closed", "fault"),
        ("A2", "2020-12-17", "north", "closed", "fault"),
        ("B2", "2021-02-08", "south", "closed", "fault"),
        ("B1", "2021-03-21", "south", "closed", "overhaul"),
        ("A3", "2021-06-29", "north", "open", "fault"),
        ("A1", "2021-08-11", "north", "closed", "overhaul"),
        ("A2", "2021-11-05", "north", "closed", "fault"),
        ("B1", "2022-04-26", "south", "closed", "fault"),
        ("A1", "2022-10-14", "north", "closed", "fault"),
    ],
    columns=["component", "date", "site", "status", "job"],
)
WINDOW = {"since": 2020, "until": 2022}


def fitted(assets, orders, *where):
    return diagsim.fit(
        assets,
        orders,
        where=["job=fault", *where],
        replacements=orders,
        replacements_where="job=overhaul",
        distribution="weibull",
        **WINDOW,
    )


@pytest.mark.parametrize(("column", "value"), [("part", "seal"), ("site", "north")])
def test_the_others_do_not_count_as_survivors(column, value):
    assets = ASSETS[ASSETS[column] == value]
    (alone,) = fitted(assets, ORDERS[ORDERS.component.isin(assets.id)]).fits
    result = fitted(ASSETS, ORDERS, f"{column}={value}")
    (chosen,) = result.fits
    assert (chosen.failures, chosen.suspensions) == (alone.failures, alone.suspensions)
    assert chosen.log_likelihood == pytest.approx(alone.log_likelihood)
    assert sum(use.rows for use in result.rows[0].uses) == len(ORDERS)
    assert any("left out 2 components" in note for note in result.notes)


def test_a_column_that_means_two_things_chooses_only_rows():
    result = diagsim.learn(ASSETS, ORDERS, where="status=closed", **WINDOW)
    assert (result.faults, len(result.probabilities)) == (8, 5)


def test_a_value_that_no_component_has_is_refused():
    with pytest.raises(diagsim.InputError, match="unknown value 'sael'"):
        fitted(ASSETS, ORDERS, "part=sael")


def test_a_starting_scenario_holds_the_chosen_components(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ASSETS.to_csv("assets.csv", index=False)
    ORDERS.to_csv("orders.csv", index=False)
    options = "--where", "job=fault", "--where", "part=seal", "--since", 2020, "--until", 2022
    assert cli("fit", "assets.csv", "orders.csv", *options, "--out", "plant.yaml").status == 0
    scenario = diagsim.load("plant.yaml")
    assert [component.id for component in scenario.components] == ["A1", "A2", "B1"]
    assert [part.fit.failures for part in scenario.parts.values()] == [5]


def test_a_scenario_may_not_hide_the_faults_of_its_own_components(write, tmp_path):
    ASSETS.to_csv(tmp_path / "assets.csv", index=False)
    ORDERS.to_csv(tmp_path / "orders.csv", index=False)
    path = write("""
        components: assets.csv
        records: {faults: orders.csv, where: site=north}
        parts: {seal: {life: records}, fan: {life: records}}
        """)
    with pytest.raises(diagsim.InputError, match="would seem never to fail"):
        diagsim.load(path)
