"""Moved to `validate`."""

from scout_lifecycle.checks.validate import check_paths

__all__ = ["check_paths"]
