"""One module per kind of study. Each names its subclass of `Study` as `STUDY`."""
