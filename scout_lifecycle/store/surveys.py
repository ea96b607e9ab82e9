"""A project's surveys: those that this machine has kept, and those that the work tree shares.

A local survey lies in the common git folder, so every branch and work tree has it, and no `git
clean` takes it. Beside its file lies its record, with all that must never be shared. The local copy
stays after sharing, and the work tree's copy counts over it, since a person may have edited it.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, get_args

from scout_lifecycle.helpers import clock, files, roots
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import SURVEYS
from scout_lifecycle.reports.check import Report
from scout_lifecycle.schemas.check import unreadable
from scout_lifecycle.store.model import Origin, Scout, SharingState
from scout_lifecycle.vcs.git import Git, literal

if TYPE_CHECKING:  # Most commits read only the records, so the survey's format loads on demand.
    from scout_lifecycle.anchors.model import Anchors
    from scout_lifecycle.surveys.file import Survey

_RECORD = {
    "state": get_args(SharingState),
    "task": str,
    "private": [str],
    "untracked": [str],
    "copied": [str],
    "repeats": (str, None),
    "shared_as": (str, None),
    "feature": (str, None),
    "files": [str],
}


class SurveyRecord(NamedTuple):
    """What only this machine knows of a survey."""

    state: SharingState = "new"
    task: str = ""
    private: Sequence[str] = ()  # what it draws on that git does not share
    untracked: Sequence[str] = ()  # the files that it names, and that git did not track then
    copied: Sequence[str] = ()  # its words from all those files, which may have lost them since
    repeats: str | None = None
    shared_as: str | None = None  # the name under which it was staged
    # These two repeat the survey, so that a commit need not read it.
    feature: str | None = None
    files: Sequence[str] = ()


_DAMAGED = SurveyRecord(private=["its record, which cannot be read"])


class StoredSurvey(Scout):
    """One copy of a survey, local or in the work tree."""

    kind = "survey"

    def __init__(self, surveys: "Surveys", scout_id: str, path: str, *, is_local: bool) -> None:
        self.id = scout_id
        self.path = path
        self.is_local = is_local
        self._surveys = surveys
        self._source = surveys.source

    @cached_property
    def checked(self) -> "tuple[Survey | None, list[Problem]]":
        from scout_lifecycle.surveys import file

        if not self.is_local and not files.is_inside(self.path, self.project.root):
            what, remedy = "is a link that leads out of the project", "put the survey itself there"
            return None, [Problem("path_outside_root", self.path, what, remedy)]
        try:
            return file.check(files.read(self.path), self.path)
        except OSError as error:
            return None, [unreadable(self.path, error)]

    @cached_property
    def record(self) -> SurveyRecord | None:
        """The record of the local copy, if this machine has one."""
        if self.id not in self._surveys.local:
            return None
        stored = files.read_json_as(self._surveys.record_path(self.id), _RECORD)
        return SurveyRecord(*map(stored.get, SurveyRecord._fields)) if stored else _DAMAGED

    @property
    def survey(self) -> "Survey":
        survey, _ = self.checked
        assert survey, "an invalid survey has no content"
        return survey

    @property
    def anchors(self) -> "Anchors":
        return self.survey.anchors

    @property
    def problems(self) -> list[Problem]:
        return self.checked[1]

    @property
    def title(self) -> str:
        return self.survey.title

    @property
    def text(self) -> str:
        return self.survey.answer

    @property
    def task(self) -> str:
        return self.record.task if self.record else ""

    @property
    def seconds(self) -> float:
        return clock.seconds(self.survey.completed_at) or 0

    @property
    def feature_slug(self) -> str | None:
        return None if self.problems else self.survey.feature

    @property
    def shared(self) -> bool:
        return self.id in self._surveys.shared_ids

    @property
    def private(self) -> bool:
        return bool(self.is_local and self.record and self.record.private)

    @property
    def needs_id(self) -> bool:
        untracked = self.record.untracked if self.record else ()
        return self.private or not self._surveys.are_tracked(untracked)

    @property
    def replaces(self) -> str | None:
        return self.survey.replaces

    @property
    def state(self) -> SharingState:
        return self.record.state if self.record else "new"

    @property
    def repeats(self) -> str | None:
        """Once a person has shared a survey, it stands on its own."""
        return self.record.repeats if self.is_local and self.record else None

    @cached_property
    def report(self) -> Report:
        from scout_lifecycle.surveys.as_report import as_report

        return as_report(self.survey)


class Surveys:
    """The surveys of one project. Listing them reads no local file, and parses none."""

    def __init__(self, source: Origin, git: Git | None) -> None:
        self.source = source
        self._git = git
        self._root = source.project.root
        local_dir = roots.local_dir(str(self._root))
        self.local_folder = local_dir and os.path.join(local_dir, "surveys")
        self.shared_folder = os.path.normpath(self._root / SURVEYS)

    @cached_property
    def copies(self) -> dict[str, list[StoredSurvey]]:
        """The copies of each survey that is not retracted, by id, with the work tree's first."""
        by_id: dict[str, list[StoredSurvey]] = {}
        for copy in (*self.shared, *self.local.values()):
            if not copy.retracted:
                by_id.setdefault(copy.id, []).append(copy)
        return by_id

    def get(self, scout_id: str) -> StoredSurvey:
        """The copy that counts. It has problems only if all copies do."""
        copies = self.copies[scout_id]
        if len(copies) == 1:
            return copies[0]
        return next((copy for copy in copies if not copy.problems), copies[0])

    def that_may_name(self, ids: Iterable[str]) -> set[str]:
        """The ids of the surveys that may replace one of these scouts. None is parsed for this."""
        wanted, found = [scout_id.encode() for scout_id in ids], set()
        for copy in chain.from_iterable(self.copies.values()):
            with suppress(OSError):  # It is invalid, and so replaces nothing.
                content = files.read(copy.path)
                if any(named in content for named in wanted):
                    found.add(copy.id)
        return found

    @cached_property
    def local(self) -> dict[str, StoredSurvey]:
        copies = {}
        for name, path in _markdown_files(self.local_folder):
            scout_id = name.removesuffix(".md")
            copies[scout_id] = StoredSurvey(self, scout_id, path, is_local=True)
        return copies

    @property
    def records(self) -> dict[str, SurveyRecord]:
        """The record of each local survey, by id."""
        return {copy.id: copy.record for copy in self.local.values() if copy.record}

    @cached_property
    def shared(self) -> list[StoredSurvey]:
        """A file may have any name. One with no id to be found is known by that name."""
        from scout_lifecycle.surveys import file

        copies = []
        for name, path in _markdown_files(self.shared_folder):
            if file.is_survey_name(f"{SURVEYS}/{name}"):
                scout_id = _id_at(path) or name.removesuffix(".md")
                copies.append(StoredSurvey(self, scout_id, path, is_local=False))
        return copies

    @cached_property
    def shared_ids(self) -> set[str]:
        return {copy.id for copy in self.shared}

    def keep(self, survey: "Survey", record: SurveyRecord) -> StoredSurvey:
        """Store a local survey, in place of any with its id."""
        from scout_lifecycle.surveys import file

        path = self.local_path(survey.id)
        # The record comes first, since a survey without one counts as private.
        record = record._replace(feature=survey.feature, files=list(survey.anchors.blobs))
        self.set_record(survey.id, record)
        files.write(path, file.render(survey))
        self.read_again()
        return StoredSurvey(self, survey.id, path, is_local=True)

    def set_record(self, scout_id: str, record: SurveyRecord) -> None:
        content = files.json_bytes({"version": 1, **record._asdict()})
        files.write(self.record_path(scout_id), content)
        is_listed = "local" in vars(self)  # A capture need not list the others.
        if is_listed and scout_id in self.local:
            self.local[scout_id].record = record

    def delete(self, scout_id: str) -> None:
        """Delete a local survey and its record."""
        for path in (self.local[scout_id].path, self.record_path(scout_id)):
            with suppress(FileNotFoundError):
                os.unlink(path)
        del self.local[scout_id]
        vars(self).pop("copies", None)

    def read_again(self) -> None:
        """Forget what was listed, so that later changes show."""
        for name in ("local", "shared", "shared_ids", "copies"):
            vars(self).pop(name, None)

    def local_path(self, scout_id: str) -> str:
        return os.path.join(self._require_local_folder(), f"{scout_id}.md")

    def record_path(self, scout_id: str) -> str:
        return os.path.join(self._require_local_folder(), f"{scout_id}.json")

    def are_tracked(self, names: Sequence[str]) -> bool:
        """Whether git's index has all these files of the project."""
        if not names or self._git is None:
            return not names
        prefix = self._git.prefix_of(self._root)
        from_top = {os.path.normpath(prefix + name).replace(os.sep, "/") for name in names}
        return from_top.issubset(self._git.names("ls-files", "-z", "--", *map(literal, from_top)))

    def _require_local_folder(self) -> str:
        if not self.local_folder:
            what = f"{display_path(self._root)} is not in a git repository, where surveys are kept"
            raise Refusal("not_a_repository", f"{what}; run `git init` there first")
        return self.local_folder


def _markdown_files(folder: str | None) -> Iterator[tuple[str, str]]:
    """The name and the path of each."""
    if folder and os.path.isdir(folder):
        for name in sorted(os.listdir(folder)):
            if name.endswith(".md"):
                yield name, folder + os.sep + name


def _id_at(path: str) -> str | None:
    from scout_lifecycle.surveys import file

    try:
        return file.id_in(files.read(path))
    except OSError:  # The survey's `problems` say why.
        return None
