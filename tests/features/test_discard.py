"""Discarding leaves none of a scout's words, and it, retiring and retracting take several ids."""

import sqlite3
from contextlib import closing

import pytest

import scout_lifecycle
from tests.features.support import ANSWER, shared_surveys, survey, with_shop
from tests.support import DOSSIER, ID, Repo

SECRET = "Sommer2026x"
TASK = f"Why is the login {SECRET} refused by the payment host?"
DATABASE = ".aioson/runtime/aios.sqlite"


@pytest.fixture
def shop(hooked):
    return with_shop(hooked)


def ask(repo):
    return repo.ask("--question", TASK, "--feature-slug=checkout")


@pytest.mark.parametrize(
    "make", [ask, lambda repo: survey(repo, task=TASK)], ids=["report", "survey"]
)
def test_the_question_is_nowhere_in_any_work_tree(shop, tmp_path, make):
    shop.git("worktree", "add", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    kept, scout_id = linked.ask(), make(linked)
    for repo in (shop, linked):
        assert repo.scout("search", SECRET, "--json").json["scouts"]
    shop.scout("share", scout_id)
    shop.write(".git/scout-sessions/one/task.json", TASK)
    assert shop.scout("discard", scout_id, "--json").codes == []
    shop.run("grep", "-rli", SECRET, shop.path, linked.path, expect=1)
    assert (shop.listed(), shop.status()) == ({kept}, [])


def test_telemetry_that_another_program_has_open_is_erased_too(shop):
    scout_id = ask(shop)
    with closing(sqlite3.connect(shop.path / DATABASE)) as database:
        database.execute("SELECT * FROM agent_events").fetchall()
        shop.ask()
        shop.scout("discard", scout_id)
        shop.run("grep", "-rl", SECRET, ".", expect=1)
        assert database.execute("SELECT * FROM agent_events").fetchall()


def test_telemetry_that_cannot_be_erased_is_named(shop):
    scout_id = ask(shop)
    shop.write(DATABASE, f"damaged, and still with {SECRET}" * 99)
    assert shop.scout("discard", scout_id, "--json").codes == ["telemetry_unavailable"]


def test_text_that_the_gate_set_aside_goes_and_others_stays(shop):
    shop.add_scout()
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    bullets = f"- {ID}: Is {token} used?\n- scout-other: Mine has {token} too.\n"
    shop.write(DOSSIER, f"## Sub-task scouts\n\n{bullets}")
    assert "text_withheld" in shop.commit_all().output
    shop.scout("discard", ID)
    (path,) = (shop.path / ".aioson/runtime/withheld").iterdir()
    assert (ID in path.read_text(), "Mine has" in path.read_text()) == (False, True)


def test_a_committed_copy_stays_and_the_way_to_retract_it_is_given(shop):
    scout_id = survey(shop)
    shop.scout("share", scout_id)
    shop.commit_all()
    assert shop.scout("discard", scout_id, "--json").codes == ["scout_shared"]
    shop.shell(shop.scout("discard", scout_id, expect=2).suggested("retract"))
    shop.commit_all()
    assert (shared_surveys(shop), shop.listed()) == ([], set())


@pytest.mark.parametrize("command", ["discard", "retire", "retract"])
def test_several_ids_are_taken_all_or_none(shop, command):
    ids = [survey(shop, ANSWER, "--feature-slug=checkout"), ID]
    shop.add_scout()
    if command != "discard":
        shop.commit_all("feature:close checkout")
    assert shop.scout(command, *ids, "nothing", "--json", expect=2).code == "scout_not_found"
    assert (shop.listed(), shop.status()) == (set(ids), [])
    result = shop.scout(command, *ids, "--json").json
    assert (result["id"], result["ids"]) == (ids[0], ids)
    assert shop.scout("search", "payment", "--json").json["scouts"] == []
    if command == "retract":
        assert "findings)" not in shop.read(DOSSIER)


def test_the_api_takes_one_id_as_before(shop):
    shop.add_scout()
    project = scout_lifecycle.open_project(shop.path)
    assert scout_lifecycle.retire(project, scout_id=ID).id == ID
    scout_lifecycle.discard(project, scout_id=ID)
    assert shop.listed() == set()


def test_a_staged_survey_that_lost_a_secret_is_discarded_too(shop):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    scout_id = survey(shop, f"{ANSWER}\nIt logs in with {token} (twice), <b>always</b>.\n")
    assert "withheld" in shop.scout("share", scout_id).stdout
    assert shop.scout("discard", scout_id, "--json").codes == []
    assert shop.status() == []
    shop.run("grep", "-rl", token, ".", expect=1)
