"""The folder of a run's results.

A scenario's files are all made before any earlier one is replaced, and then all of them are
replaced or none.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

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
from diagsim.report import pages
from diagsim.report.record import RECORD, REPORT, Record, digest, origin_of
from diagsim.report.scenario_report import Report, folder_name
from diagsim.report.sections import Section
from diagsim.scenario.model import Scenario

INDEX, WORKBOOK = "index.html", "tables.xlsx"
_MOST_CELLS = 1_000_000  # A larger table is left out of the workbook, and is in its CSV file alone.


def check_folder(out: Path, scenario: Scenario, labels: Sequence[str]) -> None:
    """Refuse, before the work is done, a place where results cannot or must not go.

    The `labels` are those of the experiments that will run.
    """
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
    own = _check_owner(out / stem, scenario)
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    for path in out / INDEX, *own, *_namesakes(out / stem, labels):
        check_replaceable(path)
    with draft_beside(out / stem) as draft:
        draft.mkdir()
    if (out / stem).is_dir():
        with draft_beside(out / stem / REPORT) as draft:
            draft.touch()


def _check_owner(folder: Path, scenario: Scenario) -> list[Path]:
    """Refuse another scenario's folder, and return the files that earlier runs wrote in its own."""
    earlier, elsewhere = Record.read(folder), f"choose another {option('out')}"
    if earlier and (folder / REPORT).exists() and not earlier.is_of(scenario, folder):
        raise InputError(
            f"{folder}: holds the report of another scenario, {quote(earlier.name)}, which goes "
            f"by the same name as {scenario.path}. Rename this one, {elsewhere}, or delete that "
            "folder."
        )
    with writing(folder):
        own = earlier.own_files(folder) if earlier else {}
    if (folder / WORKBOOK).exists() and WORKBOOK not in own:
        check_replaceable(folder / WORKBOOK)
        raise InputError(
            f"{folder / WORKBOOK}: this is not as diagsim wrote it, so it will not be replaced. "
            f"Rename it, or {elsewhere}."
        )
    return [folder / name for name in own]


def _namesakes(folder: Path, labels: Sequence[str]) -> Iterator[Path]:
    """The files that these experiments may replace. Each experiment's start with its name."""
    yield from (folder / REPORT, folder / RECORD)
    for label, ending in product(labels, ("csv", "png")):
        yield folder / f"{label}.{ending}"
        yield from folder.glob(f"{label}_*.{ending}")


def write_results(out: Path, report: Report, inputs: Collection[Path]) -> None:
    """Write one scenario's results, and remove those of its experiments that are gone."""
    folder = out / folder_name(report.scenario)
    with draft_beside(folder) as draft:
        draft.mkdir()
        _write_data(draft, report)
        files = {path.name: digest(path) for path in sorted(draft.iterdir())}
        earlier = Record.read(folder)
        stale = earlier.own_files(folder) if earlier else {}
        stale = {name: own for name, own in stale.items() if name not in files}
        kept = {name: own for name, own in stale.items() if _is_of_failed(name, report.sections)}
        record = replace(
            report.record(), origin=origin_of(report.scenario, folder), files=files | kept
        )
        write_text(draft / REPORT, report.page())
        write_text(draft / RECORD, record.as_json(__version__, report.command))
        folder.mkdir(exist_ok=True)
        drafts = sorted(draft.iterdir())
        for file in drafts:
            check_output(folder / file.name, suffixes=[file.suffix], inputs=inputs)
        move_all(drafts, folder)
        # Where the disk ignores case, an old name may now lead to a new file.
        needed = [path for path in (*inputs, *(folder / name for name in files)) if path.exists()]
        for name in stale.keys() - kept.keys():
            if not any(map((folder / name).samefile, needed)):
                (folder / name).unlink()


def _is_of_failed(file: str, sections: Sequence[Section]) -> bool:
    return any(file.startswith((f"{own.name}.", f"{own.name}_")) for own in sections if own.failure)


def _write_data(draft: Path, report: Report) -> None:
    """Write each table and figure, and a workbook of the tables."""
    from diagsim.tables.workbook_writer import MOST_COLUMNS, write_workbook
    from diagsim.tables.writer import write_table

    def unused(name: str) -> Path:
        if (draft / name).exists():
            raise report.scenario.error(
                "experiments", f"two of them would write {name}. Give one another `name`."
            )
        return draft / name

    for section in report.sections:
        for name, table in section.tables.items():
            write_table(table, unused(f"{name}.csv"))
        for name, png in section.pngs.items():
            unused(f"{name}.png").write_bytes(png)
    tables = {
        name: table
        for section in report.sections
        for name, table in section.tables.items()
        if table.size <= _MOST_CELLS and table.shape[1] <= MOST_COLUMNS
    }
    if tables:
        write_workbook(tables, draft / WORKBOOK)


def write_index(out: Path) -> None:
    """Write the page that lists each scenario with a report here, from any run."""
    folders = sorted(path.parent for path in out.glob(f"*/{REPORT}") if path.is_file())
    runs = {
        folder.name: record
        for folder in folders
        if not folder.name.startswith(".draft-") and (record := Record.read(folder))
    }
    write_text(out / INDEX, pages.render("index", title="diagsim results", runs=runs))
