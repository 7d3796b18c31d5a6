"""The cases of `scripts/benchmark`. Each module has `run(folder)`, which yields `Figure`s."""
