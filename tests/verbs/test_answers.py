"""The operations that `scout run` uses: an answer that is never a file."""

import json

import pytest

from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.prep import Request, prepare
from scout_lifecycle.scouting.submit import abandon, submit_answer
from tests.support import report
from tests.verbs.agent import EXCERPT, slots

REQUEST = Request(
    "Where can a payment be sent twice?", "dev", "run-7", EXCERPT, scope_paths=["shop"]
)
OWN_KEYS = ("status", "confidence", "recommendation", "findings", "files_inspected")


@pytest.fixture
def project(repo):
    return open_project(repo.path)


def answer(**changes):
    return json.dumps({key: report(**changes)[key] for key in OWN_KEYS})


def test_the_prep_record_fills_in_what_a_reply_leaves_out(project):
    prepared = prepare(project, REQUEST, "reply")
    done = submit_answer(project, prepared.id, answer())
    assert json.loads(done.path.read_bytes()) == done.report
    assert (done.report["question"], done.report["scope"]["paths"]) == (REQUEST.question, ["shop"])
    assert [row["state"] for row in done.evidence] == ["exact"]


@pytest.mark.parametrize(("delivery", "named"), [("file", True), ("reply", False)])
def test_only_the_verbs_prompt_names_the_output_path(project, delivery, named):
    prepared = prepare(project, REQUEST, delivery)
    assert (f".aioson/runtime/scouts/{prepared.id}.json" in prepared.prompt) == named


@pytest.mark.parametrize("text", ["Yes.", "", "long " * 300], ids=range(3))
def test_a_text_of_the_wrong_length_costs_a_retry(repo, project, text):
    scout_id = prepare(project, REQUEST, "reply").id
    for code in ("schema_invalid", "retry_exhausted"):
        with pytest.raises(Refusal) as caught:
            submit_answer(project, scout_id, answer(recommendation=text))
        assert (caught.value.code, caught.value.details[0]["field"]) == (code, "recommendation")
    assert slots(repo) == 0


def test_a_caller_learns_the_id_before_the_slot_is_taken(repo, project):
    prepare(project, REQUEST, "reply")
    told = []
    prepared = prepare(project, REQUEST, "reply", on_id=lambda i: told.append((i, slots(repo))))
    assert told == [(prepared.id, 1)]


def test_abandoning_frees_a_draft_and_spares_a_stored_scout(repo, project):
    stored, dropped = (prepare(project, REQUEST, "reply") for _ in range(2))
    submit_answer(project, stored.id, answer())
    for prepared in (stored, dropped):
        abandon(project, prepared.id)
    assert (slots(repo), stored.output_path.exists()) == (0, True)
    with pytest.raises(Refusal, match="was discarded"):
        submit_answer(project, dropped.id, answer())
