"""Every secret in these tests is made up, and tokens are put together from pieces."""

from scout_lifecycle import schemas
from scout_lifecycle.anchors.model import Anchors
from scout_lifecycle.redaction.withhold import Redactor
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.surveys.file import Survey
from scout_lifecycle.vcs.git import Git
from tests.support import finding, report

NOISE = "q7Zr2Lx9Vb4Nk8Tw1Yc6Hd3Mf5Gs0Jp" * 4
HEX = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
SURVEY_ID = "scout-2027-01-04-5e7d21"


def redactor(repo, local=(), root="."):
    return Redactor(Git(repo.path), repo.path / root, lambda: local)


def copy_of(repo, local=(), root=".", **changes):
    """The copy of a report. It must be valid, a copy of the whole, and safe from a second pass."""
    whole = report(**changes)
    (copy,) = redactor(repo, local, root).reports([whole])
    assert whole == report(**changes)
    assert schemas.accepts("report", copy.report) or not schemas.accepts("report", whole)
    assert is_copy_of(copy.report, whole)
    (again,) = redactor(repo, [*local, whole], root).reports([copy.report])
    assert (again.report, again.withheld) == (copy.report, [])
    return copy


def quoting(file, evidence, **changes):
    """Another scout on this machine."""
    return report(id="other", findings=[finding(file=file, evidence=evidence)], **changes)


def survey(answer, title="Payments", **changes):
    """A survey that cites nothing."""
    facts = ("2027-01-04T09:30:00Z", "claude", None, None)
    return Survey(SURVEY_ID, title, *facts, answer, Anchors([], [], {}))._replace(**changes)
