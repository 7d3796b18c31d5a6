"""Sending a record to other services. They read a record and nothing else."""
