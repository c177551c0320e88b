"""Reading a whole scenario file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from diagsim.common.errors import InputError, quote
from diagsim.common.files import reading
from diagsim.scenario import limits
from diagsim.scenario.changes import changed
from diagsim.scenario.document import Listing, Place, Unreadable, parse
from diagsim.scenario.equipment import read_components, read_parts
from diagsim.scenario.fleet import read_sites
from diagsim.scenario.keys import ScenarioKeys
from diagsim.scenario.model import NO_COMPONENTS, Scenario
from diagsim.scenario.problems import Problems
from diagsim.scenario.settings import ExperimentSettings, Studies
from diagsim.scenario.structure import read_structure
from diagsim.scenario.testing import read_tests


def read_scenario(path: Path, changes: Mapping[str, object], studies: Studies) -> Scenario:
    with reading(path), path.open(encoding="utf-8-sig") as file:
        text = file.read(limits.FILE_BYTES + 1)
    if len(text) > limits.FILE_BYTES:
        raise InputError(
            f"{path}: larger than {limits.FILE_BYTES // 10**6} MB. "
            "Move the components to a table and the tests to a matrix."
        )
    return _interpret(path, text, changes, studies)


def with_changes(scenario: Scenario, changes: Mapping[str, object]) -> Scenario:
    """The scenario with some values changed, checked anew, and without its experiments."""
    if not changes:
        return scenario
    return _interpret(scenario.path, scenario.text, {**scenario.changes, **changes}, None)


def _interpret(
    path: Path, text: str, changes: Mapping[str, object], studies: Studies | None
) -> Scenario:
    try:
        # Text copied from a web page has no-break spaces, which YAML does not take for spaces.
        document, slips = parse(text.replace("\xa0", " "))
    except Unreadable as error:
        raise InputError(f"{path}, line {error.line}: {error}") from None
    if not isinstance(document, dict):
        cause = "the file is empty" if document is None else "this is not a mapping of keys"
        raise InputError(
            f"{path}, line 1: {cause}. For a scenario to start from, run: diagsim example"
        )
    for key, value in changes.items():
        document = changed(document, key, value)
    problems = Problems(path, document)
    for line, message in slips:
        problems.add_at_line(line, message)
    keys = problems.validate(ScenarioKeys, document, ()) or ScenarioKeys()
    scenario = _equipment(problems, keys, text, changes)
    if studies:
        experiments = _experiments(problems, keys.experiments, studies, scenario)
        scenario = replace(scenario, experiments=experiments, inputs=tuple(problems.inputs))
    problems.raise_any()
    return scenario


def _equipment(
    problems: Problems, keys: ScenarioKeys, text: str, changes: Mapping[str, object]
) -> Scenario:
    parts = read_parts(problems, keys.parts)
    if not keys.components and (keys.structure or keys.tests or not keys.experiments):
        problems.add(("components",), NO_COMPONENTS)
    components = read_components(problems, keys.components, parts, keys.utilisation)
    index = {component.id: at for at, component in enumerate(components)}

    def positions(given: Any, place: Place) -> tuple[int, ...]:
        if given == []:
            problems.add(place, "is empty. List its components.")
        return tuple(problems.positions(given, place, index))

    paths = list(problems.entries(keys.signal_paths, ("signal_paths",)))
    if len(paths) > 1 and all(isinstance(path, str) and "{" not in path for _, path in paths):
        problems.add(("signal_paths",), "each path is a list of its own, as in `- [a, b, c]`.")
    symptoms = problems.named_entries(keys.symptoms, ("symptoms",))
    tests = read_tests(problems, keys.tests, keys.matrix, index)
    return Scenario(
        path=problems.path,
        text=text,
        changes=dict(changes),
        inputs=tuple(problems.inputs),
        lines=problems.document.lines,
        name=keys.name or problems.path.stem,
        description=keys.description,
        horizon=keys.horizon,
        warm_up=keys.warm_up,
        utilisation=keys.utilisation,
        ageing=keys.ageing,
        crews=keys.crews,
        workbenches=keys.workbenches,
        workbench_cost=keys.workbench_cost,
        technicians=keys.technicians,
        parts=parts,
        components=tuple(components),
        structure=read_structure(problems, keys.structure, index),
        signal_paths=tuple(positions(path, place) for place, path in paths),
        tests=tuple(tests),
        symptoms={name: positions(causes, place) for place, name, causes in symptoms},
        sites=tuple(read_sites(problems, keys.sites, parts)),
    )


def _experiments(
    problems: Problems, given: Any, studies: Studies, scenario: Scenario
) -> tuple[ExperimentSettings, ...]:
    equipment_is_sound = not problems.found
    experiments: dict[str, ExperimentSettings] = {}
    for place, entry in problems.entries(given, ("experiments",)):
        kind = entry.get("kind") if isinstance(entry, dict) else None
        if kind is None:
            problems.add(place, f"needs a `kind`, one of: {', '.join(studies.kinds)}.")
        elif kind not in studies.kinds:
            problems.add((*place, "kind"), problems.unknown("kind", kind, studies.kinds))
        elif settings := problems.validate(studies.settings(kind), entry, place):
            _check_lists(problems, entry, place)
            if experiments.setdefault(settings.label.casefold(), settings) is not settings:
                problems.add(
                    place, f"two experiments are called {quote(settings.label)}. Give one a `name`."
                )
            for key, message in _misfits(settings, scenario) if equipment_is_sound else ():
                problems.add((*place, key), message)
            for name in settings.tables():
                if not problems.input(name).is_file():
                    problems.add(place, f"no such file: {problems.inputs[-1]}. Check its name.")
    return tuple(experiments.values())


def _check_lists(problems: Problems, experiment: dict[str, Any], place: Place) -> None:
    """An experiment's lists hold amounts, so a number cut at its comma would pass as two."""
    for key, value in experiment.items():
        if isinstance(value, Listing) and value.split_number:
            problems.add(
                (*place, key),
                f"{quote(value.split_number)} may be one number or two. Write a number as 7.5 or "
                "1000, and put a space after each comma between entries.",
            )


def _misfits(settings: ExperimentSettings, scenario: Scenario) -> list[tuple[str, str]]:
    try:
        return list(settings.problems(with_changes(scenario, settings.changes)))
    except InputError as error:
        return [("changes", str(error))]
