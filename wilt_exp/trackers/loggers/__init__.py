"""A record through the interface of any Lightning logger."""
