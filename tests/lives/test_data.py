import numpy as np
import pytest

from diagsim.lives.data import BadLife, LifeData


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"time": [5, -2]}, "-2 is negative"),
        ({"time": [5, np.nan]}, "missing"),
        ({"time": [5, 0]}, "age 0"),
        ({"entry": [0, 9]}, "before its `entry` at 9"),
        ({"entry": [0, -1]}, "`entry` is -1"),
        ({"entry": [0, 7], "after": [1, 2]}, "came before its `entry`"),
        ({"after": [1, 8]}, "swap"),
        ({"after": [1, -8]}, "`after` is -8"),
        ({"count": [1, -1]}, "`count` is -1"),
        ({"covariates": [1, np.nan], "covariate_names": ["load"]}, "'load' is not a number"),
    ],
)
def test_a_row_that_cannot_be_a_life_is_named(columns, cause):
    with pytest.raises(BadLife, match=f"row 2: .*{cause}") as raised:
        LifeData.of(**{"time": [5, 7], **columns})
    assert raised.value.row == 1


def test_after_means_nothing_for_a_survivor_or_an_interval_of_no_width():
    data = LifeData.of([5, 7, 9], [1, 0, 1], after=[5, 8, 0])
    assert np.isnan(data.after).tolist() == [True, True, False]


def test_counts_are_totalled_for_each_group_even_an_empty_one():
    data = LifeData.of([5, 7, 9], [1, 0, 1], count=[2, 3, 4], group=[0, 0, 2], group_names="abc")
    assert (data.failures.tolist(), data.units.tolist()) == ([2, 0, 4], [5, 0, 4])
