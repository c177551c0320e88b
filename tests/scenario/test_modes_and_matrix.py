"""Reading failure modes, outcomes, and a matrix whose cells say more than yes or no."""

import math

import pytest

import diagsim
from diagsim import InputError
from diagsim.scenario.model import ComponentMode
from diagsim.scenario.shares import mode_shares
from tests.scenario.random_scenarios import meaning

PUMP = """
horizon: 1 year
parts:
  pump: {replace_time: 5, modes: {worn: {mttf: 1000}, leak: {mttf: 3000}}}
components: [{id: P1.1, part: pump}, {id: V1, mttf: 1500}]
"""
WEARING = {
    f"parts.pump.modes.{mode}": {"life": {"distribution": "weibull", "shape": 2, "scale": scale}}
    for mode, scale in (("worn", 1000), ("leak", 2000))
}


def signs(scenario):
    """Each test's normal outcome, and the probability of each other one by fault."""
    return {
        test.id: (
            test.outcomes[0],
            {(test.outcomes[test.covered_outcome], fault): 1 for fault in test.covers}
            | {
                (test.outcomes[own.outcome], fault): own.probability
                for own in test.responses
                for fault in own.faults
            },
        )
        for test in scenario.tests
    }


def test_a_mode_is_found_by_its_whole_name_although_ids_have_full_stops(scenario):
    loaded = scenario(PUMP + "tests: [{id: t, covers: [P1.1.leak, V1]}]")
    assert signs(loaded)["t"][1] == {("fail", ComponentMode(0, "leak")): 1, ("fail", 1): 1}


def test_wearing_modes_compete(scenario):
    loaded = scenario(PUMP).changed(WEARING)
    mean = math.gamma(1.5) / math.hypot(1 / 1000, 1 / 2000)  # Weibull lives of one shape make one.
    assert loaded.probabilities[0] == pytest.approx(1500 / (1500 + mean), rel=1e-5)
    assert mode_shares(loaded)[0] == pytest.approx([0.8, 0.2])


def test_an_old_unit_is_likelier_to_be_worn(scenario):
    new = scenario(PUMP).changed(WEARING | {"parts.pump.modes.leak": {"mttf": 3000}})
    old = new.changed({'components."P1.1".age': 20_000})
    # By then the hazard of wear has risen to 2 * 20,000 / 1,000², and hardly changes any more.
    assert mode_shares(old)[0][1] == pytest.approx(1 / 3000 / (0.04 + 1 / 3000), rel=0.01)
    assert old.probabilities[0] > 0.98 > 0.7 > new.probabilities[0]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"parts.pump.mttf": 5}, "already make up the part's"),
        ({"parts.pump.modes.rust": "{}"}, "no life on 'rust'"),
        ({"parts.pump.modes.leak.cost": 2}, "Move it to the part"),
        ({"parts.pump.modes.leak.repair": "mend"}, "unknown value 'mend'"),
        ({"components.V1.id": "P1.1.leak"}, "would name both"),
        ({"tests": "[{id: t, covers: P1.1.leek}]"}, "Did you mean 'P1.1.leak'"),
        ({"tests": "[{id: t, covers: {V1: 1.5}}]"}, "must be a probability"),
        ({"tests": "[{id: t, outcomes: {low: V1, high: V1}}]"}, "'V1' is a cause more than once"),
        ({"tests": "[{id: t, outcomes: {low: P1.1, high: P1.1.leak}}]"}, "more than once"),
        ({"tests": "[{id: t, outcomes: {skip: V1}}]"}, "means something else"),
        ({"tests": "[{id: t, outcomes: {low: V1, Low: P1.1}}]"}, "a different name for each"),
        ({"tests": "[{id: t, outcomes: low, covers: V1}]"}, "must name each"),
        ({"tests": "[{id: t, outcomes: [ok, low]}]"}, "covers nothing"),
    ],
)
def test_mistakes_are_named(scenario, changes, expected):
    with pytest.raises(InputError, match=expected):
        scenario(PUMP).changed(changes)


