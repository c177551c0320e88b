"""The folder of a run's results.

A scenario's files are all made before any earlier one is replaced, and then all of them are
replaced or none.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from diagsim import __version__
from diagsim.common.errors import InputError, quote
from diagsim.common.files import (
    check_output,
    check_replaceable,
    draft_beside,
    move_all,
    write_text,
    writing,
)
from diagsim.common.options import option
from diagsim.experiments.outcome import Context, Outcome
from diagsim.learning.registry import learner_name
from diagsim.report import pages
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.report.style import Figure

INDEX, REPORT, RECORD = "index.html", "report.html", "run.json"
FORMAT = 1
_DEVICE_ON_WINDOWS = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")


@dataclass(frozen=True)
class Experiment:
    """A finished experiment. Its tables and figures are by the names of their files."""

    name: str
    kind: str
    outcome: Outcome
    findings: list[str]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {self.name + suffix: table for suffix, table in self.outcome.tables.items()}

    def figures(self) -> dict[str, Figure]:
        from diagsim.report.studies import figures_of

        return {
            self.name + suffix: figure
            for suffix, figure in figures_of(self.kind, self.outcome).items()
        }


def folder_name(scenario: Scenario) -> str:
    """The name of a scenario's folder: its file's, unless it has none or was renamed since."""
    source = scenario.source
    if source.file and scenario.name == source.first_name:
        return source.file.stem
    name = re.sub(r"[^\w-]+", "_", scenario.name)[:60].strip("_-") or "scenario"
    return f"{name}_" if _DEVICE_ON_WINDOWS.fullmatch(name) else name


def check_folder(out: Path, scenario: Scenario) -> None:
    """Refuse, before the work is done, a place where results cannot or must not go."""
    stem = folder_name(scenario)
    if not stem.strip(".") or stem.casefold() == INDEX:
        raise InputError(
            f"{scenario.path}: {quote(stem)} cannot be the name of its results' folder. "
            "Rename the file."
        )
    for page in out / INDEX, out / stem / REPORT:
        with writing(page):
            is_foreign = page.is_file() and pages.GENERATOR_MARK.encode() not in page.read_bytes()
        if is_foreign:
            raise InputError(
                f"{page}: diagsim did not write this file, and will not replace it. "
                f"Choose another {option('out')}."
            )
    if (out / stem).exists() and not (out / stem).is_dir():
        raise InputError(
            f"{out / stem}: a file stands where the results' folder goes. "
            f"Choose another {option('out')}."
        )
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    for path in out / INDEX, *_earlier_results(out / stem, scenario):
        check_replaceable(path)
    with draft_beside(out / stem) as draft:
        draft.mkdir()
    if (out / stem).is_dir():
        with draft_beside(out / stem / REPORT) as draft:
            draft.touch()


def _earlier_results(folder: Path, scenario: Scenario) -> Iterator[Path]:
    """The files that this run may replace. Each experiment's start with its name."""
    yield from (folder / REPORT, folder / RECORD)
    labels = [settings.label for settings in scenario.experiments] or ["availability"]
    for label, ending in product(labels, ("csv", "png")):
        yield folder / f"{label}.{ending}"
        yield from folder.glob(f"{label}_*.{ending}")


def write_results(
    out: Path,
    scenario: Scenario,
    experiments: Sequence[Experiment],
    context: Context,
    inputs: Iterable[Path],
) -> None:
    """Write one scenario's tables, figures and report, and leave other files as they are."""
    folder = out / folder_name(scenario)
    with draft_beside(folder) as draft:
        draft.mkdir()
        sections = [_write_experiment(draft, scenario, experiment) for experiment in experiments]
        _write_report(draft, scenario, sections, context)
        folder.mkdir(exist_ok=True)
        files = sorted(draft.iterdir())
        for file in files:
            check_output(folder / file.name, suffixes=[file.suffix], inputs=inputs)
        move_all(files, folder)


def _write_experiment(draft: Path, scenario: Scenario, experiment: Experiment) -> pages.Section:
    """Write an experiment's tables and figures, and return its section of the report."""
    from diagsim.tables.writer import write_table

    figures = experiment.figures()
    for name, table in experiment.tables.items():
        if (draft / f"{name}.csv").exists():
            raise scenario.error(
                "experiments", f"two of them would write {name}.csv. Give one another `name`."
            )
        write_table(table, draft / f"{name}.csv")
    for name, figure in figures.items():
        (draft / f"{name}.png").write_bytes(figure.rendered("png"))
    return pages.section(experiment.name, experiment.findings, figures, experiment.tables)


def _to_reproduce(scenario: Scenario) -> tuple[str, str, Mapping[str, str]]:
    """The name and the text of a file, and the changes to it, that give this scenario."""
    source = scenario.source
    fits_a_command = not any("=" in key for key in source.changes)
    if source.file and source.text and fits_a_command and source.is_as_in_file(scenario):
        return source.file.name, source.text, source.changes
    # Saving an edited scenario must not overwrite the file that it came from.
    name = folder_name(scenario)
    is_taken = source.file and source.file.stem.casefold() == name.casefold()
    return f"{name}_edited.yaml" if is_taken else f"{name}.yaml", scenario.to_yaml(), {}


def _write_report(
    draft: Path, scenario: Scenario, sections: list[pages.Section], context: Context
) -> None:
    """Write the report's page, and the record from which the index is made."""
    from diagsim.report.diagrams import scenario_graphs
    from diagsim.report.drawing import draw_graphs

    file, text, changes = _to_reproduce(scenario)
    command = ["diagsim", "run", file, "--seed", str(context.seed)]
    command += [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
    command += [
        word for learner in context.learners for word in ("--learner", learner_name(learner))
    ]
    graphs = scenario_graphs(scenario)
    page = pages.render(
        "report",
        title=scenario.name,
        scenario=scenario,
        sections=sections,
        diagram=pages.Image.of("The system's diagram", draw_graphs(*graphs)) if graphs else None,
        version=__version__,
        seed=context.seed,
        command=shlex.join(command),
        file=file,
        text=text,
    )
    record = {
        "format": FORMAT,
        "version": __version__,
        "command": shlex.join(command),
        "name": scenario.name,
        "description": scenario.description,
        "findings": {section.name: section.findings for section in sections},
    }
    (draft / REPORT).write_text(page, encoding="utf-8")
    (draft / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def write_index(out: Path) -> None:
    """Write the page that lists each scenario with results here, from any run."""
    runs = {}
    for path in sorted(out.glob(f"*/{RECORD}")):
        with suppress(
            ValueError, KeyError, TypeError
        ):  # Another program's file may have that name.
            record = json.loads(path.read_bytes())
            if record["format"] == FORMAT and not path.parent.name.startswith(".draft-"):
                runs[path.parent.name] = {
                    key: record[key] for key in ("name", "description", "findings")
                }
    write_text(out / INDEX, pages.render("index", title="diagsim results", runs=runs))
