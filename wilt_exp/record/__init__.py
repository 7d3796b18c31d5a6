"""The record: its schema, its store, and the migration from format 1."""
