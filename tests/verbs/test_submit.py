import json
import os
import time

import pytest

from scout_lifecycle.helpers import clock
from tests.evidence.support import add_scout
from tests.support import ARCHIVED, CHECKOUT, ENGINE, FEATURE, ID, RUNTIME, finding, report
from tests.verbs.agent import (
    EXCERPT,
    actions,
    drafted,
    events,
    prep,
    prep_flags,
    slots,
    state,
    verb,
)

STATE = f"{RUNTIME}/.state.json"
OPEN_RECORDS = ".aioson/runtime/scout-records/open"


def let_days_pass(repo):
    aged = state(repo)
    for session in aged["sessions"].values():
        session["last_prep_at"] = clock.iso(time.time() - 3 * clock.DAY)
    repo.write(STATE, aged)


def test_the_prep_record_decides_identity_and_time(repo):
    started = time.time()
    prepared = drafted(repo, report(question=None, parent_agent="x"), feature_slug=None)
    checked = verb(repo, "validate", prepared).json
    assert {"id", "question", "feature_slug", "completed_at"} <= {
        r["field"] for r in checked["repairs"]
    }
    done = verb(repo, "commit", prepared).json
    assert (done["committed"], done["id"], done["cap_remaining"]) == (True, prepared["id"], 3)
    stored = json.loads(repo.read(done["path"]))
    assert (stored["parent_agent"], stored["parent_session_excerpt"]) == ("dev", EXCERPT)
    assert "feature_slug" not in stored
    assert started <= clock.seconds(stored["completed_at"]) <= time.time()
    repo.scout("validate")


def test_a_draft_elsewhere_is_found_by_its_id_and_a_true_time_stays(repo):
    prepared = prep(repo).json
    now = clock.iso(time.time())
    repo.write("answer.txt", report(id=prepared["id"], completed_at=now))
    assert (
        json.loads(repo.read(verb(repo, "commit", "answer.txt").json["path"]))["completed_at"]
        == now
    )


def test_a_repeat_frees_no_second_slot_even_days_later(repo):
    first = drafted(repo)
    verb(repo, "commit", first)
    stored = repo.read(first["output_path"])
    let_days_pass(repo)
    prep(repo)
    again = verb(repo, "commit", first).json
    assert (again["committed"], again["reason"]) == (False, "already_committed")
    assert (slots(repo), repo.read(first["output_path"])) == (1, stored)


@pytest.mark.parametrize("answer", ["Sorry, I could not.", "", report(status="fine")], ids=repr)
def test_two_failures_exhaust_the_retries(hooked, answer):
    prepared = drafted(hooked, answer)
    rejected = hooked.read(prepared["output_path"])
    first = verb(hooked, "validate", prepared, expect=2)
    assert (first.code, first.json["retry_remaining"]) == ("schema_invalid", 1)
    assert set(first.json["error"]["details"][0]) == {"field", "reason"}
    assert verb(hooked, "validate", prepared, expect=2).code == "retry_exhausted"
    assert hooked.read(f"{RUNTIME}/{prepared['id']}.rejected.txt") == rejected
    assert json.loads(hooked.read(prepared["output_path"]))["status"] == "error"
    assert slots(hooked) == 0
    assert actions(hooked)[1:] == ["validation_failed", "validation_failed", "retry_exhausted"]
    assert "draft" not in hooked.commit_all().output


def test_only_validate_with_input_uses_up_a_retry(repo):
    prepared = drafted(repo, "{")
    for _ in range(2):
        assert verb(repo, "commit", prepared, expect=2).code == "schema_invalid"
        repo.scout("validate")
    assert verb(repo, "validate", prepared, expect=2).json["retry_remaining"] == 1
    repo.write(prepared["output_path"], report())
    assert verb(repo, "commit", prepared).json["committed"]


def test_a_bad_draft_never_replaces_a_stored_report(repo):
    repo.write(ENGINE, {"max_retries_on_malformed_json": 0})
    stored = repo.add_scout().read_bytes()
    repo.write("bad.json", report(status="fine"))
    assert verb(repo, "validate", "bad.json", expect=2).code == "schema_invalid"
    repo.write("other.json", report(confidence="low"))
    assert verb(repo, "commit", "other.json", expect=2).code == "id_conflict"
    assert repo.read(f"{RUNTIME}/{ID}.json").encode() == stored


def test_a_missing_draft_uses_up_nothing(repo):
    prepared = prep(repo).json
    for name in ("validate", "validate", "commit"):
        assert verb(repo, name, prepared, expect=2).code == "input_not_readable"


@pytest.mark.parametrize("answer", ["{ half an ans", report()], ids=["invalid", "valid"])
def test_an_abandoned_draft_is_mentioned_and_neither_blocks_nor_is_archived(hooked, answer):
    prepared = drafted(hooked, answer)
    let_days_pass(hooked)
    prep(hooked, parent_session_id="another")
    assert "run-7" not in state(hooked)["sessions"]
    hooked.mark_done()
    assert f"{prepared['id']}.json:1:1: notice: is a draft" in hooked.commit_all().output
    assert not (hooked.path / FEATURE).exists()


