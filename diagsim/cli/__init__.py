"""The `diagsim` command: parses, calls the API, prints."""
