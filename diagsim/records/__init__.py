"""An inventory and its logs to a window of observation, and the faults counted in it."""
