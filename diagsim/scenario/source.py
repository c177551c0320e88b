"""Making a scenario from a file or a mapping, changing it, and writing it down again."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from diagsim.common.errors import InputError, Problem
from diagsim.common.files import reading
from diagsim.scenario import limits, plain
from diagsim.scenario.behaviour.bench import parse_bench
from diagsim.scenario.changes import as_yaml, changed
from diagsim.scenario.current import TABLE_KEYS, current_document, replaced
from diagsim.scenario.document import Unreadable, parse
from diagsim.scenario.keys import ScenarioKeys
from diagsim.scenario.model import NO_FILE, Scenario, Source
from diagsim.scenario.problems import Problems
from diagsim.scenario.reader import interpret, settled
from diagsim.scenario.settings import Studies

# Nothing else is worked out from these keys, so a change to them needs no new reading.
_INDEPENDENT = {"description", "warm_up", "ageing", "crews", "technicians"}
_INDEPENDENT |= {"workbenches", "workbench_cost", "downtime_cost"}
_INDEPENDENT_IF_GIVEN = ("name", "horizon")
_MOST_INLINED_VALUES = limits.VALUES // 3


def read_scenario(path: Path, changes: Mapping[str, object], studies: Studies) -> Scenario:
    """Read and check a scenario file or a `.bench` netlist, with some of its values changed."""
    is_netlist = path.suffix.lower() == ".bench"
    with reading(path), path.open(encoding="utf-8-sig") as file:
        text = file.read(limits.FILE_BYTES + 1)
    if len(text) > limits.FILE_BYTES:
        remedy = "Move the components to a table and the tests to a matrix."
        raise InputError(
            Problem(f"larger than {limits.FILE_BYTES // 10**6} MB. {remedy}", str(path))
        )
    try:
        # Text copied from a web page has no-break spaces, which YAML does not take for spaces.
        spaced = text.replace("\xa0", " ")
        document, slips = (parse_bench(spaced), []) if is_netlist else parse(spaced)
    except Unreadable as error:
        raise InputError(Problem(str(error), str(path), error.line)) from None
    if not isinstance(document, dict):
        cause = "the file is empty" if document is None else "this is not a mapping of keys"
        remedy = "For a scenario to start from, run: diagsim example"
        raise InputError(Problem(f"{cause}. {remedy}", str(path), 1))
    source = _Editable(path, path.parent.absolute(), document, studies, inputs=(path.absolute(),))
    scenario = interpret(source.with_changes(changes), slips)
    texts = {key: as_yaml(value) for key, value in changes.items()}
    yaml = None if is_netlist else text
    read = replace(scenario.source, text=yaml, changes=texts, first_name=scenario.name)
    return replace(scenario, source=read)


def scenario_from_mapping(
    mapping: Mapping[str, object], changes: Mapping[str, object], studies: Studies
) -> Scenario:
    """Check a mapping with the keys of a file. Its tables are relative to the working folder."""
    try:
        document = plain.from_plain(mapping)
    except plain.Unfit as error:
        raise InputError(Problem(str(error), NO_FILE, key=error.place)) from None
    return interpret(_Editable(None, Path.cwd(), document, studies).with_changes(changes))


@dataclass(frozen=True, repr=False, eq=False)
class _Editable(Source):
    """A source that can do what `Scenario` offers, with the reader and the writer at hand."""

    parts_table: tuple[str, bytes] | None = None  # Its name, and its digest when it was read.

    def with_changes(self, changes: Mapping[str, object]) -> "_Editable":
        """This source with a changed document, into which any table of parts is written."""
        source = self
        for key, value in changes.items():
            source = source._without_parts_table() if key == "parts" else source._with_parts_table()
            source = replace(source, document=changed(self.label, source.document, key, value))
        return source._with_parts_table()

    def _with_parts_table(self) -> "_Editable":
        if not (isinstance(name := self.document.get("parts"), str) and name):
            return self
        from diagsim.scenario.parts_table import with_parts_table

        problems, document = Problems(self), self.document
        try:
            document = with_parts_table(document, problems.input(name))
        except InputError as error:
            problems.include(error, ("parts",))
        problems.raise_any()
        read = name, problems.digests[name]
        return replace(self, document=document, inputs=tuple(problems.inputs), parts_table=read)

    def _without_parts_table(self) -> "_Editable":
        if not self.parts_table:
            return self
        from diagsim.scenario.parts_table import without_parts_table

        return replace(self, document=without_parts_table(self.document), parts_table=None)

    def changed(self, scenario: Scenario, changes: Mapping[str, object]) -> Scenario:
        keys = set(changes)
        if keys <= _INDEPENDENT.union(_INDEPENDENT_IF_GIVEN):
            document = (
                replace(self, document=current_document(scenario)).with_changes(changes).document
            )
            if all(document.get(key) for key in keys - _INDEPENDENT):
                return self._with_top_level(scenario, document, keys)
        outdated = [key for key in self._outdated_tables() if key not in keys]
        source = replace(self, document=current_document(scenario, outdated), text=None)
        return interpret(source.with_changes(changes))

    def _with_top_level(self, scenario: Scenario, document: Any, keys: set[str]) -> Scenario:
        """Set top-level values that nothing else depends on, and check only those."""
        problems = Problems(replace(self, document=document, text=None))
        checked = problems.validate(ScenarioKeys, {key: document.get(key) for key in keys}, ())
        problems.raise_any()
        values = {key: getattr(checked, key) for key in keys}
        return settled(replace(scenario, **values), problems.source)

    def _outdated_tables(self) -> list[str]:
        """The keys whose tables are no longer on disk as they were read."""
        return [
            key
            for key in TABLE_KEYS
            if isinstance(name := self.document.get(key), str)
            and name in self.digests
            and self.digests[name] != self.digest(name)
        ]

    def is_as_in_file(self, scenario: Scenario) -> bool:
        if self.parts_table and self.digest(self.parts_table[0]) != self.parts_table[1]:
            return False
        return self.text is not None and not replaced(scenario) and not self._outdated_tables()

    def to_dict(self, scenario: Scenario) -> dict[str, Any]:
        inlined = [*self._outdated_tables(), *_tables_to_inline(scenario)]
        keys = plain.to_plain(current_document(scenario, inlined))
        for key in TABLE_KEYS:
            if isinstance(keys.get(key), str) and keys[key]:
                keys[key] = str(self.folder / keys[key])
        for key in "faults", "replacements":
            if (keys.get("records") or {}).get(key):
                keys["records"][key] = str(self.folder / keys["records"][key])
        for experiment in keys.get("experiments") or ():
            self._make_paths_absolute(experiment)
        keys.pop("name", None)
        return {"name": scenario.name} | {k: v for k, v in keys.items() if v is not None}

    def to_yaml(self, scenario: Scenario) -> str:
        return plain.to_yaml(self.to_dict(scenario))

    def _make_paths_absolute(self, experiment: dict[str, Any]) -> None:
        """Make an experiment's plain keys name its tables in a way that any folder can use."""
        if experiment.get("table"):
            experiment["table"] = str(self.folder / str(experiment["table"]))
        changes = experiment.get("changes") or {}
        tables = {*TABLE_KEYS, "parts"}
        for key in tables & changes.keys():
            changes[key] = self._absolute(changes[key])
        if experiment.get("key") in tables:
            experiment["values"] = list(map(self._absolute, experiment["values"]))

    def _absolute(self, change: object) -> object:
        """The value of a change, which is YAML, with the path that it names made absolute."""
        name = parse(change)[0] if isinstance(change, str) else None
        if not isinstance(name, str):
            return change
        return json.dumps(str(self.folder / name), ensure_ascii=False)


def _tables_to_inline(scenario: Scenario) -> list[str]:
    """The keys whose tables are written out: all that fit, and that no experiment relies on."""
    values = {
        "components": sum(10 + 2 * len(component.attributes) for component in scenario.components),
        "matrix": sum(
            10 + len(test.covers) + sum(2 * len(each.faults) for each in test.responses)
            for test in scenario.tests
        ),
    }
    if scenario.records:  # Its inventory is read with its cells' types, which a list would lose.
        del values["components"]
    # A change to the list of tests means something else once the matrix has joined that list.
    if any(
        key.startswith(("matrix", "tests"))
        for settings in scenario.experiments
        for key in (*settings.changes, getattr(settings, "key", ""))
    ):
        del values["matrix"]
    return [
        key
        for key, count in values.items()
        if isinstance(scenario.source.document.get(key), str) and count <= _MOST_INLINED_VALUES
    ]
