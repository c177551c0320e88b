"""An inventory and its faults to probabilities. One learner a file."""