def test_a_late_commit_does_not_free_a_slot_of_the_new_session(repo):
    old = drafted(repo)
    let_days_pass(repo)
    prep(repo)
    assert verb(repo, "commit", old).json["committed"]
    assert slots(repo) == 1


def test_aioson_shares_the_state(hooked):
    now = clock.iso(time.time())
    session = {"scouts_in_session": 2, "started_at": now, "last_prep_at": now, "theirs": 1}
    session |= {"retries_by_id": {ID: 1}, "committed_ids": {}}
    hooked.write(STATE, {"schema_version": 1, "sessions": {"run-7": session}, "more": [1]})
    hooked.write(f"{RUNTIME}/{ID}.json", "its draft")
    hooked.commit_all()
    assert prep(hooked).json["cap_remaining"] == 0
    hooked.add_scout()
    assert verb(hooked, "commit", f"{RUNTIME}/{ID}.json").json["cap_remaining"] == 1
    assert (state(hooked)["more"], state(hooked)["sessions"]["run-7"]["theirs"]) == ([1], 1)


def aioson_commits(repo, prepared):
    """It writes the report, and notes the commit in the state. It knows no record of ours."""
    path = repo.add_scout(id=prepared["id"])
    for record in (repo.path / OPEN_RECORDS).iterdir():
        os.utime(record, (time.time() - 60,) * 2)
    shared = state(repo)
    session = shared["sessions"].setdefault("run-7", {})
    session |= {"scouts_in_session": 0, "committed_ids": {path.stem: True}}
    repo.write(STATE, shared)


def we_end_the_session(repo):
    let_days_pass(repo)
    prep(repo, parent_session_id="later")


def aioson_ends_the_session(repo):
    repo.write(STATE, {**state(repo), "sessions": {}})


def another_verb_runs_days_later(repo):
    let_days_pass(repo)
    repo.write("other.json", report(feature_slug="search"))
    verb(repo, "commit", "other.json")


@pytest.mark.parametrize("late", [False, True], ids=["at once", "after its session"])
@pytest.mark.parametrize(
    "end", [we_end_the_session, aioson_ends_the_session, another_verb_runs_days_later]
)
def test_a_draft_of_ours_that_aioson_commits_is_never_a_draft_again(repo, end, late):
    prepared = drafted(repo)
    if late:
        we_end_the_session(repo)
    aioson_commits(repo, prepared)
    end(repo)
    assert repo.scout("archive", "checkout", "--json").json["archived"] == [prepared["id"]]


def test_a_valid_draft_that_nobody_committed_stays_one_when_we_end_its_session(repo):
    prepared = prep(repo).json
    repo.add_scout(id=prepared["id"])
    we_end_the_session(repo)
    prep(repo)
    assert repo.scout("validate", "--json").codes == ["draft_uncommitted"]
    assert verb(repo, "commit", prepared).json["committed"]


def test_an_invalid_draft_stays_one_whoever_ends_its_session(repo):
    drafted(repo, "{ half an ans")
    aioson_ends_the_session(repo)
    prep(repo)
    assert repo.scout("validate", "--json").codes == ["draft_uncommitted"]


def test_a_failed_draft_of_aiosons_stays_one_when_we_end_its_session(repo):
    repo.write(STATE, {"schema_version": 1, "sessions": {"s": {"retries_by_id": {ID: 1}}}})
    repo.write(f"{RUNTIME}/{ID}.json", "its draft")
    we_end_the_session(repo)
    assert repo.scout("validate", "--json").codes == ["draft_uncommitted"]


def test_a_draft_may_come_on_standard_input(repo):
    prepared = prep(repo).json
    text = f"Voilà:\n{json.dumps(report(id=prepared['id']))}"
    bad = repo.scout("validate", "--input", "-", stdin=text.replace("success", "fine"), expect=2)
    assert "<stdin>:2:" in bad.output
    assert repo.scout("validate", "--input=-", "--json", stdin=text).json["id"] == prepared["id"]
    done = repo.scout("commit", "--input", "-", "--json", stdin=text).json
    assert (done["committed"], done["path"], slots(repo)) == (True, prepared["output_path"], 0)
    assert "is empty" in repo.scout("commit", "--input", "-", expect=2).output


def test_details_give_aiosons_reasons_for_a_missing_and_an_unknown_key(repo):
    prepared = drafted(repo, report(status=None, colour="red"))
    for name in ("commit", "validate", "validate"):
        details = verb(repo, name, prepared, expect=2).json["error"]["details"]
        reasons = [(detail["field"], detail["reason"]) for detail in details]
        assert reasons == [("status", "required"), ("colour", "unknown key")]
        assert '"success", "partial"' in details[0]["message"]


