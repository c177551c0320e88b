import json

import jsonschema
import pytest
import yaml

import diagsim
from diagsim import InputError
from diagsim.scenario.ranges import expand
from diagsim.scenario.units import hours, per_hour
from tests.helpers import SCENARIOS

ONE = "components: [{id: a, mttf: 10}, {id: b, mttf: 10}]\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("30 min", 0.5),
        ("2 Days", 48),
        ("6weeks", 1008),
        ("3 months", 2190),
        ("10 years", 87600),
        (1.5, 1.5),
        ("1e3", 1000),
    ],
)
def test_durations(text, expected):
    assert hours(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("25 FPMH", 25e-6), ("2000 FIT", 2e-6), ("0.2 per year", 0.2 / 8760), ("3/day", 1 / 8)],
)
def test_rates(text, expected):
    assert per_hour(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("m{1..3}", "m1 m2 m3"),
        ("LRU{1,4,7}", "LRU1 LRU4 LRU7"),
        ("p{08..10}", "p08 p09 p10"),
        ("{3..1}", "3 2 1"),
        ("{a..b}{1..5..2}", "a1 a3 a5 b1 b3 b5"),
        ("m{1..k}", "m1 m2"),
        ("m{k}-{k+1}", "m2-3"),
        ("{{a}}", "{a}"),
        ("{{{1..k}}}", "{1} {2}"),
    ],
)
def test_ranges_expand_as_in_a_shell(pattern, expected):
    assert expand(pattern, {"k": "2"}, 100) == expected.split()


def test_ids_stay_text(scenario):
    assert scenario("components: [{id: 007}, {id: NO}, {id: 1.10}, {id: 7}]").ids == [
        "007",
        "NO",
        "1.10",
        "7",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ONE + "horizn: 5", "line 2: horizn: unknown key 'horizn'. Did you mean 'horizon'?"),
        (ONE + "horizon: -5", "line 2: horizon: '-5' is negative"),
        (ONE + "horizon: 5 dyas", "Did you mean 'days'?"),
        (
            ONE + "structure:\n  series: [a, c]",
            "line 3: structure.series[1]: unknown component 'c'",
        ),
        (
            ONE + "structure:\n  k_of_n:\n    k: 3\n    of: [a, b]",
            "line 4: structure.k_of_n.k: k is 3",
        ),
        (ONE + "structure: {network: {edges: [[in, a], [b, out]]}}", "no path joins"),
        (ONE + "name: x\nname: y", "line 3: 'name' is also on line 2"),
        (ONE + "parts: {p: {life: 100}}", "write `mttf`"),
        (ONE + "parts: {p: {failure_rate: 0.1}}", "needs a unit"),
        (ONE + "parts: {p: {stock: 1}}", "`turnaround` or `discard: true`"),
        (ONE + "parts: {p: {mttf: 1, failure_rate: 1 FIT}}", "already gives the life"),
        (ONE + "parts: {p: {turnaround: 1}}\nsites: [{name: s}]", "`stock` is the depot's"),
        (ONE + "tests: [{id: t, covers: []}]", "'t' covers nothing"),
        (ONE + "tests: [{id: t, probe: a, cost: 1}, {id: u, probe: b}]", "no `cost` on 'u'"),
        (
            ONE + "tests: [{id: t, probe: a, duration: 1}, {id: u, probe: b}]",
            "no `duration` on 'u'",
        ),
        (ONE + "tests: [{id: t, probe: a, miss: 0.6, false_alarm: 0.4}]", "less than 1"),
        (ONE + "experiments: [{kind: learning_curv}]", "Did you mean 'learning_curve'?"),
        (
            ONE + "horizon: 1\nexperiments: [{kind: sweep, key: horizn, values: [1, 2]}]",
            "Did you mean 'horizon'?",
        ),
        ("components: [{id: a, probability: 1}, {id: b}]", "all components or none"),
        ("components: [a, a]", "defined twice"),
        ("components: [{id: m{1..3}}]", "put quotes around ranges"),
        ("components:\n\t- a", "line 2: not valid YAML"),
        ("name: x", "components: the scenario has none"),
        ("", "the file is empty"),
    ],
)
def test_bad_input_is_status_2_with_its_place(cli, write, text, expected):
    done = cli("check", write(text))
    assert done.status == 2
    assert "scenario.yaml" in done.err
    assert expected in done.err


