"""Diagnosis of several faults from a behaviour model."""
