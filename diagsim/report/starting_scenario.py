"""A scenario to start from, with fitted lives and a mark on all that its user must still supply."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.common.time_units import HOURS_IN
from diagsim.lives.grouping import groups_in
from diagsim.lives.results import LifeFit
from diagsim.lives.study import Question, Study
from diagsim.records.conditions import Condition
from diagsim.records.reading import Reading
from diagsim.records.records import Records
from diagsim.records.resolution import DAY
from diagsim.report.summaries.ages import AgeUnit
from diagsim.scenario import plain
from diagsim.scenario.ranges import escaped
from diagsim.tables.cells import as_text
from diagsim.tables.reader import TableSource

ONE_PART = "unit"  # Its name, where the fit has no groups.
# A scenario would read an inventory's columns of these names as the components' own keys.
_COMPONENT_KEYS = "part", "life", "mttf", "failure_rate", "probability", "utilisation", "age"

_YAML_WORDS = "null", "true", "false", "yes", "no", "on", "off", "y", "n"

_OPENING = """\
# A starting scenario. Each line marked TODO is for you to supply: correct its value, and remove
# the # before it. Until then, the defaults flatter the availability.
horizon: 1 year
# downtime_cost: 100  # TODO: what an hour of the system being down costs
# TODO: give a `structure`. Without one, the system is down whenever any component is.
"""
_TO_SUPPLY = {
    "replace_time: 4 h": "how long a replacement takes",
    "stock: 1": "the spares on the shelf",
    "turnaround: 30 days": "how long until a used spare is made good",
    "cost: 1000": "the price of one",
}


@dataclass(frozen=True)
class Sources:
    """The scenario's path, and what `fit` was given. `records` is None for a life table."""

    path: Path
    data: TableSource
    faults: TableSource | None
    reading: Reading
    records: Records | None

    def relative(self, source: TableSource | None) -> str:
        """A file's path from the scenario's folder."""
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"{self.path}: a scenario names its logs by path. Save them as files.")
        whole = Path(source).resolve()
        try:
            return Path(os.path.relpath(whole, self.path.resolve().parent)).as_posix()
        except ValueError:  # It is on another drive.
            return whole.as_posix()


def check_possible(path: Path, question: Question) -> None:
    """Refuse, before any work, a fit that no scenario can express."""
    if question.is_minimal or question.covariates:
        asked = option("repair", "minimal") if question.is_minimal else option("covariates")
        raise InputError(
            f"{path}: a scenario has one life for each part, and a fault renews its unit. Leave "
            f"out {asked}, or write a table or a picture."
        )


def text_of(study: Study, question: Question, sources: Sources) -> str:
    """The whole file."""
    fits, records = [fit for fit in study.fits if isinstance(fit, LifeFit)], sources.records
    by_part: dict[str, list[LifeFit]] = {}
    for fit in fits:
        by_part.setdefault(fit.group or ONE_PART, []).append(fit)
    names = list(by_part)
    hours = HOURS_IN.get(study.unit or "")
    lines = [_OPENING]
    if records:
        keys, components = _from_records(records, names, question, sources)
        lines.append(plain.to_yaml({"records": keys}))
    else:
        components = [{"id": escaped(name), "part": name} for name in names]
    if hours is None:
        lines.append(
            "# TODO: the table's ages are written here as hours. If they are not, convert them."
        )
    lines.append("parts:")
    for name, own_fits in by_part.items():
        lines.append(f"  {_scalar(name)}:")
        own = _part(
            own_fits, AgeUnit.of(study), hours or 1, question, is_recorded=records is not None
        )
        lines += [f"    {line}" for line in own]
    lines.append("" if records else "\n# TODO: list every unit, as `id: pump{1..4}` does four.")
    return "\n".join([*lines, plain.to_yaml({"components": components})])


def _scalar(text: str) -> str:
    """A user's text as YAML, in which any JSON text is valid."""
    is_word = re.fullmatch(r"[A-Za-z][\w-]*", text) and text.lower() not in _YAML_WORDS
    return text if is_word else json.dumps(text, ensure_ascii=not text.isprintable())


def _life_line(fit: LifeFit, unit: AgeUnit, hours: float, *, is_recorded: bool) -> str:
    mean = fit.mean_life.scaled(hours)
    evidence = f"{fit.failures:,} failed; mean life in {unit.name}: {unit.age(fit.mean_life)}"
    if is_recorded and fit.status == "borrowed":  # The scenario fits each part on its own.
        return f"life: records  # {fit.failures:,} failed"
    if is_recorded:
        return f"life: records  # {evidence}"
    if math.isfinite(mean.mean):
        return f"life: {{{', '.join(_life(fit, hours))}}}  # {evidence}"
    return f"mttf: {mean.low or 1:.6g}  # TODO: none failed, so this is only a lower bound"