def test_a_missing_file_is_status_2(cli):
    done = cli("simulate", "nowhere.yaml")
    assert (done.status, "nowhere.yaml: no such file" in done.err) == (2, True)


def test_one_error_lists_every_problem_in_order(write):
    path = write("""
        horizon: -1
        parts:
          pump: {mtf: 5}
        components:
          - {id: "p{1,2}", part: pmup}
        structure:
          k_of_n: {k: 3, of: [p1, p3]}
        """)
    with pytest.raises(InputError) as caught:
        diagsim.load(path)
    lines = [line.split("line ")[1][0] for line in str(caught.value).splitlines()[1:]]
    assert lines == list("13577")


def test_changes_reach_one_value_even_through_an_alias(write):
    path = write(
        "parts: {a: &same {mttf: 5}, b: *same}\ncomponents: [{id: x, part: a}, {id: y, part: b}]"
    )
    changed = diagsim.load(
        path, changes={"parts.a.mttf": "2 days", "components.y.utilisation": "50%"}
    )
    assert [(c.life.mean, c.utilisation) for c in changed.components] == [(48, None), (5, 0.5)]
    with pytest.raises(InputError, match=r"`changes`: parts.a.stok: unknown key"):
        diagsim.load(path, changes={"parts.a.stok": 1})


def test_components_and_matrix_from_tables_equal_the_lists(write, scenario):
    write("ID;MTTF;Make\na;1000,5;X\nb;2 days;Y\n", "parts list.csv")
    write("Dependencies\n\n,t1,t2\nB,x,\na,1,X\n", "matrix.csv")
    loaded = scenario(
        "components: parts list.csv\nmatrix: matrix.csv\ntests: [{id: t2, instruction: Look}]"
    )
    assert [(c.id, c.life.mean, c.attributes) for c in loaded.components] == [
        ("a", 1000.5, {"Make": "X"}),
        ("b", 48, {"Make": "Y"}),
    ]
    assert [(t.id, sorted(t.covers), t.instruction) for t in loaded.tests] == [
        ("t1", [0, 1], ""),
        ("t2", [0], "Look"),
    ]


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ("id,t\na,1\nb,2\n", "row 3, column 't'"),
        ("id,t\na,1\n", "no row for b"),
        ("id,t\na,0\nb,\n", "covers nothing"),
        ("id,t\na,1\nb,0\nz,0\n", "row 4"),
    ],
)
def test_a_bad_matrix_names_its_place(write, scenario, matrix, expected):
    write(matrix, "m.csv")
    with pytest.raises(InputError, match=expected):
        scenario(ONE + "matrix: m.csv")


def test_flattering_defaults_are_named(scenario):
    said = " ".join(
        diagsim.check(
            scenario("horizon: 1\nparts: {p: {mttf: 5}}\ncomponents: [{id: a, part: p}]")
        ).assumptions
    )
    assert "Replacement takes no time: p" in said
    assert "Stock is unlimited: p" in said


def test_the_bundled_schema_is_current():
    bundled = json.loads((SCENARIOS / "scenario.schema.json").read_text())
    keys = [
        {name: set(model["properties"]) for name, model in (schema["$defs"] | {"": schema}).items()}
        for schema in (bundled, diagsim.schema())
    ]
    assert keys[0] == keys[1], "run: make schema"


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_schema_accepts_a_bundled_scenario_and_no_misspelling(path):
    document, validator = (
        yaml.safe_load(path.read_text()),
        jsonschema.Draft202012Validator(diagsim.schema()),
    )
    validator.validate(document)
    assert not validator.is_valid(document | {"parts": {"p": {"mtf": 1}}})
