"""What a report advises and finds must be true."""

import html
import math
import re

import numpy as np
import pandas as pd
import pytest

import diagsim
from diagsim.common.estimates import Estimate
from diagsim.common.workers import Workers
from diagsim.experiments import closed_loop, experiments_of, learning_curve, study
from diagsim.experiments.ledger import Alternative, Measurement
from diagsim.experiments.outcome import Context, Outcome
from diagsim.report import charts
from diagsim.report.account import leading
from diagsim.report.alternatives import choose
from diagsim.report.studies import account_of, figures_of
from tests.helpers import bundled, exponential

PAIR = {
    "horizon": "10 years",
    "parts": {
        "fan": {"mttf": 2000, "turnaround": exponential(200), "stock": 0, "cost": 100},
        "lamp": {"mttf": 90_000, "turnaround": exponential(200), "stock": 2, "cost": 100},
    },
    "components": [{"id": "F", "part": "fan"}, {"id": "L", "part": "lamp"}],
}
FRONTIER = {"kind": "frontier", "effort": 0.01, "random_stocks": 0, "generations": 0}


def told(*experiments, **keys):
    """The accounts of experiments on the pair, and their decisions, with nothing drawn."""
    scenario, context = (
        diagsim.load(PAIR | keys | {"experiments": experiments}),
        Context(1, Workers()),
    )
    done = [(own, study(own.kind).run(scenario, own, context)) for own in scenario.experiments]
    accounts = [account_of(scenario, *own) for own in done]
    return accounts, list(leading(own.decision for own in accounts).values())


def exact(**stock):
    return diagsim.simulate(PAIR, exact=True, stock=stock).availability.mean


def test_the_best_stock_for_the_money_leads_and_is_named():
    comparison = {"kind": "stock_comparison", "runs": 200, "stocks": [{}, {"fan": 1}]}
    (_, frontier), (decision,) = told(comparison, FRONTIER)
    assert max(range(3), key=lambda fans: exact(fan=fans, lamp=2 - fans)) == 2
    assert decision.action == "Change the stock of fan from 0 to 2, lamp from 2 to 0."
    assert f"to {exact(fan=2, lamp=0):.3%}" in decision.gain
    assert decision.gain.endswith("It costs the same.")
    assert "(fan 2) costs 200" in frontier.findings[1]


def test_with_a_price_on_downtime_the_least_total_cost_leads():
    _, (decision,) = told(FRONTIER, downtime_cost=5)
    stocks = [(fan, lamp) for fan in range(6) for lamp in range(3)]
    fans, lamps = min(
        stocks, key=lambda own: 100 * sum(own) + 5 * 87_600 * (1 - exact(fan=own[0], lamp=own[1]))
    )
    assert decision.action == f"Change the stock of fan from 0 to {fans}, lamp from 2 to {lamps}."


def test_a_stock_that_is_the_best_for_its_money_does_not_hide_a_purchase_that_helps():
    parts = {name: own | {"stock": 0} for name, own in PAIR["parts"].items()}
    (frontier, _), (decision,) = told(
        FRONTIER, {"kind": "sweep", "key": "parts.fan.stock", "values": [0, 1]}, parts=parts
    )
    assert "The cheapest that halves the downtime (fan 1) costs 100" in frontier.decision.gain
    assert decision.action == "Set parts.fan.stock to 1."


def test_nobody_is_told_to_choose_a_failure_rate():
    _, decisions = told(
        {"kind": "sweep", "key": "parts.fan.mttf", "values": [2000, 9000], "runs": 9}
    )
    assert decisions == []


def test_with_a_demand_a_sweep_goes_by_production():
    """Either pump keeps the system up, and each meets half of the demand."""
    pump = {"mttf": 1000, "turnaround": exponential(20), "stock": 0, "cost": 1, "capacity": 1}
    (account,), (decision,) = told(
        {"kind": "sweep", "key": "parts.pump.stock", "values": [0, 1], "runs": 100},
        parts={"pump": pump},
        components=[{"id": "P{1,2}", "part": "pump"}],
        structure={"parallel": ["P1", "P2"]},
        demand=2,
    )
    assert "production runs from" in account.findings[0]
    before = re.match(r"Production goes from ([\d.]+)%", decision.gain)[1]
    assert float(before) == pytest.approx(100 * 1000 / 1020, abs=0.1)


