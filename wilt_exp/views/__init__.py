"""The terminal and the pages. They read a record and nothing else."""
