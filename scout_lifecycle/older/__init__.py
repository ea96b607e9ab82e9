"""The knowledge of what releases 0.1 and 0.2 stored, and no later release writes."""
