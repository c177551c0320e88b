"""How large a scenario may be. docs/limits.md states the same numbers."""

FILE_BYTES = 50_000_000
NESTING = 200
VALUES = 3_000_000
ALIASED_VALUES = 1_000_000
COMPONENTS = 200_000
PLACES = 1_000_000  # In the structure.
CUT_SETS = 100_000  # That are listed.
TESTS = 50_000
SITES = 1_000
NAMES = 10_000_000  # All the ids that one file's ranges stand for.
NAME_LENGTH = 500
STOCK = 1_000_000
SYSTEMS = 100_000
HOURS = 1e15
AMOUNT = 1e15
