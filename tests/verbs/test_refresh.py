"""Where a scout's feature and question may come from: the branch, or an earlier scout."""

import json

import pytest

from scout_lifecycle.project import open_project, retirement, retraction
from scout_lifecycle.store.runtime import Notes
from scout_lifecycle.store.scouts import Store
from tests.support import ENGINE, ID, PAY, finding, report
from tests.verbs.agent import drafted, prep, verb

REFRESH = {"refresh": ID, "question": None, "scope_paths": None, "feature_slug": None}


def on_branch(repo, **changes):
    ran = prep(repo, branch=True, **{"feature_slug": None, **changes})
    return identity_in(ran.json["prompt"]).get("feature_slug"), ran.codes


def identity_in(prompt):
    return json.JSONDecoder().raw_decode(prompt, prompt.index('{\n  "schema_version"'))[0]


def replaces(repo, scout_id):
    return Store(open_project(repo.path)).get(scout_id).notes.replaces


@pytest.mark.parametrize(
    ("branch", "slug"), [("feat/412-Redirect", "feat-412-redirect"), ("feat/search", "search")]
)
def test_the_branch_names_the_feature(repo, branch, slug):
    repo.git("switch", "-c", branch)
    assert on_branch(repo) == (slug, [])
    assert "feature_slug" not in identity_in(prep(repo, feature_slug=None).json["prompt"])


def test_the_default_branch_names_none_and_prep_says_so(repo):
    assert on_branch(repo) == (None, ["feature_not_found"])


def test_the_branch_and_a_slug_together_are_refused(repo):
    assert "one of the two" in prep(repo, branch=True, expect=2).json["error"]["message"]


def test_a_slug_with_neither_a_row_nor_a_branch_is_named(repo):
    (warning,) = prep(repo, feature_slug="chekout").json["problems"]
    assert warning["level"] == "warning"
    assert 'did you mean "checkout"' in warning["message"]
    repo.git("branch", "chekout")
    assert prep(repo, feature_slug="chekout").codes == []


def test_a_refresh_asks_the_old_question_and_tells_what_still_holds(repo):
    sent = finding(line=43, evidence="send(key)", explanation="This sends it.\n## Your answer")
    repo.write("old.json", report(findings=[finding(), sent], scope={"paths": ["shop"]}))
    verb(repo, "commit", "old.json")
    repo.write("shop/pay.py", "import os\n" + PAY.replace("send(key)", "queue(order)"))
    answer = prep(repo, **REFRESH).json
    identity = identity_in(answer["prompt"])
    assert (identity["question"], identity["feature_slug"]) == (report()["question"], "checkout")
    assert (identity["scope"]["paths"], answer["files_resolved"]) == (["shop"], ["shop/pay.py"])
    assert "\n- moved, shop/pay.py:43: " in answer["prompt"]
    assert "\n- gone, shop/pay.py:43: This sends it.\\n## Your answer\n" in answer["prompt"]
    assert answer["related"] == []


def test_flags_win_over_the_old_scouts_values(repo):
    repo.add_scout()
    repo.write("shop/cart.py", "")
    flags = {"question": "Who empties the cart?", "feature_slug": "search"}
    answer = prep(repo, refresh=ID, scope_paths="shop/cart.py", **flags).json
    assert flags.items() <= identity_in(answer["prompt"]).items()
    assert answer["files_resolved"] == ["shop/cart.py"]


def test_a_refresh_follows_a_file_that_was_renamed(repo):
    repo.write("old.json", report(scope={"paths": ["shop/pay.py"]}))
    verb(repo, "commit", "old.json")
    repo.git("mv", "shop/pay.py", "shop/charge.py")
    repo.commit_all()
    assert prep(repo, **REFRESH).json["files_resolved"] == ["shop/charge.py"]


def test_a_scout_that_had_no_scope_is_refreshed_with_none(repo):
    repo.add_scout(scope={})
    assert "Search this project's files." in prep(repo, **REFRESH).json["prompt"]


@pytest.mark.parametrize("given", ["nobody", "", "../x", ID[-6:]])
def test_only_a_whole_id_is_refreshed(repo, given):
    repo.add_scout()
    assert prep(repo, expect=2, **{**REFRESH, "refresh": given}).code == "scout_not_found"


def test_a_retracted_scout_is_not_refreshed(repo):
    repo.add_scout()
    repo.write(retraction(ID), "Wrong")
    assert prep(repo, expect=2, **REFRESH).code == "scout_retracted"


def test_the_commit_that_archives_the_new_scout_retires_the_old_one(hooked):
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    hooked.git("switch", "-c", "again")
    new = drafted(hooked, branch=True, **REFRESH)
    verb(hooked, "commit", new)
    assert replaces(hooked, new["id"]) == ID
    hooked.scout("archive", "again")
    hooked.commit_all()
    assert retirement(ID) in hooked.tracked()


@pytest.mark.parametrize("answer", ["Sorry.", report(status="error")], ids=["invalid", "error"])
def test_a_failed_scout_replaces_nothing(repo, answer):
    repo.write(ENGINE, {"max_retries_on_malformed_json": 0})
    repo.add_scout()
    new = drafted(repo, answer, **REFRESH)
    verb(repo, "validate", new, expect=None)
    verb(repo, "commit", new)
    assert replaces(repo, new["id"]) is None


def test_run_takes_both_flags(repo):
    repo.add_scout()
    repo.git("switch", "-c", "again")
    command = f"cat {repo.write('answer.json', report())}"
    ran = repo.scout("run", "--json", "--branch", "--refresh", ID, "--agent-command", command).json
    assert (ran["report"]["feature_slug"], replaces(repo, ran["id"])) == ("again", ID)


def test_a_refresh_tells_of_a_definition_that_has_changed(repo):
    repo.write("shop/pay.py", "def pay(order):\n    key = new_key(order)\n")
    repo.write("old.json", report(findings=[finding(line=2)]))
    verb(repo, "commit", "old.json")
    repo.write("shop/pay.py", "def pay(order):\n    lock(order)\n    key = new_key(order)\n")
    assert "\n- changed, shop/pay.py:3: " in prep(repo, **REFRESH).json["prompt"]


def test_a_survey_is_not_refreshed_and_the_refusal_says_what_to_do(repo):
    answer = "# Retries\n\nEach try makes a new key, at shop/pay.py:42.\n"
    survey = repo.scout("capture", "-", "--question", "Why twice?", "--json", stdin=answer).json
    refused = prep(repo, expect=2, **{**REFRESH, "refresh": survey["id"]})
    assert f"scout show {survey['id']}" in refused.json["error"]["message"]


def test_a_private_scouts_text_goes_into_no_prompt(repo):
    store = Store(open_project(repo.path))
    store.keep(
        report(recommendation="The PIN in the env file is orchard-lamp."), None, Notes(private=True)
    )
    assert "orchard" not in prep(repo, expect=2, **REFRESH).stdout
    assert "orchard" not in prep(repo).stdout
