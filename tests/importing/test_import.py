"""`scout import` keeps the surveys of past transcripts, anchored to the code as it was then."""

import json
import time
from pathlib import Path

import pytest

from scout_lifecycle.helpers import clock
from scout_lifecycle.scouting.explorers import PREPARED_OPENING
from tests.capture.support import stored
from tests.importing.transcripts import Claude, Codex
from tests.support import Repo

CART = "def add(cart, item):\n    cart.append(item)\n\n\ndef total(cart):\n    return sum(cart)\n"
ANSWER = "# Carts\n\n`add` appends at shop/cart.py:2, and `total` sums at shop/cart.py:6."
HOUR = 3600


def hours_ago(hours):
    return time.time() - hours * HOUR


def commit_cart(repo, content, hours):
    repo.write("shop/cart.py", content)
    repo.commit_all(env={"GIT_COMMITTER_DATE": f"{int(hours_ago(hours))} +0000"})
    return repo.git("rev-parse", "HEAD").strip()


@pytest.fixture
def shop(tmp_path):
    """A project whose only commit is ten hours old."""
    repo = Repo.empty(tmp_path / "shop")
    repo.write(".gitignore", ".env\n.claude/\n")
    commit_cart(repo, CART, hours=10)
    return repo


def imported(repo, *flags, **options):
    return repo.scout("import", "--json", *flags, **options).json


def only_survey(repo):
    (survey,) = imported(repo)["surveys"]
    return survey


def changed(repo, survey):
    return [row["name"] for row in repo.scout("show", survey["id"], "--json").json["changed"]]


def stored_text(repo):
    paths = (repo.path / ".git/scout").rglob("*")
    return "".join(path.read_text(errors="replace") for path in paths if path.is_file())


def test_a_survey_is_anchored_to_the_code_of_its_day_and_stays_local(shop):
    then = hours_ago(9)
    Claude(shop.path, seconds=then).reads("shop/cart.py").says(ANSWER)
    commit_cart(shop, "import math\n\n" + CART.replace("sum(", "math.fsum("), hours=5)

    ran = shop.scout("import", "--json")
    (survey,) = ran.json["surveys"]
    assert ran.json["imported"] == [survey["id"]]
    assert (survey["title"], survey["unsure"]) == ("Carts", [])
    assert "1 of 1" in ran.stderr
    assert changed(shop, survey) == ["total"]
    assert "appends at shop/cart.py:4" in shop.scout("show", survey["id"]).stdout
    assert clock.iso(then)[:16] in stored_text(shop)
    assert shop.status() == []


def test_nothing_is_added_twice_or_brought_back(shop):
    Claude(shop.path).says(ANSWER)
    survey = only_survey(shop)
    assert imported(shop)["imported"] == []
    shop.scout("discard", survey["id"])
    assert imported(shop)["imported"] == []
    assert shop.listed() == set()


def test_what_the_hook_kept_is_not_added(shop):
    shop.scout("init", "--runner", "git", "--agent", "claude")
    agent = Claude(shop.path).says(ANSWER)
    event = {
        "hook_event_name": "SubagentStop",
        "session_id": "session",
        "cwd": str(shop.path),
        "agent_id": agent.id,
        "agent_type": "Explore",
        "last_assistant_message": ANSWER,
        "agent_transcript_path": str(agent.path),
    }
    shop.scout("hook", "agent", stdin=json.dumps(event))
    assert len(shop.listed()) == 1
    assert imported(shop)["imported"] == []


def test_what_an_earlier_release_kept_as_a_report_is_not_added(repo):
    question = "Where can a payment be sent twice?"
    repo.add_scout(question=question, completed_at=clock.iso(hours_ago(2)))
    Claude(repo.path, question, seconds=hours_ago(3)).says("I found nothing.")
    Claude(repo.path, question, seconds=hours_ago(2)).says("# Kept\n\nSee shop/pay.py:42.")
    Claude(repo.path, question, seconds=hours_ago(1)).says("# Asked again\n\nSee shop/pay.py:42.")
    assert only_survey(repo)["title"] == "Asked again"


