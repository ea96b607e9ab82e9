"""Read a JSON file against a schema, and say where and why it fails."""
