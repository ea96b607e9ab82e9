"""Moved to `explain`."""

from scout_lifecycle.documents.explain import Pointer, field_name

__all__ = ["Pointer", "field_name"]
