"""Figures and pages, drawn from result tables. The only package that imports matplotlib."""
