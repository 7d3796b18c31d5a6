"""Reading, splitting, cleaning and transforming data."""