def test_a_committed_scout_outlives_its_runtime_folder(repo):
    prepared = drafted(repo)
    verb(repo, "commit", prepared)
    repo.git("clean", "-fdx")
    assert repo.scout("archive", "checkout", "--json").json["archived"] == [prepared["id"]]


def test_a_report_made_with_no_cli_is_archived_like_any_other(hooked):
    prep(hooked)
    hooked.add_scout(parent_agent="dev")
    verb(hooked, "commit", f"{RUNTIME}/{ID}.json")
    assert slots(hooked) == 1
    hooked.commit_all("feature:close checkout")
    assert ARCHIVED in hooked.tracked()


def test_the_parent_hears_of_wrong_findings_before_it_acts(repo):
    findings = [
        finding(file="`shop/pay.py:42`"),
        finding(line=7, evidence='"key = new_key(order)"'),
        finding(evidence="charge_twice(order)"),
    ]
    prepared = drafted(repo, report(findings=findings))
    for name in ("validate", "commit"):
        rows = verb(repo, name, prepared).json["evidence"]
        assert [row["state"] for row in rows] == ["exact", "moved", "unfounded"]
    assert (
        "findings[2] is unfounded"
        in repo.scout("commit", "--input", prepared["output_path"]).stdout
    )


def test_a_slow_scout_is_noted(repo):
    prepared = drafted(repo)
    name = f"{OPEN_RECORDS}/{prepared['id']}.json"
    repo.write(name, {**json.loads(repo.read(name)), "prepared_at": clock.iso(time.time() - 301)})
    verb(repo, "commit", prepared)
    assert actions(repo) == ["prepared", "committed", "slow_completion"]
    assert events(repo)[1]["elapsed_ms"] >= 301_000


@pytest.mark.parametrize("folder", ["", f"{CHECKOUT}/hooks/"], ids=["installed", "hooks"])
def test_the_verbs_are_scripts_too(repo, folder):
    path = repo.run(f"{folder}scout-prep", "--json", *prep_flags(), cwd="shop").json["output_path"]
    repo.write(path, report())
    assert repo.run(f"{folder}scout-commit", "--json", "--input", path, cwd="shop").json[
        "committed"
    ]


def test_a_prep_record_stays_only_while_its_draft_does(repo):
    kept, never_written = drafted(repo), prep(repo).json
    records = repo.path / OPEN_RECORDS
    for record in records.iterdir():
        os.utime(record, (0, 0))
    prep(repo)
    assert (records / f"{kept['id']}.json").exists()
    assert not (records / f"{never_written['id']}.json").exists()


def test_a_repeat_keeps_an_attach_and_repairs_a_draft_written_over_the_report(repo):
    prepared = drafted(repo, feature_slug=None)
    verb(repo, "commit", prepared)
    repo.scout("attach", prepared["id"], "search")
    repo.write(prepared["output_path"], report(id=prepared["id"], parent_session_id="wrong"))
    assert verb(repo, "commit", prepared).json["reason"] == "already_committed"
    stored = json.loads(repo.read(prepared["output_path"]))
    assert (stored["feature_slug"], stored["parent_session_id"]) == ("search", "run-7")


@pytest.mark.parametrize("ends_session", [aioson_ends_the_session, we_end_the_session])
def test_a_stored_report_that_aioson_rejects_is_no_draft(repo, ends_session):
    prepared = drafted(repo)
    verb(repo, "commit", prepared)
    ends_session(repo)
    rejected = {"scouts_in_session": 0, "retries_by_id": {prepared["id"]: 1}, "committed_ids": {}}
    repo.write(STATE, {"schema_version": 1, "sessions": {"run-7": rejected}})
    for _ in range(2):
        assert [scout["id"] for scout in repo.scout("list", "--json").json["scouts"]] == [
            prepared["id"]
        ]
        ends_session(repo)


def test_a_report_is_stored_where_git_will_not_run(repo):
    draft = repo.write("draft.json", report())
    repo.scout("commit", "--input", draft, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    (row,) = repo.scout("evidence", "--json").json["findings"]
    assert (row["state"], row["context_changed"]) == ("exact", False)


def test_a_captured_report_that_aioson_rejects_is_no_draft(repo):
    add_scout(repo, ("shop/pay.py", 42, "key = new_key(order)"), seen=True)
    repo.write(STATE, {"schema_version": 1, "sessions": {"s": {"retries_by_id": {ID: 1}}}})
    assert repo.scout("validate", "--json").codes == []


def test_the_report_after_a_thinking_block_counts(repo):
    thought, final = (json.dumps(report(confidence=level)) for level in ("low", "high"))
    prepared = drafted(repo, f"<think>A draft: {thought}\nA stray {{[ too.</think>\n{final}\n")
    verb(repo, "commit", prepared)
    assert json.loads(repo.read(prepared["output_path"]))["confidence"] == "high"
