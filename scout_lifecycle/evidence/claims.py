"""Old names, kept only until their last importers have switched."""

from scout_lifecycle.evidence.findings import *  # noqa: F403
