"""Reading a whole document as a scenario."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from diagsim.common.errors import InputError, Place, Problem, quote
from diagsim.scenario.behaviour.wiring import behaviour_names, is_wired, read_device
from diagsim.scenario.capacity import check_demand
from diagsim.scenario.changes import with_value
from diagsim.scenario.common_causes import check_common_causes, read_common_causes
from diagsim.scenario.component_table import (
    ComponentEntries,
    ComponentTable,
    components_in_table,
    read_component_table,
)
from diagsim.scenario.document import Listing
from diagsim.scenario.equipment import components_in_list, read_components, read_parts, with_shares
from diagsim.scenario.fleet import read_sites
from diagsim.scenario.keys import ScenarioKeys
from diagsim.scenario.matrix import Matrix
from diagsim.scenario.model import NO_COMPONENTS, Part, Scenario, Source
from diagsim.scenario.modes import fault_names
from diagsim.scenario.problems import Named, Problems
from diagsim.scenario.repairs import check_repairs
from diagsim.scenario.settings import ExperimentSettings
from diagsim.scenario.structure import read_structure
from diagsim.scenario.testing import read_tests


def interpret(source: Source, slips: Iterable[tuple[int, str]] = ()) -> Scenario:
    """Check a source's document, and list in one error all that is wrong with it or its text."""
    problems = Problems(source)
    for line, message in slips:
        problems.record(Problem(message, source.label, line))
    keys = problems.validate(ScenarioKeys, source.document, ()) or ScenarioKeys()
    scenario = _equipment(problems, keys)
    if not problems.found:
        for check in check_repairs, check_common_causes, check_demand:
            check(problems, scenario)
    source = replace(source, digests=problems.digests)
    without_experiments = with_value(source.document, ("experiments",), None, None)
    scenario = settled(scenario, replace(source, document=without_experiments))
    experiments = _experiments(problems, keys.experiments, scenario)
    problems.raise_any()
    source = replace(source, inputs=tuple(dict.fromkeys(problems.inputs)))
    return settled(replace(scenario, experiments=experiments), source)


def settled(scenario: Scenario, source: Source) -> Scenario:
    """The scenario with this source, whose document stands for its attributes as they are now."""
    attributes = {f.name: getattr(scenario, f.name) for f in fields(scenario) if f.name != "source"}
    return replace(scenario, source=replace(source, attributes=attributes))


def with_changes(scenario: Scenario, changes: Mapping[str, object]) -> Scenario:
    """The scenario as one experiment changes it. The others need not fit, so they are left out."""
    return replace(scenario, experiments=()).changed(changes) if changes else scenario


