"""Keep an agent's answer whole, as a survey on this machine. No model is called.

1. The answer's paths become relative, and its Markdown inert. Its words stay as they are.
2. `find_places` tells which lines and names it cites, and `make_anchors` what stands there.
3. `privacy_of` tells whether it draws on a file that git does not share.
4. The survey is stored with a record, which alone has the task.
"""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.anchors.code import Code, WorkTree
from scout_lifecycle.anchors.make import make_anchors, within
from scout_lifecycle.helpers import clock, files, locks, roots
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reading.hook_log import note_not_kept
from scout_lifecycle.redaction.paths import relative_paths, without_home_folders
from scout_lifecycle.redaction.private import privacy_of
from scout_lifecycle.redaction.spans import without_words
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import SHORT_MARKER
from scout_lifecycle.scouting.places import find_places
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import SurveyRecord
from scout_lifecycle.surveys.as_report import as_report
from scout_lifecycle.surveys.file import Survey
from scout_lifecycle.surveys.headline import title_of
from scout_lifecycle.surveys.inert import inert
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git

ALREADY_KEPT = "it was kept before"

_MAX_CHARACTERS = 200_000
# A survey's file is at most twice its answer and 2 kB, of which the front matter needs some.
_ROOM_FOR_ANCHORS = 1400
_OFFER = r"(?s)<scout-offer>.*?</scout-offer>"
# Claude Code saves a tool's long output here for the agent to read. It is no file of any project.
_SAVED_OUTPUT = r"[/\\]projects(?:[/\\][^/\\]+){2}[/\\]tool-results[/\\][^/\\]+$"


class Answer(NamedTuple):
    """What an agent said, with all that is known of how it came to say so."""

    text: str
    task: str = ""
    description: str = ""  # the few words with which the parent labelled the call
    agent: str = "user"
    started: float | None = None  # A file that was edited after this may differ from what it read.
    files_read: Sequence[str] = ()  # absolute paths
    folder: str = ""  # the absolute path at which it stood
    opened: Sequence[str] = ()  # the ids of the scouts whose briefs it read
    feature_slug: str | None = None
    source: str = ""  # which sub-agent it came from; one source's answer is kept only once
    date: float | None = None  # by default, now
    code: Code | None = None  # by default, the work tree that the agent read
    is_unsure: Callable[[str], bool] = lambda _: False  # whether a file may differ from `code`


class Captured(NamedTuple):
    id: str
    title: str
    path: Path
    report: Report  # the survey with the keys of a report
    left_out: list[str]  # the line numbers that could not be placed, as the answer gives them
    private: list[str]  # what the survey draws on that git does not share
    unsure: list[str]  # the files of which we cannot tell which version the agent read


def capture(
    project: Project,
    answer: str,
    question: str = "",
    feature_slug: str | None = None,
    *,
    title: str = "",
) -> Captured:
    """Keep an answer, in prose or JSON, as a survey. `title` serves if the answer has none."""
    if feature_slug is not None and not schemas.allows("feature_slug", feature_slug):
        allowed = schemas.field_in_words("feature_slug")
        raise Refusal("input_invalid", f'--feature-slug is "{feature_slug[:60]}"; give {allowed}')
    if "\0" in answer:
        raise Refusal("input_not_readable", "the answer is UTF-16 or binary; save it as UTF-8")
    if not answer.strip():
        raise Refusal("input_invalid", "the answer is empty; give the text that the agent wrote")
    given = Answer(answer, question, title, feature_slug=feature_slug)
    return _keep(Store(project, Git.around(project.root)), given)


