"""Standby blocks against a direct replay of their rule."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diagsim
from tests.helpers import fixed, scenario_of

HORIZON = 200


def replayed_faults(lives, k, repair):
    """Each failure calls the first working member in the list that is off duty."""
    left, on_duty, back_at, now, faults = list(lives), set(range(k)), {}, 0.0, []
    while True:
        due = {member: now + left[member] for member in on_duty} | back_at
        member = min(due, key=due.get)
        if due[member] >= HORIZON:
            return faults
        for other in on_duty:
            left[other] -= due[member] - now
        now = due[member]
        if member in on_duty:
            faults.append(member)
            on_duty.remove(member)
            back_at[member], left[member] = now + repair, lives[member]
        else:
            del back_at[member]
        resting = [m for m in range(len(lives)) if m not in on_duty and m not in back_at]
        on_duty.update(resting[: k - len(on_duty)])


@given(st.integers(2, 12), st.integers(1, 8), st.integers(1, 40), st.randoms(use_true_random=True))
def test_the_first_working_standby_is_called(tmp_path_factory, size, k, repair, draws):
    lives, k, repair = [draws.uniform(3, 30) for _ in range(size)], min(k, size), repair + 2**-0.5
    system = scenario_of(
        horizon=HORIZON,
        parts={"p": {"replace_time": repair, "stock": "unlimited"}},
        components=[{"id": at, "part": "p", "life": fixed(life)} for at, life in enumerate(lives)],
        structure={"standby": {"k": k, "of": f"{{0..{size - 1}}}"}},
        sites=[{"name": "s", "systems": 2}],
    )
    path = tmp_path_factory.mktemp("log") / "faults.csv"
    diagsim.simulate(system, faults_out=path)
    faults = pd.read_csv(path).query("system == 1")["component"].tolist()
    assert faults == replayed_faults(lives, k, repair)


@pytest.mark.parametrize("ageing", ["always", "system_up"])
def test_a_shared_component_calls_no_member_that_it_stands_in(ageing):
    trains = [{"series": [name, "shared"]} for name in "ab"]
    system = scenario_of(
        horizon=100,
        ageing=ageing,
        parts={"p": {"replace_time": 5, "life": fixed(999)}, "q": {"replace_time": 5}},
        components=[{"id": "{a,b}", "part": "p"}, {"id": "shared", "part": "q", "life": fixed(20)}],
        structure={"standby": {"of": trains, "start_failure": 1}},
    )
    result = diagsim.simulate(system)
    assert result.parts["p"].failures.mean == 0
    assert result.downtime_by("component") == {"shared": 20}
