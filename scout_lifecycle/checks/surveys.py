"""Validate shared surveys, as the disk, the index or a commit has them."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import SURVEYS
from scout_lifecycle.reports.fields import MARKER
from scout_lifecycle.schemas.check import unreadable
from scout_lifecycle.surveys import file
from scout_lifecycle.surveys.file import Survey, is_survey_name
from scout_lifecycle.vcs.listing import LINK_MODE
from scout_lifecycle.vcs.snapshot import Snapshot

_ANCHORS = r"(?s)<!-- scout-anchors\s[^<>]*-->"


class SurveyFile(NamedTuple):
    """A file that should be a survey, and may be anything."""

    path: str
    content: bytes
    is_link: bool

    def check(self) -> tuple[Survey | None, list[Problem]]:
        if self.is_link:
            remedy = "commit the survey itself"
            return None, [Problem("path_outside_root", self.path, "is a link", remedy)]
        return file.check(self.content, self.path)


def survey_files(snapshot: Snapshot) -> Iterator[SurveyFile]:
    """The shared surveys of the index or a commit."""
    listed = snapshot.entries([SURVEYS])
    entries = {name: entry for name, entry in listed.items() if is_survey_name(name)}
    for name, content in snapshot.contents(entries):
        yield SurveyFile(str(snapshot.root / name), content, entries[name].mode == LINK_MODE)


def survey_paths(folder: str) -> list[str]:
    """The surveys in a work tree's folder of surveys."""
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if is_survey_name(f"{SURVEYS}/{name}")]


def check_surveys(neighbours: Iterable[SurveyFile], paths: Collection[str]) -> list[Problem]:
    """The problems of those of one folder's surveys that have these paths."""
    asked_last = sorted(neighbours, key=lambda survey: survey.path in paths)
    problems = [conflict for conflict in id_conflicts(asked_last) if conflict.path in paths]
    for survey in asked_last:
        if survey.path in paths:
            problems += survey.check()[1]
    return problems


def check_on_disk(folder: str, paths: Collection[str]) -> list[Problem]:
    """The problems of some surveys in one folder. No gate will withhold their credentials."""
    is_ours = folder.endswith(os.path.normpath(SURVEYS))
    found, problems = [], []
    neighbours = survey_paths(folder) if is_ours else []
    for path in sorted({*paths, *neighbours}):
        try:
            found.append(SurveyFile(path, files.read(path), is_ours and os.path.islink(path)))
        except OSError as error:
            if path in paths:
                problems.append(unreadable(path, error))
    problems += check_surveys(found, paths)
    return problems + credential_problems(survey for survey in found if survey.path in paths)


def id_conflicts(surveys: Iterable[SurveyFile]) -> Iterator[Problem]:
    """A problem for each file that has the id of an earlier one."""
    first_paths: dict[str, str] = {}
    for path, content, _ in surveys:
        if survey_id := file.id_in(content):
            first = first_paths.setdefault(survey_id, path)
            if first != path:
                what = f"has the same id as {display_path(first)}"
                remedy = "remove one of the two, or give this one an id of its own"
                yield Problem("id_conflict", path, what, remedy, field="id")


def credential_problems(surveys: Iterable[SurveyFile]) -> list[Problem]:
    problems = []
    for path, content, _ in surveys:
        problems += [problem for _, problem in credentials_in(path, content)]
    return list(dict.fromkeys(problems))


def credentials_in(path: str, content: bytes) -> Iterator[tuple[str, Problem]]:
    """Each credential in a survey or another text file, with its problem."""
    from scout_lifecycle.redaction import credentials, spans

    # The anchors pair names with checksums, which would read as `password: ...`.
    text = content.decode(errors="replace")
    text = re.sub(_ANCHORS, lambda anchors: "\n" * anchors[0].count("\n"), text)
    for start, end in spans.in_markdown(text, credentials.spans):
        yield text[start:end], credential_problem(path, line=text.count("\n", 0, start) + 1)


def credential_problem(path: str, line: int = 1) -> Problem:
    """The message leaves the credential out, since CI logs are often public."""
    remedy = f"revoke it, put {MARKER} in its place, and amend the commit that added it"
    return Problem("credential_added", path, "holds a credential", remedy, line=line)
