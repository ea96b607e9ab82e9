"""Old names, kept only until their last importers have switched."""

from scout_lifecycle.evidence.check import _Check


def judge_all(claims, _, tree):
    return {claim: _Check(tree, [])._in_file(claim, claim.file) for claim in claims}
