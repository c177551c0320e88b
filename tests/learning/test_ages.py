from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import diagsim
from diagsim.common.errors import InputError
from diagsim.learning.ageing.hazard import UNKNOWN, Hazard, weibull_shape
from diagsim.learning.ageing.pooling import Pattern, posterior
from diagsim.learning.ageing.table import LifeTable
from diagsim.learning.ages import ages_before
from diagsim.learning.blend import Blend
from diagsim.learning.evidence import Evidence
from diagsim.learning.registry import LEARNERS
from diagsim.records.read import read_records
from diagsim.records.reading import Reading

END = 4000


def fleet(shapes, *, units=300, scale=1000, planned=np.inf, start=-5000, seed=0):
    """The keywords of `learn` for Weibull lives by part, and each unit's true shape and age."""
    draws, part = np.random.default_rng(seed), np.arange(units) % len(shapes)
    shape = np.array(shapes, float)[part]
    lives = scale * draws.weibull(shape[:, None], (units, 60))
    born = start * draws.uniform(0.5, 1, (units, 1))
    times = born + np.minimum(lives, planned).cumsum(axis=1)
    log = pd.DataFrame({"component": np.arange(units).repeat(60), "time": times.ravel()})
    seen, failed = log["time"].between(0, END), lives.ravel() < planned
    tables = {
        "inventory": pd.DataFrame({"id": range(units), "part": np.array(list("ABCD"))[part]}),
        "faults": log[seen & failed],
        "replacements": log[seen & ~failed] if planned < np.inf else None,
        "since": 0,
        "until": END,
    }
    return tables, shape, END - np.where(times <= END, times, born).max(axis=1)


def chances(shape, age, hours, scale=1000):
    life = stats.weibull_min(shape, scale=scale)
    return 1 - life.sf(age + hours) / life.sf(age)


def evidence_from(inventory, faults, **options):
    return Evidence.from_records(read_records(inventory, faults, Reading.of(options)))


class Ageless(Blend):
    def fit(self, evidence):
        return super().fit(replace(evidence, spells=None))


@pytest.mark.parametrize("options", [{}, {"planned": 900}, {"start": 0}])
def test_fails_within_is_that_of_each_parts_true_weibull(options):
    tables, shape, age = fleet([3, 1, 0.7], **options)
    learned = diagsim.learn(**tables, within=200)
    truth = chances(shape, age, 200)
    assert np.abs(learned.fails_within - truth).mean() < 0.02
    assert learned.fails_within.sum() == pytest.approx(truth.sum(), rel=0.08)
    assert [(e.group, e.kind) for e in learned.age_effects] == [
        ("part = A", "wear-out"),
        ("part = B", None),
        ("part = C", "early faults"),
    ]
    assert [e.shape.mean for e in learned.age_effects] == pytest.approx([3, 1, 0.7], rel=0.15)
    assert learned.ranking["fails_within"].is_monotonic_decreasing


def test_shapes_that_only_a_pair_of_attributes_shows_are_found():
    tables, shape, age = fleet([3, 0.8, 0.8, 3], units=400)
    tables["inventory"] = pd.DataFrame(
        {"id": range(400), "part": list("xxyy") * 100, "model": list("pq") * 200}
    )
    learned = diagsim.learn(**tables, within=200)
    assert np.abs(learned.fails_within - chances(shape, age, 200)).mean() < 0.02
    assert {effect.group for effect in learned.age_effects[:2]} == {
        "model = p and part = x",
        "model = q and part = y",
    }


def test_in_service_dates_tell_the_ages_of_units_that_seldom_fail():
    draws = np.random.default_rng(0)
    age, life = draws.uniform(0, 30_000, 3000), 40_000 * draws.weibull(3, 3000)
    age, life = age[life > age], life[life > age]
    inventory = pd.DataFrame({"id": range(len(age)), "in_service": 30_000 - age})
    log = pd.DataFrame({"component": inventory["id"], "time": 30_000 + life - age})
    failed = life - age < END
    learned = diagsim.learn(
        inventory, log[failed], since=30_000, until=34_000, dates="hours", within=2000
    )
    truth = chances(3, np.where(failed, END + age - life, END + age), 2000, 40_000)
    assert np.abs(learned.fails_within - truth).sum() < 0.2 * truth.sum()


def test_a_unit_that_has_just_failed_is_likelier_to_fail_where_faults_repeat():
    tables = fleet([1], units=400, scale=5000)[0]
    again = tables["faults"].sample(frac=0.3, random_state=0)
    again["time"] += np.random.default_rng(0).exponential(30, len(again))
    last = pd.DataFrame({"component": [7], "time": [END - 1]})
    learned = diagsim.learn(
        **tables | {"faults": pd.concat([tables["faults"], again, last])}, within=100
    )
    assert learned.fails_within["7"] == pytest.approx(0.25, abs=0.08)
    assert learned.fails_within.median() == pytest.approx(0.02, abs=0.006)


