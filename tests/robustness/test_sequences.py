"""Any order of what agents and people do, on a real repository, loses no scout and no edit."""

import itertools

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from tests.support import DOSSIER, FEATURE, REGISTRY, RUNTIME, Repo
from tests.verbs.agent import drafted, verb


class Session:
    def __init__(self, repo):
        self.repo = repo
        self.drafts, self.stored, self.edits = [], [], []
        self.staged_edits = 0

    def prep(self):
        self.drafts.append(
            drafted(self.repo, parent_session_id=f"s{len(self.drafts + self.stored)}")
        )

    def commit_a_draft(self):
        if self.drafts:
            self.stored.append(verb(self.repo, "commit", self.drafts.pop()).json["id"])

    def close(self):
        self.repo.scout("close", "checkout")

    def close_by_hand(self):
        self.repo.mark_done()
        self.repo.git("add", REGISTRY)

    def close_by_message(self):
        self.git_commit("feature:close checkout")

    def edit(self):
        self.edits.append(f"\nEdit {len(self.edits)}.\n")
        self.repo.write(DOSSIER, self.repo.read(DOSSIER) + self.edits[-1])

    def stage_edits(self):
        self.repo.git("add", DOSSIER)
        self.staged_edits = len(self.edits)

    def abort(self):
        self.repo.run("git", "commit", "-a", env={"GIT_EDITOR": "false"}, expect=None)

    def git_commit(self, message="Work"):
        ran = self.repo.run("git", "commit", "--allow-empty", "-m", message, expect=None)
        if ran.returncode:
            self.repo.shell(ran.suggested("archive"))
            self.repo.git("commit", "--allow-empty", "-m", message)

    def check(self):
        on_disk, committed = self.repo.read(DOSSIER), self.repo.git("show", f"HEAD:{DOSSIER}")
        assert all(on_disk.count(edit) == 1 for edit in self.edits)
        assert not any(edit in committed for edit in self.edits[self.staged_edits :])
        for scout_id in (*self.stored, *(draft["id"] for draft in self.drafts)):
            assert (self.repo.path / RUNTIME / f"{scout_id}.json").exists()


STEPS = ["prep", "commit_a_draft", "close", "close_by_hand", "close_by_message"]
STEPS += ["edit", "stage_edits", "abort", "git_commit"]
numbers = itertools.count()


@pytest.mark.parametrize("runner", ["git", "prek"])
@settings(
    max_examples=10,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(steps=st.lists(st.sampled_from(STEPS), min_size=10, max_size=16))
@example(steps=["prep", "commit_a_draft", "close_by_hand", "edit", "abort", "edit", "git_commit"])
def test_no_scout_and_no_edit_is_lost(tmp_path, runners, runner, steps):
    repo = Repo.create(tmp_path / f"repo-{next(numbers)}")
    repo.write(DOSSIER, "## Why\n")
    session = Session(runners.install(repo, runner))
    for step in ["prep", "commit_a_draft", *steps, "close", "git_commit"]:
        getattr(session, step)()
        session.check()
    archived = {name for name in repo.tracked() if name.startswith(f"{FEATURE}/scouts/")}
    assert archived == {f"{FEATURE}/scouts/{scout_id}.json" for scout_id in session.stored}
    repo.scout("ci")
