"""Render results for people, for programs and for CI services."""
