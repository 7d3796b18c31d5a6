"""What is computed once about the kept model or its data, and stored.

Each module that names a subclass of `Analysis` as `ANALYSIS` runs for every record.
"""
