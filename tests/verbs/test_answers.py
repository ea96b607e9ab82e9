"""The operations that `scout run` and the agent hooks use: an answer that is never a file."""

import json

import pytest

from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.prep import Request, prepare
from scout_lifecycle.scouting.submit import abandon, submit_answer
from tests.support import finding, report
from tests.verbs.agent import EXCERPT, actions, slots

REQUEST = Request("Where can a payment be sent twice?", "dev", "run-7", EXCERPT)
OWN_KEYS = ("status", "confidence", "recommendation", "findings", "files_inspected")


@pytest.fixture
def project(repo):
    return open_project(repo.path)


def answer(**changes):
    return json.dumps({key: report(**changes)[key] for key in OWN_KEYS})


def test_a_hooks_scout_needs_no_scope_and_is_asked_only_for_its_own_keys(project):
    task = "Find out where {payments} are sent twice. " * 20
    prepared = prepare(project, REQUEST._replace(task=task), "hook")
    asked = [line.split("`")[1] for line in prepared.prompt.splitlines() if line[:3] == "- `"]
    assert asked == [*OWN_KEYS, "next_scout_suggested", "errors"]
    assert task in prepared.prompt
    assert "Save nothing" in prepared.prompt
    done = submit_answer(project, prepared.id, answer())
    assert json.loads(done.path.read_bytes()) == done.report
    assert (done.report["question"], done.report["scope"]) == (REQUEST.question, {})
    assert [row["state"] for row in done.evidence] == ["exact"]


@pytest.mark.parametrize(("delivery", "named"), [("file", True), ("reply", False), ("hook", False)])
def test_only_the_verbs_prompt_names_the_output_path(project, delivery, named):
    prepared = prepare(project, REQUEST._replace(scope_paths=["shop"]), delivery)
    assert (f".aioson/runtime/scouts/{prepared.id}.json" in prepared.prompt) == named


def test_a_text_that_is_merely_too_short_can_be_filled_at_no_retry(repo, project):
    short = answer(recommendation="Yes.", findings=[finding(explanation="Here.")])
    done = submit_answer(project, prepare(project, REQUEST, "hook").id, short, fill_short=True)
    assert done.report["recommendation"].startswith("Yes. ")
    assert REQUEST.question in done.report["findings"][0]["explanation"]
    assert actions(repo) == ["prepared", "committed"]


def test_a_long_question_is_never_cut_to_fill_a_text(project):
    request = REQUEST._replace(question="Why is ghp_madeUp sent? " * 20)
    short = answer(findings=[finding(explanation="Here.")])
    done = submit_answer(project, prepare(project, request, "hook").id, short, fill_short=True)
    assert "Why" not in done.report["findings"][0]["explanation"]


@pytest.mark.parametrize(
    ("text", "fill_short"), [("Yes.", False), ("", True), ("long " * 300, True)], ids=range(3)
)
def test_any_other_length_costs_a_retry(repo, project, text, fill_short):
    scout_id = prepare(project, REQUEST, "hook").id
    for code in ("schema_invalid", "retry_exhausted"):
        with pytest.raises(Refusal) as caught:
            submit_answer(project, scout_id, answer(recommendation=text), fill_short=fill_short)
        assert (caught.value.code, caught.value.details[0]["field"]) == (code, "recommendation")
    assert slots(repo) == 0


def test_a_caller_learns_the_id_before_the_slot_is_taken(repo, project):
    prepare(project, REQUEST, "hook")
    told = []
    prepared = prepare(project, REQUEST, "hook", on_id=lambda i: told.append((i, slots(repo))))
    assert told == [(prepared.id, 1)]


def test_abandoning_frees_a_draft_and_spares_a_stored_scout(repo, project):
    stored, dropped = (prepare(project, REQUEST, "hook") for _ in range(2))
    submit_answer(project, stored.id, answer())
    for prepared in (stored, dropped):
        abandon(project, prepared.id)
    assert (slots(repo), stored.output_path.exists()) == (0, True)
    with pytest.raises(Refusal, match="was discarded"):
        submit_answer(project, dropped.id, answer())
