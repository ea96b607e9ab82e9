"""Count scouts by feature. Telemetry adds the scouts whose files no longer exist."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.helpers import clock
from scout_lifecycle.project import Project
from scout_lifecycle.reading import hook_log
from scout_lifecycle.store.drafts import draft_ids, find_prep_record
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store, open_stores

_LATEST_QUESTIONS = 3
# What each event says of its scout. Only version 0.2.0 recorded a capture.
_FACTS_AFTER = {
    "prepared": [],
    "committed": ["committed"],
    "captured": ["committed", "captured"],
    "retry_exhausted": ["failed"],
}


class Counts(NamedTuple):
    dispatched: int
    committed: int
    failed: int
    archived: int
    captured: int
    recalled: int  # how many times the agent hook has offered one of the scouts to an agent


class FeatureSummary(NamedTuple):
    feature_slug: str | None
    counts: Counts
    latest_questions: list[str]


class Summary(NamedTuple):
    counts: Counts
    features: list[FeatureSummary]  # the one with the newest scout first
    costs: list[float | None]  # in dollars, for each run of an agent; None where it is not known
    kept: int  # the scouts that exist
    offered: int  # those of them that an agent on this machine was ever offered
    opened: int  # those of them whose brief was ever printed
    not_kept: dict[str, int]  # the agents' other answers, by reason, the commonest first


class _Dispatched(NamedTuple):
    id: str
    slug: str | None
    question: str | None
    seconds: float
    facts: list[str]  # "kept", and the names of the counts to which it adds one


def summarize(project: Project, last: int | None = None) -> Summary:
    """Count the scouts of a project and those below it, or only those of the `last` features."""
    root = str(project.root)
    scouts: list[_Dispatched] = []
    costs: list[float | None] = []
    times_offered = Counter(hook_log.totals(root, "offered"))
    for store in open_stores(root):
        events = telemetry.events(store.project)
        scouts += _dispatched(store, events)
        costs += _costs(events)
        times_offered.update(hook_log.times_recalled(str(store.root)))

    by_feature = defaultdict(list)
    for scout in sorted(scouts, key=lambda scout: scout.seconds, reverse=True):
        by_feature[scout.slug].append(scout)
    features, counted = [], []
    for slug, of_feature in list(by_feature.items())[:last]:
        questions = [scout.question for scout in of_feature if scout.question]
        counts = _counts(of_feature, times_offered)
        features.append(FeatureSummary(slug, counts, questions[:_LATEST_QUESTIONS]))
        counted += of_feature

    kept = {scout.id for scout in counted if "kept" in scout.facts}
    return Summary(
        counts=_counts(counted, times_offered),
        features=features,
        costs=costs,
        kept=len(kept),
        offered=len(kept.intersection(times_offered)),
        opened=len(kept.intersection(hook_log.totals(root, "opened"))),
        not_kept=dict(Counter(hook_log.totals(root, "not kept")).most_common()),
    )


def _counts(scouts: Sequence[_Dispatched], times_offered: Counter[str]) -> Counts:
    tally = Counter(dispatched=len(scouts))
    for scout in scouts:
        tally.update(set(scout.facts))
        tally["recalled"] += times_offered[scout.id]
    return Counts(*(tally[name] for name in Counts._fields))


def _costs(events: Sequence[dict[str, Any]]) -> Iterator[float | None]:
    for event in events:
        if event.get("action") == "agent_cost":
            dollars = event.get("cost_usd")
            yield dollars if isinstance(dollars, int | float) else None


def _dispatched(store: Store, events: Sequence[dict[str, Any]]) -> list[_Dispatched]:
    """The last word on each scout counts, and its files have that after its events."""
    scouts: dict[str, _Dispatched] = {}
    for scout in (*_from_events(events), *_from_files(store)):
        if scout.id in scouts and "captured" in scouts[scout.id].facts:
            scout.facts.append("captured")
        scouts[scout.id] = scout
    return [scout for scout in scouts.values() if scout.id not in store.retracted]


def _from_events(events: Sequence[dict[str, Any]]) -> Iterator[_Dispatched]:
    first_events: dict[str, dict[str, Any]] = {}
    for event in events:
        action, scout_id = _text(event, "action"), _text(event, "id")
        if scout_id and action in _FACTS_AFTER:
            first = first_events.setdefault(scout_id, event)
            slug, question = _text(first, "feature_slug"), _text(first, "question")
            seconds = clock.seconds(first["created_at"]) or 0
            yield _Dispatched(scout_id, slug, question, seconds, list(_FACTS_AFTER[action]))


def _from_files(store: Store) -> Iterator[_Dispatched]:
    for scout_id in draft_ids(store.project):
        if record := find_prep_record(store.project, scout_id):
            slug, question = map(record.identity.get, ("feature_slug", "question"))
            yield _Dispatched(scout_id, slug, question, record.prepared_at, [])
    for scout in store.scouts():
        has_failed = scout.kind == "report" and scout.report["status"] == "error"
        facts = ["kept", "failed" if has_failed else "committed"]
        if scout.shared:
            facts.append("archived")
        if not isinstance(scout, StoredReport) or scout.notes.captured:
            facts.append("captured")
        yield _Dispatched(scout.id, scout.feature_slug, scout.title, scout.seconds, facts)
        if isinstance(scout, StoredReport):
            scout.unload()


def _text(event: dict[str, Any], key: str) -> str | None:
    value = event.get(key)
    return value if isinstance(value, str) else None
