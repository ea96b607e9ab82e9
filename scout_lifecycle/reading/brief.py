"""The brief: a scout's answer at today's line numbers, what has changed since, and what is new.

An agent reads everything again unless it is told exactly what is unchanged, and then passes on
whatever it is told. So a brief is always worked out afresh, and says where it cannot tell.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from scout_lifecycle.anchors.verdicts import Verdict
from scout_lifecycle.evidence.check import CodeLine, excerpts
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.evidence.standing import standings
from scout_lifecycle.helpers.wording import count, display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, retirement, retraction
from scout_lifecycle.reading import brief_answer, brief_changes, brief_news, verdicts
from scout_lifecycle.reading.hook_log import note_opened
from scout_lifecycle.store.lookup import find_scout
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store, open_stores
from scout_lifecycle.store.set_aside import own_reason, withdrawn_by_default_branch
from scout_lifecycle.store.surveys import StoredSurvey

MAX_CHARACTERS = 28_000
_NO_NEWS = "We cannot tell what is new, since git could not read the earlier code."


class Located(NamedTuple):
    """A definition where it is today. One that was removed has no line."""

    file: str
    name: str
    line: int | None


class Brief:
    """`text` is the whole brief, as Markdown. The other attributes give its facts."""

    def __init__(self, scout: Scout, why_set_aside: str) -> None:
        self.scout = scout
        self._why_set_aside = why_set_aside
        (self.standing,) = standings(scout.project, [scout])
        self._verdicts = self.standing.followed.verdicts
        self.standing.code.load_old_blobs(self._edited_files.values())
        self.is_stale = self.standing.is_stale
        self.changed = self._located("changed", "removed")
        self.unchanged = self._located("unchanged")
        self.unsure = self._located("unsure")

    @cached_property
    def text(self) -> str:
        title = brief_answer.unanchored(self.scout.title, has_edits=bool(self._edited_files))
        heading = f"# {title}"
        opening = "\n\n".join([heading, " ".join(self._preface()), self._answer()])
        named = brief_answer.uncited_definitions(self.standing)
        news = _NO_NEWS if self._news is None else brief_news.section(self._news)
        if len(opening + named + news) > MAX_CHARACTERS * 0.8:  # What has changed matters more.
            named = news = ""
        room = MAX_CHARACTERS - len("\n\n".join([opening, named, "", news, ""]))
        changes = brief_changes.section(self.standing, room)
        return "\n\n".join(filter(None, [opening, named, changes, news]))

    @property
    def new(self) -> list[Located]:
        return [Located(item.file, item.name, item.line) for item in self._news or ()]

    @cached_property
    def findings(self) -> list[tuple[Judgement, list[CodeLine]]]:
        """Each cited place, with today's lines around it."""
        judgements = self.standing.with_hints()
        code = excerpts(self.scout.project, judgements)
        return [(judgement, code.get(judgement, [])) for judgement in judgements]

    @cached_property
    def _news(self) -> list[brief_news.Item] | None:
        try:
            return brief_news.news(self.scout, self.standing)
        except Refusal:  # A partial clone must download old files, and may have no network.
            return None

    @cached_property
    def _edited_files(self) -> dict[str, str]:
        """The named files that may not be as the scout saw them, each with its blob then."""
        blobs, code = self.standing.anchors.blobs, self.standing.code
        return {name: old for name, old in blobs.items() if old != code.blob_id(name)}

    def _located(self, *states: str) -> list[Located]:
        return [_where(verdict) for verdict in self._verdicts if verdict.state in states]

    def _answer(self) -> str:
        has_edits = bool(self._edited_files)
        if isinstance(self.scout, StoredSurvey):
            return brief_answer.of_survey(self.scout, self.standing, has_edits=has_edits)
        return brief_answer.of_report(self.scout.report, self.standing, has_edits=has_edits)

    def _preface(self) -> Iterator[str]:
        scout = self.scout
        yield f"{scout.kind.capitalize()} {scout.id}, of {scout.report['completed_at'][:10]}."
        root = scout.project.root
        if scout.retracted:
            yield f"It was retracted; {display_path(root / retraction(scout.id))} says why."
        elif scout.retired:
            yield f"It was retired; {display_path(root / retirement(scout.id))} says why."
        if self._why_set_aside:
            yield self._why_set_aside
        if scout.private:
            yield "It is private, since it draws on files that git does not share."
        yield _how_much_has_changed(self._verdicts, len(self._edited_files))
        if self.is_stale:
            yield "So it is stale: check it against the code before you rely on it."
        elif self.unsure:
            yield "Check what is unsure against the code before you rely on it."
        if self.standing.anchors.places:
            yield "Its line numbers are today's, unless marked."


def show_scout(project: Project, part_of_id: str) -> Brief:
    """The brief of the scout with this id, or with the one id that starts or ends so."""
    started = time.time_ns()
    stores = open_stores(project.root)
    scout = find_scout(stores, part_of_id)
    note_opened(str(scout.project.root), scout.id)
    store = next(store for store in stores if store.project is scout.project)
    brief = Brief(scout, _why_set_aside(store, scout))
    verdicts.note_verdict(scout, brief.standing, started)  # The offer should agree with the brief.
    return brief


def _why_set_aside(store: Store, scout: Scout) -> str:
    """A sentence on what other scouts and branches say of this one, if anything."""
    if scout.retracted or own_reason(scout):
        return ""
    withdrawn = withdrawn_by_default_branch(store)
    if scout.id in withdrawn:
        return "The default branch has withdrawn it, so it may be wrong."
    ids = store.surveys.that_may_name([scout.id])
    ids.update(copy.id for copy in store.runtime if copy.replaces == scout.id)
    successors = []
    for other in map(store.get, sorted(ids - store.retracted - withdrawn)):
        if not other.problems and other.replaces == scout.id and not own_reason(other):
            successors.append(other.id)
    return f"It is replaced by {', '.join(successors)}." if successors else ""


def _where(verdict: Verdict) -> Located:
    if today := verdict.today:
        return Located(today.file, today.name, today.first)
    return Located(verdict.anchor.file, verdict.anchor.name, None)


def _how_much_has_changed(verdicts: Sequence[Verdict], edited_files: int) -> str:
    total = len(verdicts)
    if not total and edited_files:
        return f"It rests on no definition that we know; {count(edited_files, 'file')} may differ."
    if not total:
        return "No file that it names has changed."
    tally = Counter(verdict.state for verdict in verdicts)
    if tally["unchanged"] == total == 1:
        return "The definition that it rests on is unchanged."
    if tally["unchanged"] == total:
        return f"All {total} definitions that it rests on are unchanged."
    parts = []
    for state in ("changed", "removed", "unsure"):
        if tally[state]:
            parts.append(f"{tally[state]} {state}")
    rest = "; the others are unchanged" if tally["unchanged"] else ""
    return f"Of {count(total, 'definition')} that it rests on: {', '.join(parts)} (below){rest}."
