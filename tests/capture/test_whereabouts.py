"""An answer is kept for the code that its agent read, wherever that agent stood."""

import pytest

from tests.capture.loop import ANSWER
from tests.capture.sessions import Session
from tests.capture.support import QUESTION, places, stored
from tests.importing.transcripts import Claude
from tests.support import ENGINE, PAY, Repo


@pytest.fixture
def session(repo):
    return Session(repo)


@pytest.fixture
def monorepo(repo):
    for app in ("api", "web"):
        repo.write(f"apps/{app}/{ENGINE}", {})
        repo.write(f"apps/{app}/src/main.py", f"{app} = 1\n")
    repo.commit_all()
    return repo


def surveys_in(repo, folder):
    return stored(Repo(repo.path / folder))


@pytest.mark.parametrize(
    ("folder", "read", "meant"),
    [
        ("shop", ["shop/pay.py"], ["shop/pay.py:1"]),
        ("shop", ["pay.py"], ["pay.py:1"]),
        ("shop", [], []),
        ("shop", ["pay.py", "shop/pay.py"], []),
        (".", ["shop/pay.py"], []),
        (".", ["pay.py", "shop/pay.py"], ["pay.py:1"]),
        (".", [], ["pay.py:1"]),
    ],
)
def test_a_name_at_the_top_may_be_short_for_a_namesake(repo, session, folder, read, meant):
    repo.write("pay.py", "at_the_top = 1\n")
    repo.commit_all()
    session.folder = repo.path / folder
    explore = session.launch(QUESTION)
    for name in read:
        explore.reads(name)
    explore.answers("# Start\n\nIt starts at pay.py:1.")
    (survey,) = stored(repo)
    assert places(survey.report) == meant


@pytest.mark.parametrize("cited", ["src/main.py", "{top}/apps/web/src/main.py"])
def test_an_answer_about_another_project_is_kept_at_the_top(monorepo, session, cited):
    session.folder = monorepo.path / "apps/api"
    explore = session.launch(QUESTION)
    explore.reads("apps/web/src/main.py")
    explore.answers(f"# Start\n\nIt starts at {cited.format(top=monorepo.path)}:1.")
    assert surveys_in(monorepo, "apps/api") == []
    (survey,) = stored(monorepo)
    assert places(survey.report) == ["apps/web/src/main.py:1"]


def test_a_path_into_another_part_of_a_monorepo_is_no_place(monorepo, session):
    session.folder = monorepo.path / "apps/api"
    other = monorepo.write("src/main.py", "top = 1\nagain = 2\n")
    monorepo.write("apps/api/src/main.py", "api = 1\nagain = 2\n")
    session.launch(QUESTION).answers(f"# Start\n\nsrc/main.py:1 is called by {other}:2.")
    (survey,) = surveys_in(monorepo, "apps/api")
    assert places(survey.report) == ["src/main.py:1"]


def test_an_import_at_the_top_gives_each_project_its_answers(monorepo):
    web = monorepo.path / "apps/web/src/main.py"
    Claude(monorepo.path / "apps/api").says("# Api\n\nSee src/main.py:1.")
    Claude(monorepo.path / "apps/api").reads(web).says("# Web\n\nSee src/main.py:1.")
    assert len(monorepo.scout("import", "--json").json["imported"]) == 2
    assert [survey.title for survey in surveys_in(monorepo, "apps/api")] == ["Api"]
    assert [survey.title for survey in stored(monorepo)] == ["Web"]
    assert monorepo.scout("import", "--json").json["imported"] == []


@pytest.mark.parametrize("read", ["apps/web/src/main.py", "shop/pay.py"])
def test_a_read_elsewhere_takes_no_answer_from_its_own_project(monorepo, session, read):
    monorepo.write("apps/api/own.py", "own = 1\n")
    session.folder = monorepo.path / "apps/api"
    explore = session.launch(QUESTION)
    explore.reads(read)
    explore.answers("# Own\n\nIt starts at own.py:1.")
    (survey,) = surveys_in(monorepo, "apps/api")
    assert places(survey.report) == ["own.py:1"]


