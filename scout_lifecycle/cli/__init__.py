"""The commands. Each has a function that adds its arguments, and one that calls and prints."""
