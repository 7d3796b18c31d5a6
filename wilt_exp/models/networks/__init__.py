"""Neural networks: losses, the two Lightning modules and the fitted network."""
