"""Old names, kept only until their last importers have switched."""

from scout_lifecycle.evidence.quotes import *  # noqa: F403