def test_a_unit_that_has_outlived_belief_is_not_certain_to_fail():
    tables = fleet([4], units=1000)[0]
    log = tables["faults"]
    tables["faults"] = log[(log["component"] != 7) | (log["time"] < END - 2200)]
    assert 0.05 < diagsim.learn(**tables, within=200).fails_within["7"] < 0.5


def test_constant_rates_lose_nothing_to_ages_even_where_units_differ():
    losses = []
    for seed in range(10):
        scale = 2000 * np.random.default_rng(seed + 99).lognormal(0, 0.5, (100, 1))
        tables = fleet([1, 1], units=100, scale=scale, seed=seed)[0]
        with_ages, without = (diagsim.learn(**tables, learner=it) for it in (Blend, Ageless))
        ratios = without.probabilities / with_ages.probabilities
        losses.append(np.average(np.log2(ratios), weights=1 / scale.ravel()))
    assert np.mean(losses) < 0.01


def test_dates_by_month_still_show_wear_out():
    tables = fleet([3])[0]
    days = pd.Timestamp("2018-01-01") + pd.to_timedelta(tables["faults"]["time"] * 0.365, "D")
    log = tables["faults"].assign(time=days.dt.to_period("M").dt.to_timestamp())
    effect = diagsim.learn(tables["inventory"], log).age_effects[0]
    assert effect.shape.mean == pytest.approx(3, rel=0.12)


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learners_probabilities_agree_with_its_faults_a_year(learner):
    ranking = diagsim.learn(**fleet([1, 1])[0], learner=learner, within="1 day").ranking
    due = ranking["faults_per_year"] / 365
    assert ranking["fails_within"].tolist() == pytest.approx(-np.expm1(-due), rel=0.01)


def test_few_faults_or_none_leave_the_probability_in_doubt():
    """A rate known to be 3 would give 0.95. Its gamma posterior gives 0.875, if it is steady."""
    unit, window = (
        pd.DataFrame({"id": ["a"]}),
        {"since": "2023", "until": "2023", "within": "1 year"},
    )
    log = pd.DataFrame({"component": "a", "time": ["2023-03-09", "2023-07-14", "2023-11-22"]})
    assert 0.8 < diagsim.learn(unit, log, **window).fails_within["a"] < 0.88
    assert 0.2 < diagsim.learn(unit, log[:0], **window).fails_within["a"] < 0.4


def test_only_the_time_in_service_counts():
    inventory = pd.DataFrame({"id": list("abc"), "retired": [None, 900, 1001]})
    log = pd.DataFrame({"component": list("abc") * 9, "time": np.linspace(1, 890, 27)})
    found = diagsim.learn(inventory, log, learner="uniform", until=1000, within=2).fails_within
    assert found.tolist() == pytest.approx([found["a"], 0, found["a"] / 2], rel=0.02)


@pytest.mark.parametrize("function", [diagsim.learn, diagsim.compare])
@pytest.mark.parametrize(
    ("within", "message"), [("soon", "a duration"), (0, "longer than 0"), (24, "has no times")]
)
def test_within_needs_a_duration_and_a_log_with_times(function, within, message):
    with pytest.raises(InputError, match=f"within.*{message}"):
        function(pd.DataFrame({"component": list("ab") * 10}), within=within)


def test_the_command_says_for_whom_age_matters_and_writes_the_probabilities(cli, write, tmp_path):
    tables = fleet([3, 1], units=100)[0]
    files = [
        write(tables[name].to_csv(index=False), f"{name}.csv") for name in ("inventory", "faults")
    ]
    said = " ".join(
        cli("learn", *files, "--within", "1 week", "--out", tmp_path / "r.csv").out.split()
    )
    assert "Age matters. Faults grow likelier with the time since" in said
    assert "for part = A (shape" in said
    assert "part = B (shape" not in said
    written = pd.read_csv(tmp_path / "r.csv", dtype={"id": str}).set_index("id")["fails_within"]
    assert written.to_dict() == pytest.approx(
        cli("learn", *files, "--within", "168", "--json").json["fails_within"]
    )


def test_plan_starts_from_the_ages_in_the_log(write):
    log = fleet([4], units=20)[0]["faults"]
    components = "components: [{id: 'c{0..19}'}]\ntests: [{id: t, covers: [c0]}]\n"
    log = log.assign(component="c" + log["component"].astype(str))
    suspects = diagsim.diagnose(write(components, "s.yaml"), faults=log).suspects
    last = log.groupby("component")["time"].max()
    assert suspects[last.idxmin()] > 10 * suspects.get(last.idxmax(), 0)


