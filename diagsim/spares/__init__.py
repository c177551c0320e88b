"""The search over stock levels."""
