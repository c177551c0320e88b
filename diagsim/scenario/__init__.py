"""A file or a mapping to a validated, frozen `Scenario`, and back. It computes nothing."""
