"""The figures of each study: `draw(tables)` returns them by the suffix of their file names."""
