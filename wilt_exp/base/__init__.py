"""What every other package uses: errors, config sections, files, the terminal, page elements."""
