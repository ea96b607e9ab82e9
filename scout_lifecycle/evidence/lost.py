"""Old names, kept only until their last importers have switched."""

from scout_lifecycle.evidence.check import broken_since
from scout_lifecycle.store.scouts import Store


def lost_since(project, git, base, scouts):
    ids = {scout.report["id"] for scout in scouts}
    own = [scout for scout in Store(project).scouts() if scout.id in ids]
    return [broken.notice(project) for broken in broken_since(project, git, base, own)]
