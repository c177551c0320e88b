"""Messages name an option as its reader would give it."""

import pytest

import diagsim
from tests.helpers import SCENARIOS


def test_a_command_names_the_flag_and_python_the_keyword(cli):
    link = SCENARIOS / "radio_link.yaml"
    assert "--effort must be above 0" in cli("optimize", link, "--effort", 0).err
    with pytest.raises(diagsim.InputError, match=r"^`effort` must be above 0"):
        diagsim.optimize(link, effort=0)
