"""Old names, kept only until their last importers have switched."""


def as_committed(*_):
    return None


def load(*_):
    return {}
