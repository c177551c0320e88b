"""The public functions and their results. Each imports the heavy libraries that it needs."""