def test_a_dry_run_changes_nothing(shop):
    Claude(shop.path).says(ANSWER)
    assert "Carts\nWould import 1 survey" in shop.scout("import", "--dry-run").stdout
    assert shop.listed() == set()
    assert only_survey(shop)["title"] == "Carts"


def test_each_answer_of_a_resumed_sub_agent_counts_and_no_remark_does(shop):
    agent = Claude(shop.path).says("Let me read shop/cart.py.").reads("shop/cart.py")
    agent.calls("SubagentHandback", "Done", message=ANSWER).says("I sent it, on shop/cart.py.")
    agent.is_told("And the sum?").says("# Sums\n\nSee shop/cart.py:6.")
    agent.is_told("Go on.").says("Next is shop/cart.py.").is_told("[Request interrupted by user]")
    assert [survey["title"] for survey in imported(shop)["surveys"]] == ["Carts", "Sums"]
    assert [survey.task.endswith("And the sum?") for survey in stored(shop)].count(True) == 1


def test_only_what_the_hooks_would_keep_is_kept(shop):
    Claude(shop.path, kind="general-purpose").says(ANSWER)
    Claude(shop.path, task=PREPARED_OPENING).says(ANSWER)
    Claude(shop.path).reads("shop/cart.py")
    Claude(shop.path).says("I found nothing.")
    Codex(shop.path, "", role=None).is_told("Fix it.").says(ANSWER)
    done = imported(shop)
    assert (done["imported"], done["not_kept"]) == ([], {"it names no file of this repository": 1})


def test_all_work_trees_and_subfolders_count_and_no_other_project(shop, tmp_path):
    shop.git("worktree", "add", "-q", "--detach", tmp_path / "sibling")
    for other in tmp_path / "shop-admin", shop.path / "vendor":
        Repo.empty(other)
        Claude(other).says(ANSWER)
        Codex(other, "").is_told("Look.").says(ANSWER)
    Claude(tmp_path / "sibling").says("# Sibling\n\nSee shop/cart.py:2.")
    Claude(shop.path / "shop").says("# Subfolder\n\nSee cart.py:2.")
    done = imported(shop, cwd="shop")
    assert {survey["title"] for survey in done["surveys"]} == {"Sibling", "Subfolder"}
    assert done["transcripts"] == 2


def test_a_survey_of_a_work_tree_that_claude_code_has_removed(shop):
    folder = shop.path / ".claude/worktrees/quiet-fox"
    shop.git("worktree", "add", "-q", "--detach", folder)
    Claude(folder).reads("shop/cart.py").says(f"It appends at {folder}/shop/cart.py:2.")
    shop.git("worktree", "remove", folder)
    survey = only_survey(shop)
    assert survey["unsure"] == []
    assert "It appends at shop/cart.py:2." in shop.scout("show", survey["id"]).stdout
    assert imported(shop)["imported"] == []


