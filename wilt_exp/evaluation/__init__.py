"""Metrics, decisions and statistics, as pure functions on arrays."""
