"""Sampling outages that plain histories would take too long to meet."""