def test_a_private_survey_of_another_project_makes_its_reader_private(monorepo, session):
    monorepo.write("apps/api/.env", "PLAN=merger\n")
    session.folder = monorepo.path / "apps/api"
    session.launch(QUESTION).answers("# Plan\n\nsrc/main.py:1 follows `.env`.")
    session.folder = monorepo.path
    explore = session.launch(QUESTION)
    explore.runs(f"git scout show {surveys_in(monorepo, 'apps/api')[0].id}")
    explore.answers("# Again\n\nshop/pay.py:43 follows the plan.")
    assert [survey.private for survey in stored(monorepo)] == [True]


def test_a_file_that_was_read_and_is_gone_may_have_been_private(repo, session):
    secret = repo.write(".env", "PLAN=merger\n")
    explore = session.launch(QUESTION)
    explore.reads(".env")
    secret.unlink()
    explore.answers("# Plan\n\nshop/pay.py:42 follows PLAN=merger.")
    assert [survey.private for survey in stored(repo)] == [True]


@pytest.mark.parametrize("words", ["at {top}:1", "at pay.py:1, and not in shop/pay.py"])
def test_an_answer_may_tell_namesakes_apart(repo, session, words):
    top = repo.write("pay.py", "at_the_top = 1\n")
    explore = session.launch(QUESTION)
    explore.reads("shop/pay.py")
    explore.answers(f"# Start\n\nIt starts {words.format(top=top)}.")
    assert places(stored(repo)[0].report) == ["pay.py:1"]


@pytest.mark.parametrize("way", [".claude/worktrees/topic", "../topic"])
def test_a_relative_path_may_lead_into_another_work_tree(repo, session, way):
    repo.git("worktree", "add", "--detach", way)
    repo.write(f"{way}/shop/pay.py", PAY + "only_there = 1\n")
    explore = session.launch(QUESTION)
    explore.answers(f"# End\n\nIt ends at {way}/shop/pay.py:44.")
    (survey,) = stored(repo)
    assert places(survey.report) == ["shop/pay.py:44"]


@pytest.mark.parametrize("way", [".claude/worktrees/topic", "../topic"])
def test_an_answer_whose_work_tree_is_gone_is_kept_as_unsure(repo, session, way):
    repo.git("worktree", "add", "--detach", way)
    session.folder = (repo.path / way).resolve()
    explore = session.launch(QUESTION)
    explore.reads(f"{way}/shop/pay.py")
    repo.git("worktree", "remove", way)
    explore.answers(f"# Key\n\nIt is made at {session.folder}/shop/pay.py:42.")
    (survey,) = stored(repo)
    assert places(survey.report) == ["shop/pay.py:42"]
    assert "1 unsure" in repo.scout("show", survey.id).stdout


def test_a_tools_saved_output_is_no_other_repository(repo, session):
    saved = repo.write("../home/.claude/projects/-shop/session/tool-results/b1.txt", PAY)
    explore = session.launch(QUESTION)
    explore.reads(saved)
    explore.answers(ANSWER)
    (survey,) = stored(repo)
    assert not survey.private


@pytest.mark.parametrize(
    "command",
    ["for i in {id}; do git scout show $i; done", "echo {id} | xargs -n1 git scout show"],
)
def test_a_brief_whose_id_the_shell_works_out_may_be_a_private_one(repo, session, command):
    repo.write(".env", "PLAN=merger\n")
    session.launch(QUESTION).answers("# Plan\n\nshop/pay.py:42 follows `.env`.")
    explore = session.launch(QUESTION)
    explore.runs(command.format(id=stored(repo)[0].id))
    explore.answers("# Again\n\nshop/pay.py:43 follows the plan.")
    assert [survey.private for survey in stored(repo)] == [True, True]
