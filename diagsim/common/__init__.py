"""Plumbing that every other package may use. It knows nothing about equipment."""
