"""Plans, the runner and the studies."""
