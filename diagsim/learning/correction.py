"""A scenario's own probabilities, corrected by a fault log."""

from dataclasses import replace

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.learning.blend import Blend
from diagsim.learning.evidence import Evidence
from diagsim.learning.from_scenario import inventory_of
from diagsim.learning.registry import (
    LearnerChoice,
    is_known,
    learner_name,
    new_learner,
    probabilities,
)
from diagsim.records.faults import read_faults
from diagsim.records.reading import Reading
from diagsim.scenario.model import Scenario
from diagsim.scenario.shares import long_run_shares
from diagsim.tables.reader import TableSource


def corrected(
    scenario: Scenario, faults: TableSource, choice: LearnerChoice, reading: Reading
) -> tuple[Floats, list[str]]:
    """Each component's share of the next fault, and notes on how the log was read and used."""
    own, lasting = scenario.probabilities, long_run_shares(scenario)
    learner = new_learner(choice, own)
    # The scenario's own shares serve as exposure, so that the log corrects them.
    inventory = replace(inventory_of(scenario), exposure=lasting)
    records = read_faults(inventory, str(scenario.path), faults, reading)
    evidence = Evidence.from_records(records)
    shares = probabilities(learner, evidence)
    by_age = isinstance(learner, Blend) and learner.ageing and learner.ageing.probability > 0.5
    if not (by_age or is_known(choice)):
        # The log tells nothing of ages, so those that the scenario states still count.
        shares = shares * np.divide(own, lasting, out=np.ones(len(own)), where=lasting > 0)
    note = (
        f"{learner_name(choice)} corrected the scenario's probabilities by "
        f"{evidence.faults.sum():,.0f} faults"
        + (", and by the time since each component's last fault or renewal." if by_age else ".")
    )
    window = [str(records.observation)] if records.observation else []
    return shares / shares.sum(), [*window, *records.notes, note]
