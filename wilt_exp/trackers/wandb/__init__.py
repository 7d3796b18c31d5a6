"""The W&B view of a record."""
