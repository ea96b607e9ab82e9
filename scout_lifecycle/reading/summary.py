"""Count scouts by feature. Telemetry adds the scouts whose files no longer exist."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.helpers import clock
from scout_lifecycle.project import Project
from scout_lifecycle.reading.recall_log import times_recalled
from scout_lifecycle.reports.check import completed_seconds
from scout_lifecycle.store.drafts import draft_ids, find_record
from scout_lifecycle.store.scouts import Store, open_stores

_LATEST_QUESTIONS = 3
_OUTCOME_AFTER = {
    "prepared": None,
    "committed": "committed",
    "captured": "committed",
    "retry_exhausted": "failed",
}


class Counts(NamedTuple):
    dispatched: int
    committed: int
    failed: int
    archived: int
    captured: int
    recalled: int  # how many times the agent hook has given one of the scouts to an agent


class FeatureSummary(NamedTuple):
    feature_slug: str | None
    counts: Counts
    latest_questions: list[str]


class Summary(NamedTuple):
    counts: Counts
    features: list[FeatureSummary]  # the one with the newest scout first
    costs: list[float | None]  # in dollars, for each run of an agent; None where it is not known


class _Dispatched(NamedTuple):
    slug: str | None
    question: str | None
    seconds: float
    outcome: str | None = None
    archived: bool = False
    captured: bool = False
    recalled: int = 0


def summarize(project: Project, last: int | None = None) -> Summary:
    """Count the scouts of a project and those below it, or only those of the `last` features."""
    scouts: list[_Dispatched] = []
    costs: list[float | None] = []
    for store in open_stores(project.root):
        events = telemetry.events(store.project)
        scouts += _dispatched(store, events)
        spent = (event.get("cost_usd") for event in events if event.get("action") == "agent_cost")
        costs += [dollars if isinstance(dollars, int | float) else None for dollars in spent]
    by_feature = defaultdict(list)
    for scout in sorted(scouts, key=lambda scout: scout.seconds, reverse=True):
        by_feature[scout.slug].append(scout)
    features, counted = [], []
    for slug, of_feature in list(by_feature.items())[:last]:
        questions = [scout.question for scout in of_feature if scout.question]
        features.append(FeatureSummary(slug, _counts(of_feature), questions[:_LATEST_QUESTIONS]))
        counted += of_feature
    return Summary(_counts(counted), features, costs)


def _counts(scouts: Sequence[_Dispatched]) -> Counts:
    return Counts(
        dispatched=len(scouts),
        committed=sum(scout.outcome == "committed" for scout in scouts),
        failed=sum(scout.outcome == "failed" for scout in scouts),
        archived=sum(scout.archived for scout in scouts),
        captured=sum(scout.captured for scout in scouts),
        recalled=sum(scout.recalled for scout in scouts),
    )


def _dispatched(store: Store, events: Sequence[dict[str, Any]]) -> Iterator[_Dispatched]:
    captured = [event.get("id") for event in events if event.get("action") == "captured"]
    captured_ids = {scout_id for scout_id in captured if isinstance(scout_id, str)}
    recalled = times_recalled(str(store.project.root))
    for scout_id, scout in {**_from_events(events), **_from_files(store)}.items():
        if scout_id not in store.retracted:
            is_captured = scout.captured or scout_id in captured_ids
            yield scout._replace(captured=is_captured, recalled=recalled.get(scout_id, 0))


def _from_events(events: Sequence[dict[str, Any]]) -> dict[str, _Dispatched]:
    scouts: dict[str, _Dispatched] = {}
    for event in events:
        action, scout_id, slug, question = (
            value if isinstance(value := event.get(key), str) else None
            for key in ("action", "id", "feature_slug", "question")
        )
        if scout_id and action in _OUTCOME_AFTER:
            first = _Dispatched(slug, question, clock.seconds(event["created_at"]) or 0)
            scouts[scout_id] = scouts.get(scout_id, first)._replace(outcome=_OUTCOME_AFTER[action])
    return scouts


def _from_files(store: Store) -> dict[str, _Dispatched]:
    scouts = {}
    for scout_id in draft_ids(store.project):
        if record := find_record(store.project, scout_id):
            slug, question = map(record.identity.get, ("feature_slug", "question"))
            scouts[scout_id] = _Dispatched(slug, question, record.prepared_at)
    for scout in store.scouts():
        report = scout.report
        outcome = "failed" if report["status"] == "error" else "committed"
        facts = scout.feature_slug, report["question"], completed_seconds(report), outcome
        scouts[scout.id] = _Dispatched(*facts, scout.archived, scout.notes.captured)
        scout.unload()
    return scouts