def test_the_agents_own_variables_say_where_transcripts_are(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    Claude(shop.path).says(ANSWER)
    Codex(shop.path, "").is_told("Look.").says(ANSWER)
    assert not (Path.home() / ".claude").exists()
    assert len(imported(shop)["imported"]) == 2


def test_edits_that_were_not_yet_committed_are_found_in_a_later_commit(shop):
    edited = CART.replace("append(item)", "insert(0, item)")
    shop.write("shop/cart.py", edited)
    Claude(shop.path, seconds=hours_ago(9)).reads("shop/cart.py").says(ANSWER)
    commit_cart(shop, edited, hours=8)
    commit_cart(shop, edited.replace("sum(", "len("), hours=7)
    survey = only_survey(shop)
    assert (survey["unsure"], changed(shop, survey)) == ([], ["total"])


def test_a_file_that_no_version_has_as_it_was_read_is_unsure(shop):
    shop.write("shop/cart.py", CART.replace("append", "remove"))
    Claude(shop.path).reads("shop/cart.py").says(ANSWER)
    shop.git("restore", ".")
    survey = only_survey(shop)
    assert survey["unsure"] == ["shop/cart.py"]
    assert shop.scout("show", survey["id"], "--json").json["unchanged"] == []


@pytest.mark.parametrize(
    ("hours", "unsure"), [(1, []), (9, ["shop/cart.py"]), (20, ["shop/cart.py"])]
)
def test_a_file_that_was_not_shown_is_sure_only_if_it_has_not_changed(shop, hours, unsure):
    commit_cart(shop, CART + "# Sums.\n", hours=5)
    Claude(shop.path, seconds=hours_ago(hours)).says(ANSWER)
    assert only_survey(shop)["unsure"] == unsure


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat shop/cart.py", CART),
        ("cd shop && sed -n '5,6p' cart.py", "def total(cart):\n    return sum(cart)\n"),
        ("nl -ba shop/cart.py | sed -n '6,9p'", "     6\t    return sum(cart)\n"),
        ("rg -n sum shop", "shop/cart.py:6:    return sum(cart)\n"),
    ],
)
def test_what_codex_printed_is_checked_against_its_commit(shop, command, output):
    commit = shop.git("rev-parse", "HEAD").strip()
    commit_cart(shop, CART.replace("sum(", "len("), hours=5)
    for hours, shown in (2, output), (1, output.replace("sum(", "max(")):
        agent = Codex(shop.path, commit, seconds=hours_ago(hours))
        agent.is_told("Look.").runs(command, shown).says(ANSWER)
    as_committed, other = imported(shop)["surveys"]
    assert (as_committed["unsure"], changed(shop, as_committed)) == ([], ["total"])
    assert other["unsure"] == ["shop/cart.py"]


def test_a_file_that_was_printed_and_has_since_been_deleted(shop):
    commit = shop.git("rev-parse", "HEAD").strip()
    Codex(shop.path, commit).is_told("Look.").runs("cat shop/cart.py", CART).says(ANSWER)
    shop.git("rm", "shop/cart.py")
    assert only_survey(shop)["unsure"] == []


def test_a_task_that_may_be_ciphertext_is_never_stored(shop):
    Codex(shop.path, "", "v2").is_told("gAAAAABciphertext").says(ANSWER)
    Codex(shop.path, "", "v1").is_told("A plain task").says(ANSWER)
    assert len(imported(shop)["imported"]) == 2
    assert "A plain task" in stored_text(shop)
    assert "gAAAAAB" not in stored_text(shop)


def test_the_turns_that_a_forked_child_has_from_its_parent_are_not_its_answers(shop):
    child = Codex(shop.path, "").is_told("Fix it.", seconds_ago=90).says("I fixed shop/cart.py.")
    child.is_told("Look.").says(ANSWER)
    assert only_survey(shop)["title"] == "Carts"


def test_a_survey_that_repeats_an_ignored_file_is_private(shop):
    shop.write(".env", "GATEWAY_PASSWORD=plum-orchard-7741\n")
    Claude(shop.path).reads(".env").reads("shop/cart.py").says(
        f"{ANSWER} It uses plum-orchard-7741."
    )
    only_survey(shop)
    assert shop.scout("list", "--json").json["scouts"][0]["private"]


def test_damaged_transcripts_do_not_stop_the_rest(shop):
    odd = [b"\xff\xfe", b"[]", b'{"type": "user", "message": 5}', b'{"type": []}', b"[" * 100_000]
    for agent in Claude(shop.path), Codex(shop.path, "--all\0").is_told("Look."):
        with open(agent.path, "ab") as file:
            file.write(b"\n".join(odd) + b"\n")
        agent.says(ANSWER)
    Claude(shop.path).calls("Bash", "a\0b:1:c", command="cat 'a\0b").says(ANSWER)
    Claude(shop.path).path.write_bytes(b"")
    Claude(shop.path).says(ANSWER).path.with_suffix(".meta.json").unlink()
    assert len(imported(shop)["imported"]) == 3


def test_with_no_transcripts_it_says_so(shop):
    assert "no transcript" in shop.scout("import").stdout
