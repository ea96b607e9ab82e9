"""Count scouts by feature. Telemetry adds the scouts whose files no longer exist."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.helpers import clock
from scout_lifecycle.project import Project
from scout_lifecycle.reading import hook_log
from scout_lifecycle.store.drafts import draft_ids, find_record
from scout_lifecycle.store.scouts import Store, StoredReport, open_stores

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
    recalled: int  # how many times the agent hook has offered one of the scouts to an agent


class FeatureSummary(NamedTuple):
    feature_slug: str | None
    counts: Counts
    latest_questions: list[str]


class Use(NamedTuple):
    """What has become of the agents' answers on this machine."""

    kept: int  # the scouts that exist
    offered: int  # those of them that an agent was ever offered
    opened: int  # those of them whose brief was ever printed
    not_kept: dict[str, int]  # the other answers, by reason, the commonest first


class Summary(NamedTuple):
    counts: Counts
    features: list[FeatureSummary]  # the one with the newest scout first
    costs: list[float | None]  # in dollars, for each run of an agent; None where it is not known
    use: Use


class _Dispatched(NamedTuple):
    id: str
    slug: str | None
    question: str | None
    seconds: float
    outcome: str | None = None
    archived: bool = False
    captured: bool = False
    is_kept: bool = False


def summarize(project: Project, last: int | None = None) -> Summary:
    """Count the scouts of a project and those below it, or only those of the `last` features."""
    scouts: list[_Dispatched] = []
    costs: list[float | None] = []
    times_offered = Counter(hook_log.totals(str(project.root), "offered"))
    for store in open_stores(project.root):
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
    use = _use(str(project.root), counted, times_offered)
    return Summary(_counts(counted, times_offered), features, costs, use)


def _counts(scouts: Sequence[_Dispatched], times_offered: Counter[str]) -> Counts:
    return Counts(
        dispatched=len(scouts),
        committed=sum(scout.outcome == "committed" for scout in scouts),
        failed=sum(scout.outcome == "failed" for scout in scouts),
        archived=sum(scout.archived for scout in scouts),
        captured=sum(scout.captured for scout in scouts),
        recalled=sum(times_offered[scout.id] for scout in scouts),
    )


def _use(root: str, scouts: Sequence[_Dispatched], times_offered: Counter[str]) -> Use:
    kept = {scout.id for scout in scouts if scout.is_kept}
    offered = kept.intersection(times_offered)
    opened = kept.intersection(hook_log.totals(root, "opened"))
    not_kept = Counter(hook_log.totals(root, "not kept")).most_common()
    return Use(len(kept), len(offered), len(opened), dict(not_kept))


def _costs(events: Sequence[dict[str, Any]]) -> Iterator[float | None]:
    for event in events:
        if event.get("action") == "agent_cost":
            dollars = event.get("cost_usd")
            yield dollars if isinstance(dollars, int | float) else None


def _dispatched(store: Store, events: Sequence[dict[str, Any]]) -> list[_Dispatched]:
    scouts = _from_events(events)
    for scout in _from_files(store):
        was_captured = scout.id in scouts and scouts[scout.id].captured
        scouts[scout.id] = scout._replace(captured=scout.captured or was_captured)
    return [scout for scout in scouts.values() if scout.id not in store.retracted]


def _from_events(events: Sequence[dict[str, Any]]) -> dict[str, _Dispatched]:
    scouts: dict[str, _Dispatched] = {}
    for event in events:
        action, scout_id = _text(event, "action"), _text(event, "id")
        if not scout_id or action not in _OUTCOME_AFTER:
            continue
        if scout_id not in scouts:
            slug, question = _text(event, "feature_slug"), _text(event, "question")
            seconds = clock.seconds(event["created_at"]) or 0
            scouts[scout_id] = _Dispatched(scout_id, slug, question, seconds)
        scout = scouts[scout_id]
        is_captured = scout.captured or action == "captured"
        scouts[scout_id] = scout._replace(outcome=_OUTCOME_AFTER[action], captured=is_captured)
    return scouts


def _from_files(store: Store) -> Iterator[_Dispatched]:
    for scout_id in draft_ids(store.project):
        if record := find_record(store.project, scout_id):
            slug, question = map(record.identity.get, ("feature_slug", "question"))
            yield _Dispatched(scout_id, slug, question, record.prepared_at)
    for scout in store.scouts():
        facts = scout.id, scout.feature_slug, scout.title, scout.seconds
        kept = _Dispatched(*facts, "committed", archived=scout.shared, captured=True, is_kept=True)
        if isinstance(scout, StoredReport):
            outcome = "failed" if scout.report["status"] == "error" else "committed"
            kept = kept._replace(outcome=outcome, captured=scout.notes.captured)
            scout.unload()
        yield kept


def _text(event: dict[str, Any], key: str) -> str | None:
    value = event.get(key)
    return value if isinstance(value, str) else None
