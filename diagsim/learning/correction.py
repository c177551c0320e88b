"""A scenario's own probabilities, corrected by a fault log."""

from dataclasses import replace

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence
from diagsim.learning.from_scenario import inventory_of
from diagsim.learning.registry import LearnerChoice, learner_name, new_learner, probabilities
from diagsim.records.faults import read_faults
from diagsim.records.reading import Reading
from diagsim.scenario.model import Scenario
from diagsim.tables.reader import TableSource


def corrected(
    scenario: Scenario, faults: TableSource, choice: LearnerChoice, reading: Reading
) -> tuple[Floats, list[str]]:
    """Each component's share of the next fault, and notes on how the log was read and used."""
    own = scenario.probabilities
    learner = new_learner(choice, own)
    # The scenario's own probabilities serve as exposure, so that the log corrects them.
    inventory = replace(inventory_of(scenario), exposure=own)
    records = read_faults(inventory, str(scenario.path), faults, reading)
    evidence = Evidence.from_records(records)
    note = (
        f"{learner_name(choice)} corrected the scenario's probabilities by "
        f"{evidence.faults.sum():,.0f} faults."
    )
    window = [str(records.observation)] if records.observation else []
    return probabilities(learner, evidence), [*window, *records.notes, note]
