"""Blocks and networks as functions of their components: exact probabilities, and bounds."""
