"""Old names, kept only until their last importers have switched."""

from scout_lifecycle.evidence.sources import Sources as WorkTree  # noqa: F401