def keep_answer(project: Project, answer: Answer, *, dry_run: bool = False) -> Captured:
    """Keep a sub-agent's answer, or note for `scout summary` why not and refuse with `not_kept`."""
    store = Store(project, Git.around(project.root))
    # An agent may run two sets of hooks at once, and `scout import` meets each answer again.
    receipt = _receipt_path(project, answer)
    with nullcontext() if dry_run else locks.exclusive(receipt.with_name(".lock")):
        if was_dealt_with(project, answer):
            raise _not_kept(ALREADY_KEPT, "`scout list` has it, unless it was discarded")
        if dry_run:
            return _keep(store, answer, dry_run=True)
        try:
            captured = _keep(store, answer)
        except Refusal as refusal:
            if "reason" in refusal.extra:
                note_not_kept(str(project.root), refusal.extra["reason"])
                receipt.touch()
            raise
        receipt.touch()
    return captured


def was_dealt_with(project: Project, answer: Answer) -> bool:
    """Whether this answer of this source was kept before, or found not to be worth keeping."""
    return bool(answer.source) and _receipt_path(project, answer).exists()


def _keep(store: Store, answer: Answer, *, dry_run: bool = False) -> Captured:
    checkouts_of_project = roots_in_all_work_trees(store.root, store.git)
    answer = answer._replace(text=_with_absolute_checkouts(answer.text, checkouts_of_project))
    _require_an_answer_of_ours(store, answer)
    root = _root_surveyed(checkouts_of_project, [answer.text, *answer.files_read])
    code = answer.code or WorkTree(root, Git.around(root))

    text = _as_prose(_without_offers(answer.text), code)
    privacy = privacy_of(store.project._replace(root=root), text, answer.files_read)
    names_read = [roots.relative_name(root, path) for path in answer.files_read]
    # An absolute path is beyond doubt, which no longer shows once it is relative.
    known = [*names_read, *re.findall(rf"{re.escape(root.as_posix())}/([\w./-]*\w)", text)]
    text = inert(without_home_folders(relative_paths(text, checkouts_of_project)))
    found = find_places(text, code, known, roots.relative_name(root, answer.folder))
    if not found.files and answer.source and store.root != store.git.top:
        return _keep_at_the_top(store.git, answer, dry_run=dry_run)
    if not found.files:
        remedy = "have it cite files by their paths, as in src/pay.py:42"
        raise _not_kept("it names no file of this repository", remedy)
    unsure = [name for name in sorted(found.files) if _may_differ(answer, root, name)]
    anchors = make_anchors(code, found.places, found.named, found.files, unsure)
    anchors = within(anchors, len(text.encode()) + _ROOM_FOR_ANCHORS)

    date = clock.iso(answer.date or time.time())
    description = without_home_folders(relative_paths(answer.description, checkouts_of_project))
    title = title_of(text, _without_offers(description))
    if privacy.private:  # Every list shows the title, to agents too.
        title = without_words(title, privacy.copied, SHORT_MARKER)
    scout_id = _new_id(store, date)
    survey = Survey(scout_id, title, date, answer.agent, answer.feature_slug, None, text, anchors)
    record = SurveyRecord(
        task=_without_offers(answer.task),
        private=[*privacy.private, *_vanished(names_read, root, code)],
        untracked=privacy.untracked,
        copied=privacy.copied,
    )
    if answer.opened:
        from scout_lifecycle.scouting.lineage import with_lineage

        survey, record = with_lineage(survey, record, answer.opened, store, code)
    if not dry_run:
        store.surveys.keep(survey, record)
    path = Path(store.surveys.local_path(scout_id))
    private = list(record.private)
    return Captured(scout_id, title, path, as_report(survey), found.left_out, private, unsure)


def _keep_at_the_top(git: Git, answer: Answer, *, dry_run: bool) -> Captured:
    """An agent that stands in one project of a monorepo may have surveyed another part of it."""
    if answer.code:  # That is the past code of its own project alone.
        answer = answer._replace(code=None, is_unsure=lambda _: True)
    return _keep(Store(git.top, git), answer, dry_run=dry_run)