def _part(
    fits: list[LifeFit], unit: AgeUnit, hours: float, question: Question, *, is_recorded: bool
) -> Iterator[str]:
    """The lines of a part, from its one fit or from those of its modes."""
    fit = fits[0]
    if fit.mode is None:
        yield _life_line(fit, unit, hours, is_recorded=is_recorded)
    elif is_recorded:
        yield "life: records"
        yield "modes:"
        yield from (f"  {_scalar(str(own.mode))}:  # {own.failures:,} failed" for own in fits)
    else:
        yield "modes:"
        for own in fits:
            yield f"  {_scalar(str(own.mode))}:"
            yield f"    {_life_line(own, unit, hours, is_recorded=False)}"
    yield from (f"# {line}  # TODO: {meaning}" for line, meaning in _TO_SUPPLY.items())
    if fit.replacement:
        best = fit.replacement.age
        advice = f"the fit advises {unit.amount(best.mean)}" if best else "no age is shown to pay"
        yield "# TODO: if you give `discard` and `cost`, take that price off these two costs."
        yield f"failure_cost: {question.failure_cost:.10g}"
        yield f"preventive: {{age: never, cost: {question.planned_cost:.10g}}}  # {advice}"


def _life(fit: LifeFit, hours: float) -> Iterator[str]:
    yield f"distribution: {fit.distribution}"
    for name, estimate in fit.parameters.items():
        value = estimate.mean * (hours if name == "scale" else 1) + math.log(hours) * (name == "mu")
        yield f"{'mean' if fit.distribution == 'exponential' else name}: {value:.7g}"


def _from_records(
    records: Records, names: list[str], question: Question, sources: Sources
) -> tuple[dict[str, Any], Any]:
    """The keys of `records`, and the components: the inventory's path if that will do."""
    reading, table, window = sources.reading, records.table, records.window
    assert table is not None
    assert window is not None
    keys: dict[str, Any] = {
        "faults": sources.relative(sources.data if sources.faults is None else sources.faults)
    }
    if reading.replacements is not None:
        keys["replacements"] = sources.relative(reading.replacements)
    for name in "since", "until":
        if (limit := getattr(reading, name)) is not None:
            keys[name] = as_text(limit)
    if list(records.log_key) != ["component"]:
        keys["component"] = _one_or_all(records.log_key)
    for name in "where", "replacements_where":
        if conditions := [one for one in getattr(reading, name) if one not in records.chosen_by]:
            keys[name] = _as_given(conditions)
    if records.chosen_by:  # Only the chosen components are listed.
        keys["skip_unknown"] = True
    for name in "time", "count", "mode", "skip_unknown", "dates", "decimal", "encoding":
        if value := getattr(reading, name):
            keys[name] = value
    if question.distribution != "auto":
        keys["distribution"] = question.distribution
    by = question.columns(table)[0]
    is_usable = (
        sources.faults is not None
        and isinstance(sources.data, str | os.PathLike)
        and not records.chosen_by
        and len(by) == 1
        and table.columns[by[0]].codes.min() >= 0
        and {table.find(key) for key in _COMPONENT_KEYS}
        <= {None, by[0] if table.find("part") else None}
    )
    if not is_usable:
        return keys, _listed(records, [names[at] for at in groups_in(table, by)[0]])
    keys |= {} if list(records.key) == ["id"] else {"id": _one_or_all(records.key)}
    keys |= {} if by == [table.find("part")] else {"by": by[0]}
    keys |= {name: own for name in ("in_service", "retired") if (own := getattr(reading, name))}
    return keys, sources.relative(sources.data)


def _one_or_all(columns: Sequence[str]) -> str | list[str]:
    return columns[0] if len(columns) == 1 else list(columns)


def _as_given(conditions: Sequence[Condition | str]) -> Any:
    """As texts, or as the mapping that they came from."""
    mapped = {one.column: list(one.values) for one in conditions if isinstance(one, Condition)}
    return mapped or list(conditions)


def _listed(records: Records, parts: list[str]) -> list[dict[str, Any]]:
    """An entry for each component, with its service dates."""
    inventory, window = records.inventory, records.window
    assert window is not None
    entries: list[dict[str, Any]] = [
        {"id": escaped(name), "part": part} for name, part in zip(inventory.ids, parts, strict=True)
    ]
    for key, times in ("in_service", inventory.in_service), ("retired", inventory.retired):
        for at in np.flatnonzero(np.isfinite(times)).tolist() if times is not None else ():
            assert times is not None
            moment = str(float(times[at]))
            if window.dated:
                # The day of retirement is read as lasting until the next midnight.
                time = times[at] - DAY * (key == "retired" and times[at] % DAY == 0)
                moment = str(np.datetime64(round(time * 3600), "s")).removesuffix("T00:00:00")
            entries[at].setdefault("attributes", {})[key] = moment
    return entries