def test_a_matrix_says_what_the_lists_say(write, scenario):
    write(
        "id;gauge;lamp;noise;dial\nP1.1.worn;Low;0,8;;low 70%, high 0.1\nP1.1.leak;low;x;loud;\n"
        "V1;high;0;ok;\n",
        "m.csv",
    )
    dial = "{id: dial, outcomes: [mid, low, high]}, {id: gauge}"
    from_matrix = scenario(f"{PUMP}matrix: m.csv\ntests: [{dial}]")
    listed = scenario(f"""{PUMP}tests:
      - {{id: gauge, outcomes: {{Low: "P1.1.{{worn,leak}}", high: V1}}}}
      - {{id: lamp, covers: {{P1.1.worn: 80%, P1.1.leak: 1}}}}
      - {{id: noise, outcomes: [ok, loud], covers: {{P1.1.leak: loud}}}}
      - {{id: dial, outcomes: {{mid: [], low: {{P1.1.worn: 0.7}}, high: {{P1.1.worn: 0.1}}}}}}
    """)
    assert signs(from_matrix) == signs(listed)
    assert signs(listed)["lamp"][1]["fail", ComponentMode(0, "worn")] == 0.8
    assert meaning(diagsim.load(from_matrix.to_dict())) == meaning(from_matrix)


def test_a_list_of_only_abnormal_outcomes_is_not_misread(write, scenario):
    write("id,t\na,low\nb,high\nc,\n", "m.csv")
    with pytest.raises(InputError, match="'low' is the first of the test's `outcomes`"):
        scenario("matrix: m.csv\ntests: [{id: t, outcomes: [low, high]}]")


def test_one_outcome_in_several_spellings_is_one_outcome(write, scenario):
    write("id,t\na,trüb\nb,Tru\u0308b\nc,TRÜB.\nd,\n", "m.csv")
    loaded = scenario("matrix: m.csv")
    assert list(loaded.tests[0].outcomes) == ["pass", "trüb"]
    assert diagsim.diagnose(loaded, observed={"t": "trüb"}).replace == ["a", "b", "c"]


def test_lives_in_a_matrix_are_not_taken_for_its_ids(write, scenario):
    write("MTTF,t\n100,x\n300,\n", "m.csv")
    with pytest.raises(InputError, match="has no column of ids"):
        scenario("matrix: m.csv")


def test_a_matrix_alone_supplies_the_components(write, scenario):
    write("Component,MTTF,t,u\na.1,100,x,\n007,300,0.5,1\n", "m.csv")
    loaded = scenario("matrix: m.csv")
    assert (loaded.ids, [test.id for test in loaded.tests]) == (["a.1", "007"], ["t", "u"])
    assert loaded.probabilities == pytest.approx([0.75, 0.25])
    assert meaning(diagsim.load(loaded.to_dict())) == meaning(loaded)


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ("id,t\nP1.1.worn,x\nV1,\n", "no row for P1.1.leak"),
        ("id,t\nP1.1,x\nP1.1.worn,x\nV1,\n", "'P1.1' has rows for its modes too"),
        ("id,t\nP1.1,x\nV1,xx\n", "row 3, column 't': 'xx' is unclear"),
        ("id,t\nP1.1,Good\nV1,\n", "'Good' is unclear"),
        ("id,t\nP1.1,tbd\nV1,\n", "'tbd' is unclear"),
        ("id,t,place\nP1.1,x,roof\nV1,,cellar\n", "'roof' is unclear"),
        ("id,t\nP1.1,low 0.7; high 0.7\nV1,\n", "is unclear"),
        ("id,t,probability\nP1.1,x,0.2\nV1,,0.8\n", "a key of components, and not a test"),
    ],
)
def test_a_doubtful_matrix_is_refused(write, scenario, matrix, expected):
    write(matrix, "m.csv")
    with pytest.raises(InputError, match=expected):
        scenario(PUMP + "matrix: m.csv")
