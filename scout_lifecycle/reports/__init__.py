"""Scout reports: check, repair, and find the stored ones."""
