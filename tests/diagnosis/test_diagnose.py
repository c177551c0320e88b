from functools import cache

import numpy as np
import pytest

import diagsim

PATH = """
components: [a, b, c, d]
signal_paths: [[a, b, c, d]]
tests:
  - {id: "t{k}", each: {k: a..c}, probe: "{k}", instruction: "Look after {k}."}
"""
NOISY = PATH.replace("instruction", "miss: 0.2, false_alarm: 0.1, instruction")
SEPARATE = """
components: [{id: a, probability: 4}, {id: b, probability: 2}, {id: c, probability: 1}]
tests: [{id: left, covers: [a]}, {id: right, covers: [b, c]}]
"""


def test_results_narrow_the_suspects(cli, write):
    found = cli("diagnose", write(PATH), "--observed", "tb=pass", "--json").json
    odds, false_complaint = 0.1 / 4, 0.01
    each = odds * (1 + odds) / ((1 + odds) ** 2 - 1 + false_complaint)
    assert found["suspects"] == pytest.approx({"c": each, "d": each})
    assert (found["next_test"], found["replace"], found["exact"]) == ("tc", [], True)
    assert [own["faults"] for own in found["diagnoses"]] == [["c"], ["d"], [], ["c", "d"]]


def test_a_conversation_with_a_typo_undo_and_skip(cli, write):
    done = cli("diagnose", write(PATH), stdin="what\nfail\nundo\nPass\nskip\n")
    assert done.status == 0
    assert [line.split()[2] for line in done.out.splitlines() if line.startswith("Next test")] == [
        "tb.",
        "ta.",
        "tb.",
        "tc.",
    ]
    assert "Look after b." in done.out
    assert "Answer pass, fail" in done.out
    assert (
        "No fault found. If the trouble is still there, the tests have not cleared c and d"
        in done.out
    )


def test_a_suspect_reached_by_elimination_is_labelled(scenario):
    assert diagsim.diagnose(scenario(PATH), observed={"tc": "pass"}).by_elimination
    assert not diagsim.diagnose(scenario(PATH), observed={"ta": "fail"}).by_elimination


def test_two_faults_are_reported_with_the_likeliest_pairs(scenario):
    found = diagsim.diagnose(scenario(SEPARATE), observed={"left": "fail", "right": "fail"})
    assert (found.proven, found.replace) == (["a"], ["a", "b", "c"])
    assert [(pair.components, pair.probability) for pair in found.pairs] == [
        (("a", "b"), pytest.approx(2 / 3)),
        (("a", "c"), pytest.approx(1 / 3)),
    ]
    assert "No single fault explains" in repr(found)


@pytest.mark.parametrize(
    ("options", "stdin", "expected"),
    [
        (["--observed", "tz=pass"], "", "unknown test 'tz'"),
        (["--observed", "ta=maybe"], "", "pass, fail or skip"),
        (["--observed", "ta=pass", "--observed", "ta=fail"], "", "contradictory"),
        (["--observed", "ta=replaced"], "", "unknown component 'ta'"),
        (
            [],
            "pass\n",
            "the input ended before the fault was found. To go on from here, give: "
            "--observed=tb=pass",
        ),
    ],
)
def test_clear_messages(cli, write, options, stdin, expected):
    done = cli("diagnose", write(PATH), *options, stdin=stdin)
    assert done.status == 2
    assert expected in done.err


def test_bayes_rule_by_hand_with_a_repeat(scenario):
    found = diagsim.diagnose(scenario(NOISY), observed=[("ta", "fail"), ("ta", "pass")])
    covered, other = 0.8 * 0.2, 0.1 * 0.9
    alone = {tuple(own.faults): own.probability for own in found.diagnoses}
    assert alone[("a",)] / alone[("b",)] == pytest.approx(covered / other)


def test_the_final_posterior_matches_the_share_of_right_answers(scenario):
    investigation = diagsim.Investigation(scenario(NOISY.replace("a..c", "a..d")), confidence=0.8)
    diagnose, draws = cache(investigation.diagnose), np.random.default_rng(0)
    claimed, right = [], []
    while len(claimed) < 400:
        faults = [name for name in "abcd" if draws.random() < 0.025 / 1.025]
        if not faults and draws.random() > 0.01:
            continue
        results = ()
        while test := (found := diagnose(results)).next_test:
            passes = 0.9 * (0.2 / 0.9) ** sum(fault <= test[1] for fault in faults)
            results = tuple(
                sorted([*results, (test, "pass" if draws.random() < passes else "fail")])
            )
        if found.replace:
            claimed.append(found.suspects[found.replace[0]])
            right.append(found.replace[0] in faults)
    assert min(claimed) >= 0.8
    assert np.mean(right) == pytest.approx(np.mean(claimed), abs=3.5 * np.std(right) / 400**0.5)


@pytest.mark.parametrize("function", [diagsim.plan, diagsim.diagnose, diagsim.Investigation])
def test_a_misspelt_keyword_is_named(function, scenario):
    with pytest.raises(TypeError, match="'sinse'"):
        function(scenario(PATH), sinse="2020")


def test_python_users_are_told_keywords(scenario):
    with pytest.raises(diagsim.InputError, match=r"^`observed`: unknown test"):
        diagsim.diagnose(scenario(PATH), observed={"tz": "pass"})
    with pytest.raises(diagsim.InputError, match=r"^`confidence` must be"):
        diagsim.diagnose(scenario(PATH), confidence=1)


@pytest.mark.parametrize("function", [diagsim.plan, diagsim.diagnose])
def test_each_keyword_for_the_log_reaches_its_reader(function, scenario, tmp_path):
    rows = ["a;01/02/2020;3,0;é", "b;02/02/2020;5;x", "z;03/02/2020;7;é"]
    rows += ["c;04/02/2019;11;é", "d;05/02/2021;13;é"]
    log = tmp_path / "log.csv"
    log.write_text("\n".join(["unit;when;n;kind", *rows]), encoding="cp1252")
    found = function(
        scenario(PATH),
        faults=log,
        learner="frequency",
        component="unit",
        time="when",
        count="n",
        where={"kind": "é"},
        since="2020-01-15",
        until="2020-12-31",
        skip_unknown=True,
        dates="day-first",
        decimal="comma",
        encoding="cp1252",
    )
    assert found.notes[-1] == "frequency corrected the scenario's probabilities by 3 faults."


def test_one_of_a_pair_causes_the_symptom(scenario):
    system = scenario(SEPARATE + "symptoms: {hum: [c]}")
    found = diagsim.diagnose(system, symptom="hum", observed={"left": "fail", "right": "fail"})
    assert [(pair.components, pair.probability) for pair in found.pairs] == [
        (("a", "c"), pytest.approx(1 / 1.01)),
        (("a", "b"), pytest.approx(0.01 / 1.01)),  # The hum would be a false complaint.
    ]


def test_a_component_of_probability_0_is_found_once_no_other_can_be_the_fault(scenario):
    weights = {"a": 1, "b": 1, "c": 0, "d": 0}
    found = diagsim.diagnose(scenario(PATH), probabilities=weights, observed={"tb": "pass"})
    assert found.next_test == "tc"
    observed = {"tb": "pass", "tc": "fail"}
    assert diagsim.diagnose(scenario(PATH), probabilities=weights, observed=observed).replace == [
        "c"
    ]


def test_the_leading_group_is_the_likeliest_as_a_whole(scenario):
    found = diagsim.diagnose(scenario(SEPARATE), probabilities={"a": 4, "b": 2, "c": 3})
    assert (list(found.suspects), found.ambiguity_group) == (["a", "c", "b"], ["c", "b"])
