"""Old names, kept only until their last importers have switched."""

from scout_lifecycle.evidence.check import *  # noqa: F403
