"""From a scenario to its performance: solved exactly, sampled, or played on the SimPy field."""
