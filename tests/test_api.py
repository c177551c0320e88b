"""The public names: their documentation is whole, and its examples run."""

import doctest
import inspect
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

import diagsim
from diagsim.api.result import Result

PUBLIC = {name: getattr(diagsim, name) for name in diagsim.__all__}
FUNCTIONS = [name for name, own in PUBLIC.items() if inspect.isfunction(own)]


def documented(own, section):
    found = re.search(rf"^{section}\n-+\n(.*?)(?=^\w+\n-+$|\Z)", inspect.getdoc(own), re.M | re.S)
    heads = re.findall(r"^\*?(\w[\w, ]*?)(?: :.*)?\n +\S", found[1] if found else "", re.M)
    return {name.strip() for head in heads for name in head.split(",")}


@pytest.mark.parametrize("name", [*FUNCTIONS, "Investigation"])
def test_every_parameter_is_explicit_typed_and_documented(name):
    parameters = inspect.signature(PUBLIC[name]).parameters
    assert all(own.kind != own.VAR_KEYWORD for own in parameters.values())
    assert all(own.annotation not in (own.empty, "Any") for own in parameters.values())
    assert documented(PUBLIC[name], "Parameters") == set(parameters)
    assert ">>>" in PUBLIC[name].__doc__


@pytest.mark.parametrize("name", [name for name in PUBLIC if is_dataclass(PUBLIC[name])])
def test_every_attribute_is_documented(name):
    public = {own.name for own in fields(PUBLIC[name]) if own.repr and own.name[0] != "_"}
    assert public <= documented(PUBLIC[name], "Attributes")


def test_every_result_is_exported():
    assert set(Result.__subclasses__()) <= set(PUBLIC.values())


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(PUBLIC[name], name, globs={}):
        runner.run(example)
    assert runner.tries > runner.failures == 0


def test_a_misspelt_keyword_is_named():
    with pytest.raises(TypeError, match="max_parent"):
        diagsim.learn_network("cases.csv", max_parent=2)


def test_only_the_command_line_spells_an_option_as_a_flag():
    package = Path(diagsim.__file__).parent
    # A report quotes the command that reproduces it.
    exempt = {*(package / "cli").glob("*.py"), package / "report" / "scenario_report.py"}
    flags = {
        path.name: found
        for path in set(package.rglob("*.py")) - exempt
        if (found := re.findall(r"""[ "(`]--[a-z][a-z-]+""", path.read_text(encoding="utf-8")))
    }
    assert flags == {}