def _equipment(problems: Problems, keys: ScenarioKeys) -> Scenario:
    """Read everything but the experiments, which are checked against the result."""
    parts, to_fit = read_parts(problems, keys.parts)
    matrix = Matrix.read(problems, keys.matrix) if keys.matrix else None
    needs_some = keys.structure or keys.tests or not keys.experiments
    if needs_some and not (keys.components or keys.matrix):
        problems.add(("components",), NO_COMPONENTS)
    entries, table = _component_entries(problems, keys, parts, matrix)
    wired = list(entries) if is_wired(keys) else []
    components = read_components(problems, wired or entries, parts)
    logs = records = None
    if keys.records and not problems.found:
        from diagsim.scenario.from_records import Logs

        logs = Logs.read(problems, keys.records, components, table)
    elif to_fit and not problems.document.get("records"):
        problems.add(("parts", to_fit[0], "life"), "needs a log. Add `records: {faults: FILE}`.")
    components = logs.serving if logs else components
    index = {component.id: at for at, component in enumerate(components)}
    structure = read_structure(problems, keys.structure, index)
    if logs and not problems.found:
        parts, components, records = logs.fitted(parts, to_fit, structure, keys.utilisation)

    faults = fault_names(problems, components)

    def named(given: Any, place: Place, names: Mapping[str, Named]) -> tuple[Named, ...]:
        if given == []:
            problems.add(place, "is empty. List its components.")
        return tuple(problems.positions(given, place, names))

    paths = list(problems.entries(keys.signal_paths, ("signal_paths",)))
    if len(paths) > 1 and all(isinstance(path, str) and "{" not in path for _, path in paths):
        problems.add(("signal_paths",), "each path is a list of its own, as in `- [a, b, c]`.")
    symptoms = problems.named_entries(keys.symptoms, ("symptoms",))
    tests = read_tests(problems, keys, matrix, index, faults)
    return Scenario(
        source=problems.source,
        name=keys.name or (problems.source.file.stem if problems.source.file else "scenario"),
        description=keys.description,
        horizon=keys.horizon,
        warm_up=keys.warm_up,
        utilisation=keys.utilisation,
        ageing=keys.ageing,
        crews=keys.crews,
        workbenches=keys.workbenches,
        workbench_cost=keys.workbench_cost,
        downtime_cost=keys.downtime_cost,
        technicians=keys.technicians,
        parts=parts,
        components=with_shares(problems, components, keys.utilisation),
        structure=structure,
        signal_paths=tuple(named(path, place, index) for place, path in paths),
        tests=tuple(tests),
        symptoms={name: named(causes, place, faults) for place, name, causes in symptoms},
        sites=tuple(read_sites(problems, keys.sites, parts)),
        systems=keys.systems,
        demand=keys.demand,
        common_causes=tuple(read_common_causes(problems, keys.common_causes, faults)),
        records=records,
        device=read_device(problems, keys, wired, components),
    )


def _component_entries(
    problems: Problems, keys: ScenarioKeys, parts: dict[str, Part], matrix: Matrix | None
) -> tuple[ComponentEntries, ComponentTable | None]:
    """The components' entries: from their list, or from their table or the matrix, returned too."""
    if not keys.components:
        table = matrix.components(problems) if matrix else None
    elif isinstance(keys.components, str):
        table = read_component_table(problems, keys.components, keys.records)
    else:
        return components_in_list(problems, keys.components), None
    if table is None:
        return (), None
    # With records, those tell the ages.
    lives = [part.life for part in parts.values() if not keys.records]
    lives += [mode.life for part in parts.values() for mode in part.modes if not keys.records]
    entries = components_in_table(
        problems,
        table,
        by=keys.records.by if keys.records else None,
        ages_matter=any(life and life.kind != "exponential" for life in lives),
        parts=list(parts),
        behaviours=behaviour_names(keys),
    )
    return entries, table


def _experiments(
    problems: Problems, given: Any, scenario: Scenario
) -> tuple[ExperimentSettings, ...]:
    """Check each experiment's settings, and that they fit the scenario and its tables."""
    studies, equipment_is_sound = scenario.source.studies, not problems.found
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
            if equipment_is_sound:
                _check_fit(problems, settings, scenario, place)
            for path in map(scenario.source.table_path, settings.tables()):
                problems.inputs.append(path.absolute())
                if not path.is_file():
                    problems.add(place, f"no such file: {path}. Check its name.")
    return tuple(experiments.values())


def _check_lists(problems: Problems, experiment: dict[str, Any], place: Place) -> None:
    """Refuse a number in an experiment's list that is cut at its comma, and would pass as two."""
    for key, value in experiment.items():
        if isinstance(value, Listing) and value.split_number:
            problems.add(
                (*place, key),
                f"{quote(value.split_number)} may be one number or two. Write a number as 7.5 or "
                "1000, and put a space after each comma between entries.",
            )


def _check_fit(
    problems: Problems, settings: ExperimentSettings, scenario: Scenario, place: Place
) -> None:
    """Report the changes and the settings of an experiment that do not fit the scenario."""
    cause: Place = (*place, "changes")
    try:
        scenario = with_changes(scenario, settings.changes)
        cause = place
        misfits = list(settings.problems(scenario))
    except InputError as error:
        problems.include(error, cause)
        return
    problems.inputs += scenario.inputs
    for key, message in misfits:
        problems.add((*place, key), message)
