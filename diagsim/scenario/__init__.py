"""YAML to a validated, frozen `Scenario`. It computes nothing."""
