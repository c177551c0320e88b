"""The report of one scenario: its page, and what the index and the terminal say of it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from diagsim import __version__
from diagsim.experiments.outcome import Context
from diagsim.learning.registry import learner_name
from diagsim.report import pages
from diagsim.report.account import Decision, leading
from diagsim.report.record import Record
from diagsim.report.sections import Section
from diagsim.scenario.model import Scenario

_DEVICE_ON_WINDOWS = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")


def folder_name(scenario: Scenario) -> str:
    """The name of a scenario's folder: its file's, unless it has none or was renamed since."""
    source = scenario.source
    if source.file and scenario.name == source.first_name:
        return source.file.stem
    name = re.sub(r"[^\w-]+", "_", scenario.name)[:60].strip("_-") or "scenario"
    return f"{name}_" if _DEVICE_ON_WINDOWS.fullmatch(name) else name


@dataclass(frozen=True)
class Report:
    """A section for each experiment, and one on the system."""

    scenario: Scenario
    context: Context
    sections: list[Section]
    system: Section

    @property
    def decisions(self) -> dict[int, Decision]:
        """What the report opens with, by the place of the section that each comes from."""
        return leading(section.account.decision for section in self.sections)

    @cached_property
    def _source(self) -> tuple[str, str, Mapping[str, str]]:
        """The name and the text of a file, and the changes to it, that give this scenario."""
        scenario, source = self.scenario, self.scenario.source
        fits_a_command = not any("=" in key for key in source.changes)
        if source.file and source.text and fits_a_command and source.is_as_in_file(scenario):
            return source.file.name, source.text, source.changes
        # Saving an edited scenario must not overwrite the file that it came from.
        name = folder_name(scenario)
        is_taken = source.file and source.file.stem.casefold() == name.casefold()
        return f"{name}_edited.yaml" if is_taken else f"{name}.yaml", scenario.to_yaml(), {}

    @property
    def command(self) -> str:
        """The command that makes this report again."""
        file, _, changes = self._source
        words = ["diagsim", "run", file, "--seed", str(self.context.seed)]
        for key, value in changes.items():
            words += "--set", f"{key}={value}"
        for learner in self.context.learners:
            words += "--learner", learner_name(learner)
        return shlex.join(words)

    def record(self) -> Record:
        return Record(
            self.scenario.name,
            self.scenario.description,
            {own.name: own.account.findings for own in self.sections if not own.failure},
            list(map(str, self.decisions.values())),
            [own.name for own in self.sections if own.failure],
        )

    def page(self) -> str:
        from diagsim.report.page_tables import PageTable

        scenario, (file, text, _) = self.scenario, self._source
        sections = [*self.sections, *([self.system] if scenario.components else [])]
        can_diagnose = bool(scenario.tests or scenario.device)
        return pages.render(
            "report",
            title=scenario.name,
            description=scenario.description,
            decisions=self.decisions,
            headlines={
                at: own.account.findings[0]
                for at, own in enumerate(self.sections)
                if own.account.findings
            },
            diagnose=shlex.join(["diagsim", "diagnose", file]) * can_diagnose,
            shares_designs=self.context.ledger.has_repeats,
            sections=sections,
            grids=[
                [
                    PageTable.of_grid(grid, f"{own.name}_shown_{at}.csv")
                    for at, grid in enumerate(own.account.grids, 1)
                ]
                for own in sections
            ],
            data=[
                [PageTable.of_data(table, f"{name}.csv") for name, table in own.tables.items()]
                for own in sections
            ],
            version=__version__,
            seed=self.context.seed,
            command=self.command,
            file=file,
            text=text,
        )
