import pytest

from diagsim import InputError

PART = "components: [a]\nparts: {p: {%s: 4}}"
COMPONENT = "components: [{id: a, %s: 4}]"
TEST = "components: [a]\ntests: [{id: t, covers: a, %s: 0.1}]"
LOGNORMAL = "components: [{id: a, life: {distribution: lognormal, mean: 5, sd: 1, %s: 4}}]"
NORMAL = "components: [{id: a, life: {distribution: normal, mean: 5, sd: 1, %s: 4}}]"
WEIBULL = "components: [{id: a, life: {distribution: weibull, beta: 5, eta: 1, %s: 4}}]"


@pytest.mark.parametrize(
    ("place", "terms", "remedy"),
    [
        (PART, "mttr MTTR mttr_hours mdt repair_time RepairTime", "Did you mean 'replace_time'"),
        (COMPONENT, "mttr mdt replace_time", "Give 'replace_time' to a part"),
        (PART, "repair_rate", "1 over the repair rate"),
        (PART, "mtbf mtff", "Did you mean 'mttf'"),
        (PART, "lambda", "Did you mean 'failure_rate'"),
        (PART, "lifetime", "Did you mean 'life'"),
        (PART, "spares", "Did you mean 'stock'"),
        (PART, "price replacement_cost", "Did you mean 'cost'"),
        (PART, "quantity", "Spares are `stock`, and units in use are `components`"),
        (COMPONENT, "quantity", "write a range"),
        (TEST, "false_negative", "Did you mean 'miss'"),
        (LOGNORMAL, "variance", "Give `sd`, which is its square root"),
        (WEIBULL, "gamma threshold", "Did you mean 'location'"),
        (NORMAL, "sigma", "Did you mean 'sd'"),
    ],
)
def test_a_term_of_the_field_points_to_the_key_that_means_it(scenario, place, terms, remedy):
    for term in terms.split():
        with pytest.raises(InputError, match=f"unknown key '{term}'.*{remedy}"):
            scenario(place % term)


@pytest.mark.parametrize("life", ["mttf: 5 milliseconds", "mttf: 5 workdays"])
def test_another_unit_is_not_offered_as_a_spelling(scenario, life):
    with pytest.raises(InputError, match="Convert it to"):
        scenario(f"components: [{{id: a, {life}}}]")
