"""From faults' probabilities and what tests cover, it finds the next test or a whole plan."""