def test_a_mission_goes_by_its_reliability():
    (whole, sweep), decisions = told(
        {"kind": "availability", "runs": 20_000},
        {"kind": "sweep", "key": "horizon", "values": [1000, 2000], "runs": 20_000},
        horizon=1000,
        parts={"fan": {"mttf": 1000, "discard": True, "stock": 0}},
        components=[{"id": "F", "part": "fan"}],
    )
    assert (whole.findings[0].startswith("The probability of no outage"), decisions) == (True, [])
    shown = [float(row[1].split("%")[0]) for row in sweep.grids[0].rows]
    assert shown == pytest.approx([100 * math.exp(-1), 100 * math.exp(-2)], abs=1)


@pytest.mark.parametrize(
    ("other", "cost", "is_taken"),
    [
        ((0.995, 0.994, 0.996), 900, True),  # Clearly better.
        ((0.991, 0.989, 0.993), 900, False),  # Perhaps better, and dearer.
        ((0.990, 0.985, 0.995), 50, False),  # Cheaper, and perhaps far worse.
        ((0.990, 0.9899, 0.9901), 50, True),  # Cheaper, and as good.
        ((0.999, 0.999, 0.999), math.inf, False),  # It cannot be bought.
    ],
)
def test_a_change_is_advised_only_on_clear_evidence(other, cost, is_taken):
    design = diagsim.load(PAIR)
    today, rival = (
        Alternative("", design, outlay, Measurement(Estimate(*own)), Estimate(*own))
        for own, outlay in (((0.99, 0.9899, 0.9901), 100), (other, cost))
    )
    assert choose([today, rival], today) is (rival if is_taken else today)


def test_the_part_that_is_never_stocked_gets_the_blame(cases):
    findings = cases.runs["packages"].findings
    assert re.match(
        r"Waiting for a spare controller then causes [78]\d%", findings["stock_comparison"][1]
    )
    assert "No controller is stocked" in findings["drivers"][3]
    assert not any("stock_pump is" in sentence for sentence in findings["drivers"])


def test_one_stock_has_one_availability(cases):
    run = cases.runs["packages"]
    own = {run.tables[name]["availability"][0] for name in ("stock_comparison", "plc")}
    assert len(own) == 2  # They are of today's stock, from different numbers of histories.
    quoted = {
        re.search(r"99\.\d+% \(.*?\)", run.findings[name][0])[0]
        for name in ("availability", "stock_comparison", "plc")
    }
    assert len(quoted) == 1


def test_a_section_says_what_was_asked_and_changed(tmp_path):
    sweep = {"kind": "sweep", "key": "crews", "values": [1, 2], "runs": 9}
    sweep |= {"description": "Figure 3 of <Ours>.", "changes": {"parts.fan.replace_time": "9 days"}}
    (run,) = diagsim.run(PAIR | {"experiments": [sweep]}, out=tmp_path).scenarios.values()
    page = run.report.read_text(encoding="utf-8")
    assert "How do availability and cost depend on crews?" in page
    assert html.escape(sweep["description"]) in page
    assert "Changed for this experiment: <code>parts.fan.replace_time: 9 days</code>" in page
    assert run.decisions[0].endswith("This assumes `parts.fan.replace_time: 9 days`.")
    assert "This assumes <code>" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_sweep_over_rates_is_drawn_in_order_and_to_scale(cases):
    axes = dict(cases.figures)["plc_rate"].axes
    x, y = axes[0].lines[0].get_data()
    assert x == pytest.approx(np.log([1, 2, 10, 50]) / np.log(50))
    assert list(y) == sorted(y, reverse=True)
    assert axes[-1].get_xlabel().endswith("(log scale)")


def test_stocks_with_no_downtime_or_no_finite_cost_stay_on_the_frontiers_figure():
    values = [0.1, 0.001, 0, 0, 0.002]
    points = pd.DataFrame(
        {"series": [*["frontier"] * 3, "plenty", "endless"], "cost": [0, 1, 2, 9, math.nan]}
        | dict.fromkeys(("unavailability", "low", "high"), values)
    )
    (axes,) = charts.frontier(points).axes
    assert [list(line.get_ydata()) for line in axes.lines] == [values[:3], [0.002, 0.002]]
    assert axes.collections[-1].get_offsets().tolist() == [[9, 0]]
    assert axes.get_ylim()[0] < 0 == axes.get_yticks()[0]


