"""How the fault rate depends on the time since the last fault or renewal."""
