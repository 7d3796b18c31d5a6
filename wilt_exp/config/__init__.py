"""From the command line and the YAML files to checked settings."""
