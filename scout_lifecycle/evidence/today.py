"""Old names, kept only until their last importers have switched."""

from scout_lifecycle.evidence.check import check_scouts
from scout_lifecycle.store.scouts import Store, find_scout


def hold(project, scouts):
    stores = [Store(project)]
    return check_scouts(project, [find_scout(stores, s.report["id"]) for s in scouts])
