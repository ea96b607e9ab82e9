"""What the agent hook keeps and offers, through its own process and Claude Code's events."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scout_lifecycle.agent_hooks.activity import last_activity, last_failure
from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.reading.hook_log import totals
from tests.capture.loop import ANSWER, EXPLANATION, LATER_ANSWER, LATER_QUESTION, TITLE
from tests.capture.sessions import Session, SubAgent, told_by
from tests.capture.support import QUESTION, places, stored
from tests.support import OUR_SETTINGS, PAY, Repo, report

SECRET_TASK = "Why is the login Sommer2026x refused?"


@pytest.fixture
def session(repo):
    return Session(repo)


@pytest.fixture
def earlier(repo):
    """The id of a survey that another session made."""
    Session(repo).launch(QUESTION).answers(ANSWER)
    return stored(repo)[0].id


def files_with(repo, word):
    paths = (path for path in repo.path.rglob("*") if path.is_file())
    return [path for path in paths if word.encode() in path.read_bytes()]


def not_kept(repo):
    return totals(str(repo.path), "not kept")


# Keeping answers


@pytest.mark.parametrize("has_transcript", [True, False])
@pytest.mark.parametrize(
    "order", ["report start answer", "start report answer", "start answer report"]
)
def test_an_answer_is_kept_with_its_task(repo, session, order, has_transcript):
    explore = SubAgent(session, QUESTION)
    assert explore.task.startswith(f"{QUESTION}\n\n<scout-offer>Start your answer with")
    assert "permissionDecision" not in explore.reply["hookSpecificOutput"]
    if has_transcript:
        explore.writes_transcript()
    for step in order.split():
        if step == "report":
            explore.is_reported()
        elif step == "start":
            assert explore.starts() == ""
        else:
            explore.answers("See `shop/pay.py:42`.")
    (scout,) = stored(repo)
    assert (scout.task, scout.title) == (QUESTION, "Look into payments")
    assert places(scout.report) == ["shop/pay.py:42"]
    assert repo.status() == []


def test_parallel_sub_agents_keep_their_own_tasks(repo, session):
    def survey(line):
        session.launch(f"What is on line {line}?").answers(f"A step is, at shop/pay.py:{line}.")

    with ThreadPoolExecutor() as pool:
        list(pool.map(survey, range(1, 5)))
    found = {scout.task: places(scout.report) for scout in stored(repo)}
    assert found == {f"What is on line {n}?": [f"shop/pay.py:{n}"] for n in range(1, 5)}


def test_a_task_is_not_guessed_among_several(repo, session):
    SubAgent(session, "A call that the user refuses?")
    explore = SubAgent(session, SECRET_TASK)
    explore.starts()
    explore.answers(ANSWER)
    explore.is_reported()
    assert [scout.task for scout in stored(repo)] == [""]
    assert files_with(repo, "Sommer2026x") == []


def test_an_answer_that_was_handed_back_counts_over_the_closing_remark(repo, session):
    explore = session.launch(QUESTION)
    handback = {"type": "tool_use", "name": "SubagentHandback", "input": {"message": ANSWER}}
    explore.writes_transcript(handback, {"type": "text", "text": "Report delivered."})
    explore.answers("Report delivered.")
    assert [scout.title for scout in stored(repo)] == [TITLE]


def test_only_the_kinds_that_explore_are_kept(repo, session):
    worker = session.launch(QUESTION, "general-purpose")
    assert worker.task == QUESTION
    worker.answers(ANSWER)
    assert (stored(repo), not_kept(repo)) == ([], {})

    repo.write(OUR_SETTINGS, {"capture_agent_types": ["Plan"]})
    for kind in ("Explore", "Plan", "scout"):
        sub_agent = session.launch(f"What does {kind} find?", kind)
        assert "`path:line`" in sub_agent.task
        sub_agent.answers(ANSWER)
    assert {scout.task for scout in stored(repo)} == {
        "What does Plan find?",
        "What does scout find?",
    }


def test_capture_can_be_turned_off_and_the_offers_stay(repo, session, earlier):
    repo.git("config", "scout.capture", "off")
    explore = session.launch(SECRET_TASK)
    explore.answers(LATER_ANSWER)
    assert earlier in explore.task
    assert (len(stored(repo)), files_with(repo, "Sommer2026x")) == (1, [])


def test_the_whole_hook_can_be_turned_off(repo, session, earlier, monkeypatch):
    monkeypatch.setenv("SCOUT_AGENT_HOOKS", "off")
    explore = session.launch(QUESTION)
    explore.answers(LATER_ANSWER)
    assert (explore.task, len(stored(repo))) == (QUESTION, 1)


@pytest.mark.parametrize("answer", ["Nothing here does that.", "", None])
def test_an_answer_that_is_not_kept_is_counted_and_its_task_goes(repo, session, answer):
    session.launch(SECRET_TASK).answers(answer)
    assert (stored(repo), sum(not_kept(repo).values())) == ([], 1)
    assert files_with(repo, "Sommer2026x") == []


def test_a_survey_of_another_repository_is_not_kept(repo, session, tmp_path):
    client = Repo.create(tmp_path / "client")
    explore = session.launch(QUESTION)
    session.folder = client.path
    explore.runs(f"cd {client.path} && cat shop/pay.py")
    explore.answers(ANSWER)
    assert (stored(repo), stored(client), sum(not_kept(repo).values())) == ([], [], 1)


@pytest.mark.parametrize("kind", ["scout", "Explore"])
def test_a_parent_that_ran_prep_gets_its_report_and_no_survey(repo, session, earlier, kind):
    flags = ["--parent-agent=dev", "--parent-session-id=s", f"--parent-session-excerpt={'x' * 50}"]
    prepared = repo.scout("prep", "--json", "--question", QUESTION, "--scope-paths=shop", *flags)
    sub_agent = session.launch(prepared.json["prompt"], kind)
    assert sub_agent.task == prepared.json["prompt"]
    answer = json.dumps(report(id=prepared.json["id"]))
    sub_agent.answers(answer)
    sub_agent.answers(answer.replace("high", "medium"))  # It was sent back to correct something.
    unseen_task = session.launch("gAAAAAciphertext", kind)
    unseen_task.answers(f"# A title\n\n{answer}")
    repo.scout("commit", "--input", "-", stdin=answer)
    assert {scout.id for scout in stored(repo)} == {earlier, prepared.json["id"]}


def test_a_resumed_sub_agent_makes_another_survey_as_of_its_first_start(repo, session):
    explore = session.launch(QUESTION)
    explore.answers(ANSWER)
    explore.answers(ANSWER)
    (first,) = stored(repo)
    assert all(anchor.checksum for anchor in first.anchors.definitions)

    repo.write("shop/pay.py", f"import logging\n{PAY}")
    session.send("SessionEnd")
    assert explore.starts() == ""
    explore.answers("The key is sent at shop/pay.py:43.")
    (second,) = [scout for scout in stored(repo) if scout.id != first.id]
    assert {anchor.checksum for anchor in second.anchors.definitions} == {""}  # unsure


def test_a_sub_agents_own_work_tree_may_go(repo, session):
    explore = session.launch(QUESTION)
    session.folder = repo.path / f".claude/worktrees/agent-{explore.id}"
    repo.git("worktree", "add", "--detach", session.folder)
    explore.answers(f"A new key is made at {session.folder}/shop/pay.py:42.")
    repo.git("worktree", "remove", "--force", session.folder)
    (scout,) = stored(repo)
    assert (scout.task, scout.text.strip()) == (QUESTION, "A new key is made at shop/pay.py:42.")


# Tasks on the disk


def test_a_discarded_surveys_task_is_nowhere(repo, session):
    session.launch(SECRET_TASK).answers(ANSWER)
    repo.scout("discard", stored(repo)[0].id)
    assert files_with(repo, "Sommer2026x") == []


def test_a_task_goes_with_its_session(repo, session):
    other = Session(repo).launch(QUESTION)
    SubAgent(session, SECRET_TASK)
    session.launch(SECRET_TASK)
    repo.write(".git/scout-sessions/0a1b.json", {"tasks": {"a1": SECRET_TASK}})  # as 0.2.0 left it
    session.send("SessionEnd")
    assert files_with(repo, "Sommer2026x") == []
    other.answers(ANSWER)
    assert [scout.task for scout in stored(repo)] == [QUESTION]


def test_the_task_of_a_killed_session_goes_after_a_day(repo, session):
    session.launch(SECRET_TASK)
    (task_file,) = files_with(repo, "Sommer2026x")
    two_days_ago = time.time() - 48 * 3600
    os.utime(task_file.parent, (two_days_ago, two_days_ago))
    Session(repo).send("SessionStart", source="startup")
    assert files_with(repo, "Sommer2026x") == []


# Offering


def test_a_title_is_offered_once_and_again_after_a_compaction(session, earlier):
    assert earlier in session.prompts("Good morning")
    assert (session.prompts(QUESTION), session.reads("shop/pay.py")) == ("", "")
    session.send("SessionStart", source="compact")
    assert earlier in session.reads("shop/pay.py")


def test_the_notice_of_a_sub_agents_end_is_no_prompt(session, earlier):
    assert session.prompts(f"<task-notification>\n<result>{ANSWER}</result>") == ""


@pytest.mark.parametrize("kind", ["Explore", "general-purpose"])
@pytest.mark.parametrize("is_in_background", [True, False])
def test_a_sub_agent_is_not_told_again_what_its_task_had(session, earlier, kind, is_in_background):
    sub_agent = SubAgent(session, LATER_QUESTION, kind)
    assert earlier in sub_agent.task
    if is_in_background:
        sub_agent.is_reported()
    assert (sub_agent.starts(), sub_agent.reads("shop/pay.py")) == ("", "")
    assert earlier in session.reads("shop/pay.py")


def test_a_launch_may_leave_the_kind_to_the_agent(session, earlier):
    sub_agent = SubAgent(session, LATER_QUESTION, kind=None)
    sub_agent.fields["agent_type"] = "general-purpose"
    assert earlier in sub_agent.task
    assert sub_agent.starts() == ""


def test_a_sub_agent_that_no_call_launched_is_told_as_it_starts(session, earlier):
    told = told_by(session.send("SubagentStart", agent_id="forked", agent_type="Explore"))
    assert earlier in told
    assert "`path:line`" in told


def test_a_sub_agent_with_no_shell_reads_a_brief(repo, session, earlier):
    scout = session.launch(LATER_QUESTION, "scout")

    def opened(name):
        given = {"file_path": f"{repo.path}/scout-brief/{name}"}
        reply = session.send("PreToolUse", tool_name="Read", tool_input=given, **scout.fields)
        return reply and repo.read(reply["hookSpecificOutput"]["updatedInput"]["file_path"])

    assert EXPLANATION in opened(earlier)
    assert "scout-nothing" in opened("scout-nothing")
    scout.answers(LATER_ANSWER)
    assert {each.repeats for each in stored(repo)} == {None, earlier}

    repo.write("scout-brief/notes", "A team's own folder of that name.")
    assert opened("notes") is None


# Where the agent is


def test_the_command_works_in_a_linked_work_tree_and_after_going_into_a_submodule(repo, tmp_path):
    library = Repo.empty(tmp_path / "library")
    library.write("queue.py", "jobs = []\n")
    library.commit_all()
    repo.scout("init", "--runner", "git", "--agent", "claude")
    repo.commit_all()
    repo.git("worktree", "add", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    linked.commit_all()
    command = ADAPTERS["claude"].hook_entry("SubagentStop")["hooks"][0]["command"]

    def fire(name, **fields):
        message = {
            "hook_event_name": name,
            "session_id": "s",
            "cwd": f"{linked.path}/lib",
            **fields,
        }
        env = {"CLAUDE_PROJECT_DIR": str(linked.path)}
        return linked.run("sh", "-c", command, cwd="lib", env=env, stdin=json.dumps(message)).stdout

    answer = f"{ANSWER}\n- `lib/queue.py:1` has no lock."
    fire("SubagentStop", agent_id="a", agent_type="Explore", last_assistant_message=answer)
    assert places(stored(linked)[0].report) == ["shop/pay.py:42", "lib/queue.py:1"]
    assert TITLE in fire("PostToolUse", tool_name="Bash", tool_input={"command": "cat queue.py"})


def test_a_repository_that_was_never_set_up_gains_no_file(tmp_path):
    plain = Repo.empty(tmp_path / "plain")
    plain.write("shop/pay.py", PAY)
    plain.commit_all()
    Session(plain).launch(QUESTION).answers(ANSWER)
    assert TITLE in Session(plain).prompts(QUESTION)
    assert sorted(os.listdir(plain.path)) == [".git", "shop"]


def test_the_empty_git_folder_of_codexs_sandbox_is_no_repository(repo, earlier):
    (repo.path / "shop/.git").mkdir()
    assert EXPLANATION in repo.scout("show", earlier, cwd="shop").stdout


def test_outside_git_nothing_is_written(tmp_path):
    folder = Repo(tmp_path / "folder")
    folder.write("shop/pay.py", PAY)
    explore = Session(folder).launch(QUESTION)
    explore.answers(ANSWER)
    assert (explore.task, os.listdir(folder.path)) == (QUESTION, ["shop"])


# Failing quietly, and being seen


@pytest.mark.parametrize("content", ["", "not JSON", "[]", '{"cwd": 1}', '{"cut": "sho'])
def test_a_strange_event_exits_0_and_the_doctor_hears_of_it(repo, content):
    assert repo.scout("hook", "agent", stdin=content).output == ""
    assert "an unreadable event" in last_failure(repo.path).message


def test_an_event_may_have_a_byte_order_mark_and_any_characters(repo):
    given = {"prompt": "Onde é o 決済 \U0001f600?", "subagent_type": "Explore", "more": [1.5, None]}
    message = {"hook_event_name": "PreToolUse", "cwd": str(repo.path), "tool_name": "Agent"}
    content = json.dumps({**message, "tool_input": given}, ensure_ascii=False, indent=1)
    reply = repo.scout("hook", "agent", stdin=f"\ufeff\r\n{content}\r\n").json
    changed = reply["hookSpecificOutput"]["updatedInput"]
    assert {**changed, "prompt": changed["prompt"].partition("\n")[0]} == given


def test_with_no_alias_the_command_exits_0_and_runs_nothing_else(repo):
    repo.git("config", "help.autocorrect", "immediate")
    command = ADAPTERS["cursor"].hook_entry("preToolUse")["command"]
    ran = repo.run("sh", "-c", command)
    assert (ran.stdout, "is not a git command" in ran.stderr) == ("", True)


def test_when_the_hook_last_ran_and_kept_is_known(repo, session):
    assert last_activity(repo.path) == {}
    explore = session.launch(QUESTION)
    ran, kept = last_activity(repo.path)["claude"]
    assert kept is None
    explore.answers(ANSWER)
    later, kept = last_activity(repo.path)["claude"]
    assert later > ran
    assert kept >= later


def test_a_file_read_loads_next_to_nothing(repo, earlier):
    Session(repo).reads("shop/pay.py")
    given = {"file_path": "shop/pay.py"}
    message = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(repo.path)}
    stdin = json.dumps({**message, "tool_name": "Read", "tool_input": given})
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    ran = repo.run("scout", "hook", "agent", stdin=stdin, env=env, fresh=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert earlier in ran.stdout
    assert "_sqlite3" in loaded
    assert loaded.isdisjoint({"typing", "pathlib", "subprocess", "hashlib", "shutil"})
