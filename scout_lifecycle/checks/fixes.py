"""Moved to `validate`."""

from scout_lifecycle.checks.validate import remedies

__all__ = ["remedies"]
