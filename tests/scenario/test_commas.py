"""Commas, colons and number signs that YAML reads otherwise than their writer meant."""

import pytest

import diagsim
from diagsim import InputError

SWEEP = "horizon: 9\ncomponents: [{id: a, mttf: 5}]\nexperiments:\n- {kind: sweep, key: horizon, "


@pytest.mark.parametrize(
    ("attributes", "said"),
    [
        ("kw: 7,5", "ends the value of 'kw' at '7', and leaves '5' over. Write a number as 7.5"),
        ("hours: 1,000,000", "leaves '000' over"),
        ("maker: Müller, Söhne, kw: 7", "'maker' at 'Müller', and leaves 'Söhne' over. Put text"),
        ("kw:7", "'kw:7' has no value. Write 'kw: 7'"),
        ("kw = 7", "Write 'kw: 7'"),
    ],
)
def test_text_left_over_in_braces_is_an_error(scenario, attributes, said):
    with pytest.raises(InputError, match=f"line 2: .*{said}"):
        scenario(f"components:\n- {{id: a, attributes: {{{attributes}}}}}")


def test_it_is_an_error_in_a_change_too(write):
    with pytest.raises(InputError, match="leaves '5' over"):
        diagsim.load(
            write("components: [{id: a}]"), changes={"components.a.attributes": "{k: 7,5}"}
        )


def test_quoted_commas_empty_values_and_sets_of_names_still_load(scenario):
    loaded = scenario(
        "parts: {pump, valve}\n"
        "components: [{id: é, attributes: {kw: '7,5', ü: 1, a: , b: null, c:\n }}]"
    )
    assert list(loaded.parts) == ["pump", "valve"]
    assert loaded.components[0].attributes == {"kw": "7,5", "ü": "1"}


@pytest.mark.parametrize("values", ["1,000, 2,000", "1,000", "1,5 days, 2,5 days", "1, 1,5"])
def test_a_number_cut_in_a_list_is_an_error(scenario, values):
    with pytest.raises(InputError, match=r"line 4: .*may be one number or two"):
        scenario(f"{SWEEP}values: [{values}]}}")


@pytest.mark.parametrize("values", ["1,2,500", "1, 2, 500", "1,2,\n 500"])
def test_a_list_is_read_with_spaces_or_without(scenario, values):
    assert scenario(f"{SWEEP}values: [{values}]}}").experiments[0].values == ["1", "2", "500"]


def test_a_number_sign_in_a_sentence_is_text_and_a_comment_is_not(scenario):
    text = "components:\n- id: a #1 main\ntests:\n"
    text += "- id: t\n  covers: a\n  cost: 1 #2\n  instruction: "
    assert scenario(text + "Pull fuse #2 first").tests[0].instruction == "Pull fuse #2 first"
    assert scenario(text + "'Pull fuse #2'").tests[0].instruction == "Pull fuse #2"
    assert scenario(text + "Pull fuse # 2 amps").tests[0].instruction == "Pull fuse"
