"""The compiled rules of the equipment, their layout in memory, and their builder."""