def _vanished(names_read: Sequence[str], root: Path, code: Code) -> list[str]:
    """The files that were read and are gone. Each may have been private, and cannot be checked."""
    missing = [name for name in names_read if not os.path.lexists(root / name)]
    return [name for name in missing if not os.path.isabs(name) and code.read(name) is None]


def _require_an_answer_of_ours(store: Store, answer: Answer) -> None:
    if not answer.text.strip():
        raise _not_kept("it is empty", "the agent ended without one")
    if len(answer.text) > _MAX_CHARACTERS:
        why = f"it is past the limit of {_MAX_CHARACTERS:,} characters"
        raise _not_kept(why, "give only the agent's last message", code="too_large")
    files_read = [path for path in answer.files_read if not re.search(_SAVED_OUTPUT, path)]
    if not files_read:
        return
    # Another repository may well have files of the same names as ours.
    tops = [store.git.top, *checkouts.other_work_trees(store.git)]
    if not any(files.is_inside(path, top) for path in files_read for top in tops):
        remedy = "survey that code from its own repository"
        raise _not_kept("its agent read only files outside this repository", remedy)


def _as_prose(text: str, code: Code) -> str:
    if '"findings"' not in text:
        return text

    from scout_lifecycle.scouting.json_answers import as_markdown

    return as_markdown(text, code)


def _new_id(store: Store, date: str) -> str:
    """The ending alone names a survey, in its file's name and to `scout show`."""
    taken = {scout_id[-6:] for scout_id in store.ids}
    ending = os.urandom(3).hex()
    while ending in taken:
        ending = os.urandom(3).hex()
    return f"scout-{date[:10]}-{ending}"


def _not_kept(reason: str, remedy: str, code: str = "not_kept") -> Refusal:
    return Refusal(code, f"the answer is not kept, since {reason}; {remedy}", reason=reason)


def _receipt_path(project: Project, answer: Answer) -> Path:
    """An empty file that shows an answer to have been dealt with. It outlives a `discard`."""
    key = f"{answer.source}\n{answer.text.strip()}".encode(errors="replace")
    return Path(str(roots.local_dir(str(project.root))), "answers", sha256(key).hexdigest()[:32])


def _without_offers(text: str) -> str:
    """A task or an answer without what our hooks added, and with no half of a surrogate pair."""
    text = re.sub(_OFFER, "", text)
    return text.encode(errors="replace").decode().removeprefix("\ufeff").strip()


# Which code the agent read


def roots_in_all_work_trees(root: Path, git: Git) -> list[Path]:
    """The project's folder in each work tree, this one's first."""
    prefix = git.prefix_of(root)
    return [root, *(top / prefix for top in checkouts.other_work_trees(git))]


def _with_absolute_checkouts(text: str, candidates: list[Path]) -> str:
    """A relative path may lead from the first folder into another, as `../topic/pay.py` does."""
    here, *others = candidates
    for other in others:
        if other.drive == here.drive and other not in here.parents:
            way = Path(os.path.relpath(other, here)).as_posix()
            text = f"{other}/".join(re.split(rf"(?<![\w./~-])(?:\./)?{re.escape(way)}/", text))
    return text


def _root_surveyed(candidates: list[Path], texts: Sequence[str]) -> Path:
    """The folder to which most of the absolute paths lead, or else the first."""
    text, uses = "\n".join(texts), {}
    # One work tree may lie inside another, so the paths into the inner one are taken first.
    for root in sorted(candidates, key=lambda root: len(root.parts), reverse=True):
        start = os.path.join(root, "")
        uses[root] = text.count(start)
        text = text.replace(start, "")
    return max(candidates, key=uses.__getitem__)


def _may_differ(answer: Answer, root: Path, name: str) -> bool:
    """Whether we cannot tell which version of a file the agent read."""
    if answer.is_unsure(name):
        return True
    if answer.started is None:
        return False
    try:
        status = os.stat(root / name)
    except OSError:
        return True
    return max(status.st_mtime, status.st_ctime) > answer.started
