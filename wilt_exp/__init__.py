"""Experiment tracking and sweeps for forest and remote-sensing classifiers."""