def curve_account(known, **curves):
    rows = [
        {"learner": name, "training_faults": size, "tests": n, "low": n - 0.01, "high": n + 0.01}
        for name, curve in curves.items()
        for size, n in zip((0, 1, 10, 100), curve, strict=True)
    ]
    tables = {"": pd.DataFrame(rows), "_bounds": pd.DataFrame([{"known_tests": known}])}
    return account_of(
        diagsim.load(PAIR), learning_curve.Settings(kind="learning_curve"), Outcome(tables)
    )


def test_learning_that_only_does_harm_reaches_no_level():
    account = curve_account(3, frequency=[3, 3.5, 3.2, 3.005])
    assert account.findings[0].startswith("No learner is clearly better")
    assert "nothing clear for learning to gain" in account.findings[2]
    assert "worse than no learning at these numbers of faults: 1, 10." in account.findings[3]
    assert account.decision is None


def test_a_level_is_reached_once_the_curve_stays_there_and_the_best_learner_is_named():
    account = curve_account(3, frequency=[4, 3.1, 3.6, 3.1], blend=[4, 3.5, 3.15, 3])
    assert "frequency from 100 faults on, blend from 10 faults on" in account.findings[1]
    assert "with blend" in account.decision.action
    assert "is 3.15, which is 0.85 (0.83 to 0.87) less" in account.decision.gain
    assert "It is 3.60 with frequency." in account.decision.gain


def test_where_tests_differ_in_cost_the_learner_is_chosen_by_that():
    rows = [
        {"learner": name, "training_faults": 5}
        | Estimate.exact(tests).columns("tests")
        | Estimate.exact(4 - tests).columns("saved", "saved_")
        | Estimate.exact(cost).columns("cost", "cost_")
        | Estimate.exact(9 - cost).columns("cost_saved", "cost_saved_")
        for name, tests, cost in (("frequency", 3, 8), ("blend", 5, 6))
    ]
    bounds = pd.DataFrame([{"known_tests": 3, "unlearned_tests": 4}])
    outcome = Outcome({"": pd.DataFrame(rows), "_bounds": bounds})
    account = account_of(
        diagsim.load(PAIR), learning_curve.Settings(kind="learning_curve"), outcome
    )
    assert "with blend" in account.decision.action
    assert "the cost of tests per fault is 6.00, which is 3.00 less" in account.decision.gain


def test_the_closed_loop_names_the_best_learner_that_can_be_had_and_its_doubt():
    hours = {"uniform": 100, "laplace": 81, "blend": 80, "known": 70}
    totals = [
        {"learner": name, "availability": 1 - own / 87_600, "tests_per_fault": 1}
        for name, own in hours.items()
    ]
    pairs = [
        {"learner": name, "against": other}
        | Estimate(0, -2, 2).shifted(hours[other] - hours[name]).columns("hours_saved")
        for at, name in enumerate(hours)
        for other in list(hours)[:at]
    ]
    outcome = Outcome({"": pd.DataFrame(totals), "_pairs": pd.DataFrame(pairs)})
    account = account_of(diagsim.load(PAIR), closed_loop.Settings(kind="closed_loop"), outcome)
    assert "with blend" in account.decision.action
    assert "Against uniform, it saves 20.0 (18.0 to 22.0) of the 100 hours" in account.decision.gain
    assert account.decision.gain.endswith("Its lead over laplace may be chance.")


def test_fitted_lives_get_their_section_unasked():
    line = bundled("bottling_line")
    *_, settings = experiments_of(line)
    outcome = study(settings.kind).run(line, settings, Context(1, Workers()))
    seal, curves = line.parts["valve seal"].life, outcome.tables["_failed"]
    curve = curves[curves["part"] == "valve seal"]
    weibull = 1 - np.exp(-((curve["age_hours"] / seal.scale) ** seal.shape))
    assert list(curve["failed"]) == pytest.approx(list(weibull))
    assert ((curve["low"] <= curve["failed"]) & (curve["failed"] <= curve["high"])).all()
    wearing = account_of(line, settings, outcome).findings[1]
    assert ("valve seal" in wearing, "photo eye" in wearing) == (True, False)
    assert len(figures_of("lives", outcome)[""].axes) == len(line.parts)


def test_a_behaviour_model_is_described_and_its_wiring_drawn(tmp_path):
    (run,) = diagsim.run(bundled("polybox"), out=tmp_path).scenarios.values()
    page = run.report.read_text(encoding="utf-8")
    for text in "diagsim diagnose polybox.yaml", "A behaviour model of", 'label="Wiring"', ">M1<":
        assert text in page
