"""Count scouts by feature. Files come first; telemetry adds the scouts that have none left."""

from collections import defaultdict
from typing import Any, NamedTuple

from scout_lifecycle.helpers import clock
from scout_lifecycle.project import Project
from scout_lifecycle.reports import store
from scout_lifecycle.reports.drafts import draft_ids
from scout_lifecycle.scouting import records

LATEST_QUESTIONS = 3
COUNTS = ("dispatched", "committed", "failed", "archived")

_OUTCOME_AFTER = {"prepared": None, "committed": "committed", "retry_exhausted": "failed"}


class _Sent(NamedTuple):
    slug: str | None
    question: str | None
    when: float
    outcome: str | None = None
    archived: bool = False


def summarize(project: Project, events: list[dict[str, Any]]) -> dict[str, Any]:
    sent = {**_from_events(events), **_from_files(project)}
    by_feature = defaultdict(list)
    for scout in sorted(sent.values(), key=lambda scout: scout.when, reverse=True):
        by_feature[scout.slug].append(scout)
    features = [
        {
            "feature_slug": slug,
            **_counts(scouts),
            "latest_questions": [s.question for s in scouts if s.question][:LATEST_QUESTIONS],
        }
        for slug, scouts in by_feature.items()
    ]
    return {**_counts(list(sent.values())), "features": features}


def _counts(scouts: list[_Sent]) -> dict[str, int]:
    return {
        "dispatched": len(scouts),
        "committed": sum(scout.outcome == "committed" for scout in scouts),
        "failed": sum(scout.outcome == "failed" for scout in scouts),
        "archived": sum(scout.archived for scout in scouts),
    }


def _from_events(events: list[dict[str, Any]]) -> dict[str, _Sent]:
    sent: dict[str, _Sent] = {}
    for event in events:
        action, scout_id, slug, question = (
            value if isinstance(value := event.get(key), str) else None
            for key in ("action", "id", "feature_slug", "question")
        )
        if scout_id and action in _OUTCOME_AFTER:
            first = _Sent(slug, question, clock.seconds(event["created_at"]) or 0)
            sent[scout_id] = sent.get(scout_id, first)._replace(outcome=_OUTCOME_AFTER[action])
    return sent


def _from_files(project: Project) -> dict[str, _Sent]:
    sent = {}
    for scout_id in draft_ids(project):
        if record := records.find(project, scout_id):
            asked = record.identity
            sent[scout_id] = _Sent(
                asked.get("feature_slug"), asked.get("question"), record.prepared_at
            )
    for report, _, archived in store.scouts(project):
        outcome = "failed" if report["status"] == "error" else "committed"
        slug, question = report.get("feature_slug"), report["question"]
        sent[report["id"]] = _Sent(slug, question, store.completed(report), outcome, archived)
    return sent


def costs(events: list[dict[str, Any]]) -> list[float | None]:
    """One for each run of an agent."""
    runs = (event.get("cost_usd") for event in events if event.get("action") == "agent_cost")
    return [spent if isinstance(spent, int | float) else None for spent in runs]
