"""The hook ids, under the real pre-commit."""

import json
import os

import pytest

from tests.runners import without_scout
from tests.support import ARCHIVED, DOSSIER, ID, REGISTRY, RUNTIME, Repo, report
from tests.verbs.agent import prep_flags

CONFIG = ".pre-commit-config.yaml"


@pytest.fixture
def team(repo, runners):
    return runners.install(repo)


def use_hooks(repo, runners, *hooks):
    repo.write(
        CONFIG, {"repos": [{"repo": str(runners.source), "rev": runners.rev, "hooks": hooks}]}
    )
    repo.git("add", CONFIG)


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_the_remedy_runs_for_someone_who_has_only_the_runner(repo, runners, runner):
    runners.install(repo, runner).env.update(without_scout())
    repo.add_scout(confidence="High")
    repo.write(f"{RUNTIME}/broken.json", "{")
    blocked = repo.commit_all(expect=1)
    assert f"{ID}.json:21:3: confidence" in blocked.output
    assert repo.shell("command -v scout", expect=None).returncode
    repo.shell(blocked.suggested("--fix"))
    repo.shell(blocked.suggested("discard"))
    repo.commit_all()


def test_the_advisory_shows_and_does_not_block(team):
    path = team.add_scout(feature_slug=None, completed_at="2020-01-01T00:00:00Z")
    os.utime(path, (0, 0))
    assert "scouts_directory_pruning" in team.commit_all().output
    assert path.exists()


def test_the_three_steps_work_as_separate_ids(team, runners):
    use_hooks(
        team, runners, *({"id": f"scout-{step}"} for step in ("validate", "archive", "doctor"))
    )
    team.add_scout()
    team.add_scout(id="bad", status="fine")
    team.mark_done()
    team.commit_all(expect=1)
    assert not (team.path / ARCHIVED.replace(ID, "bad")).exists()
    team.scout("discard", "bad")
    team.commit_all()
    assert (ARCHIVED in team.tracked(), team.status()) == (True, [])


def test_all_files_enforces_validity_and_writes_nothing(team):
    team.add_scout()
    team.mark_done()
    team.git("commit", "-am", "Close", "--no-verify")
    before = team.snapshot()
    assert "archive_pending" in team.run("pre-commit", "run", "--all-files").stdout
    assert (team.snapshot(), team.status()) == (before, [])
    team.write(ARCHIVED.replace(ID, "bad"), report(id="bad", status="fine"))
    team.git("add", "-A")
    team.git("commit", "-m", "Bad", "--no-verify")
    assert "bad.json:20:3" in team.run("pre-commit", "run", "--all-files", expect=1).stdout


def test_the_verbs_run_in_the_manual_stage(team, runners):
    def manual(hook, *args):
        use_hooks(team, runners, {"id": hook, "args": ["--json", *args]})
        output = team.run("pre-commit", "run", "--hook-stage", "manual", hook).stdout
        return json.JSONDecoder().raw_decode(output, output.index("{"))[0]

    path = manual("scout-prep", *prep_flags())["output_path"]
    team.write(path, report())
    assert manual("scout-commit", f"--input={path}")["committed"]


def test_doctor_names_hooks_that_are_configured_and_not_installed(team, tmp_path):
    team.git("clone", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone", team.env)
    assert clone.scout("doctor", "--json").codes == ["hooks_not_installed"] * 2
    clone.run("pre-commit", "install", "--hook-type=pre-commit")
    clone.shell(clone.commit_all().suggested("init"))
    assert (clone.scout("doctor", "--json").codes, clone.status()) == ([], [])


def test_where_the_runners_patch_cannot_be_looked_for_no_tracked_file_is_changed(repo):
    repo.write(DOSSIER, "## Why\n")
    repo.mark_done()
    repo.commit_all()
    repo.add_scout()
    before = repo.snapshot()
    ran = repo.scout(
        "hook", "archive", env={"PRE_COMMIT": "1", "GIT_INDEX_FILE": ".git/index"}, expect=2
    )
    assert (repo.snapshot(), repo.status()) == (before, [])
    repo.shell(ran.suggested("archive"))
    assert f"M  {DOSSIER}" in repo.status()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_does_the_main_job(repo, runners, tmp_path, source):
    runners.prepare(repo, "pre-commit")
    target = f"git+{runners.source.as_uri()}"
    if source == "wheel":
        repo.run("uv", "build", "--out-dir", tmp_path / "dist", runners.source)
        (target,) = (tmp_path / "dist").glob("*.whl")
    repo.run("uv", "venv", tmp_path / "venv")
    repo.run("uv", "pip", "install", "--python", tmp_path / "venv", target)
    repo.env["PATH"] = f"{tmp_path / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
    repo.scout("init", "--agent", "claude")
    assert (runners.rev if source == "git" else "repo: local") in repo.read(CONFIG)
    repo.add_scout(confidence="High")
    repo.commit_all(expect=1)
    repo.run(tmp_path / "venv/bin/python", "-m", "scout_lifecycle", "validate", "--fix")
    repo.mark_done()
    repo.commit_all()
    assert {ARCHIVED, DOSSIER, REGISTRY} <= set(repo.tracked())
    repo.scout("init", "--runner", "git")
    assert "hook pre-commit" in repo.read(".git/hooks/scout-pre-commit")
