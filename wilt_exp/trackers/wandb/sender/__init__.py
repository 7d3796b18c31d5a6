"""The process that talks to W&B."""
