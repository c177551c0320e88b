"""The names in a table of sampled states."""

SYSTEM_COLUMN = "System"
STOCK_PREFIX = "stock_"
DOWN, UP = "down", "up"