def test_compare_scores_blend_by_the_ages_at_each_moment():
    """At a shape of 3, knowing every age is worth 0.65 bits a fault over a constant rate."""
    scores = diagsim.compare(**fleet([3], units=150)[0], learners=[Ageless], within=200).scores
    blend, ageless = (scores.set_index("learner").loc[name] for name in ("blend", "Ageless"))
    life = stats.weibull_min(3)
    worth = life.expect(lambda age: np.log2(life.mean() * 3 * age**2))
    assert ageless["bits"] - blend["bits"] == pytest.approx(worth, abs=0.15)
    assert blend["within_high"] < ageless["within_low"]
    share = 200 / (1000 * life.mean())
    assert ageless["brier"] == pytest.approx(share * (1 - share), rel=0.1)


def test_a_users_learner_sees_ages_but_never_the_future():
    class Oldest:
        def fit(self, evidence):
            assert evidence.spells.end.max() <= evidence.time[-1]
            return self.weights_at(evidence.ages, 0)

        def weights_at(self, ages, hours):
            return (ages.age + 300) ** 2

    def gain(shape):
        scores = diagsim.compare(
            **fleet([shape], units=60)[0], learners=[Oldest], within=100
        ).scores
        return scores.set_index("learner")["bits_saved"]["Oldest"]

    assert gain(3) > 0.4
    assert gain(1) < 0


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(12, 40))
def test_earlier_evidence_is_what_the_earlier_rows_alone_give(seed, rows):
    tables = fleet([2], units=20, planned=1200, seed=seed)[0]
    whole = evidence_from(**tables)
    earlier, alone = whole.first(rows), evidence_from(**tables | {"until": whole.time[rows - 1]})
    for name in "component", "start", "end", "entry", "faults", "age_unknown":
        assert getattr(earlier.spells, name) == pytest.approx(getattr(alone.spells, name))
    for name in "age", "unknown", "after_fault":
        assert getattr(earlier.ages, name) == pytest.approx(getattr(alone.ages, name))
    assert ages_before(whole.spells, whole.time[rows]).age[whole.component[rows]] > 0


def test_the_life_table_integrates_a_hazard_over_each_spell():
    spells = evidence_from(**fleet([2], units=20)[0]).spells
    origin, group = np.zeros(len(spells), int), np.arange(20) % 2
    table = LifeTable(spells, spells.entry, origin, np.full(20, 0.5), group, np.linspace(0, END, 4))
    counts = table.counts(np.ones(20))
    assert counts.time.sum(axis=2) == pytest.approx(np.full((2, 3), 10 * END / 3))
    assert counts.faults.sum() == spells.faults.sum()
    due = np.bincount(table.component, table.expected(counts.age[:, None] + 0 * counts.time))
    hours = spells.end - spells.start
    assert due == pytest.approx(np.bincount(spells.component, hours**2 / 4), rel=0.01)


@pytest.mark.parametrize("parameter", [-0.4, 0.0, 1.5])
def test_the_hazard_at_an_unknown_age_is_one_over_the_mean_remaining_life(parameter):
    shape, watched = float(weibull_shape(parameter)), np.array([0.01, 0.5, 1.5])
    life = stats.weibull_min(shape, scale=1 / special.gamma(1 + 1 / shape))
    truth = [life.sf(time) / integrate.quad(life.sf, time, np.inf)[0] for time in watched]
    own, hazard = np.tile([[0], [parameter]], 3), Hazard(False, np.ones(1), 1e-9)
    found = hazard.log(own, np.zeros(hazard.size), watched, np.full(3, UNKNOWN))
    assert np.exp(found) == pytest.approx(truth, rel=1e-5)


def test_laplaces_method_is_exact_for_normal_data():
    seen, prior = np.array([1.0, -2.0, 0.5]), 1 + np.eye(3)
    found = posterior(
        lambda mean: stats.norm.logpdf(seen, mean).sum(),
        lambda mean: (seen - mean, np.eye(3)),
        [Pattern(slice(3), prior, 1.0)],
        np.zeros(3),
        np.zeros(3),
    )
    covariance = np.linalg.inv(np.linalg.inv(prior) + np.eye(3))
    assert found.covariance == pytest.approx(covariance)
    assert found.mode == pytest.approx(covariance @ seen)
    assert found.log_evidence == pytest.approx(
        stats.multivariate_normal.logpdf(seen, cov=prior + np.eye(3))
    )
