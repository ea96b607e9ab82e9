"""Validate shared surveys. Every commit loads this module, so the credentials load on demand."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.project import SURVEYS
from scout_lifecycle.reports.fields import MARKER
from scout_lifecycle.schemas.check import unreadable
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.surveys import file
from scout_lifecycle.surveys.file import Survey, is_survey_name
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.snapshot import LINK_MODE, Snapshot

_ANCHORS = r"(?s)<!-- scout-anchors\s[^<>]*-->"


class SurveyFile(NamedTuple):
    """A file that should be a survey, and may be anything."""

    path: str
    content: bytes
    is_link: bool = False

    def check(self) -> tuple[Survey | None, list[Problem]]:
        if self.is_link:
            remedy = "commit the survey itself"
            return None, [Problem("path_outside_root", self.path, "is a link", remedy)]
        return file.check(self.content, self.path)


def survey_files(snapshot: Snapshot) -> dict[str, SurveyFile]:
    """The shared surveys of the index or a commit, by their names from the project's root."""
    listed = snapshot.entries([SURVEYS])
    entries = {name: entry for name, entry in listed.items() if is_survey_name(name)}
    found = {}
    for name, content in snapshot.contents(entries):
        is_link = entries[name].mode == LINK_MODE
        found[name] = SurveyFile(str(snapshot.root / name), content, is_link)
    return found


def check_staged_surveys(store: Store, names: Iterable[str]) -> tuple[int, list[Problem]]:
    """How many of these staged files are surveys, and their problems.

    A credential is none of those, since the gate withholds it and lets the commit go on.
    """
    names = [name for name in names if is_survey_name(name)]
    if not names:
        return 0, []
    every_file = survey_files(store.index)
    staged = {name: every_file[name] for name in names if name in every_file}
    problems = []
    for name, survey_file in staged.items():
        its_problems = survey_file.check()[1]
        # What a merge brings in is a teammate's to put right, and `scout ci` tells them so.
        if its_problems and _is_inherited(store, name):
            its_problems = as_warnings(its_problems)
        problems += its_problems

    changed_paths = {survey_file.path: name for name, survey_file in staged.items()}
    unchanged = [found for name, found in every_file.items() if name not in staged]
    for conflict in id_conflicts([*unchanged, *staged.values()]):
        if name := changed_paths.get(conflict.path, ""):
            problems += as_warnings([conflict]) if _is_inherited(store, name) else [conflict]
    return len(staged), problems


def survey_paths(folder: str) -> list[str]:
    """The surveys in a work tree's folder of surveys."""
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if is_survey_name(f"{SURVEYS}/{name}")]


def check_survey_paths(paths: Collection[str]) -> list[Problem]:
    """The problems of these files on the disk. A survey's id may clash with a neighbour's."""
    problems = []
    for folder in sorted({os.path.dirname(path) for path in paths}):
        asked = sorted(path for path in paths if os.path.dirname(path) == folder)
        is_ours = folder.endswith(os.path.normpath(SURVEYS))
        neighbours = [path for path in survey_paths(folder) if is_ours and path not in paths]
        found = []
        for path in (*neighbours, *asked):
            try:
                found.append(SurveyFile(path, files.read(path), is_ours and os.path.islink(path)))
            except OSError as error:
                problems.append(unreadable(path, error))
        problems += id_conflicts(found)
        for survey_file in found:
            if survey_file.path in paths:
                problems += survey_file.check()[1]
                problems += [p for _, p in credentials_in(survey_file.path, survey_file.content)]
    return [problem for problem in dict.fromkeys(problems) if problem.path in paths]


def id_conflicts(survey_files: Iterable[SurveyFile]) -> Iterator[Problem]:
    """A problem for each file that has the id of an earlier one."""
    first_paths: dict[str, str] = {}
    for path, content, _ in survey_files:
        if survey_id := file.id_in(content):
            first = first_paths.setdefault(survey_id, path)
            if first != path:
                what = f"has the same id as {display_path(first)}"
                remedy = "remove one of the two, or give this one an id of its own"
                yield Problem("id_conflict", path, what, remedy, field="id")


def credentials_in(path: str, content: bytes) -> Iterator[tuple[str, Problem]]:
    """Each credential in a survey or another text file, with its problem."""
    from scout_lifecycle.redaction import credentials
    from scout_lifecycle.redaction.spans import in_markdown

    # The anchors pair names with checksums, which would read as `password: ...`.
    text = re.sub(_ANCHORS, _line_breaks_of, content.decode(errors="replace"))
    for start, end in in_markdown(text, credentials.spans):
        yield text[start:end], credential_problem(path, line=text.count("\n", 0, start) + 1)


def credential_problem(path: str, line: int = 1) -> Problem:
    """The message leaves the credential out, since CI logs are often public."""
    remedy = f"revoke it, put {MARKER} in its place, and amend the commit that added it"
    return Problem("credential_added", path, "holds a credential", remedy, line=line)


def _line_breaks_of(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _is_inherited(store: Store, name: str) -> bool:
    staged = store.index.oids([name])
    parents = history.parent_commits(store.git)
    return any(store.index.at(commit).oids([name]) == staged for commit in parents)
