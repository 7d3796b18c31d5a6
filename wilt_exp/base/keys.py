"""Config keys with a special role."""

SEED_KEYS = ("seed", "split.seed", "split.val_seed", "split.fold")
"""Runs that differ only in these belong to one configuration."""
TOTALS = ("study.repeats", "study.trials")
"""These may change on resume."""
