"""Any order of what agents and people do, on a real repository, loses no scout and no edit."""

import itertools

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from tests.support import DOSSIER, FEATURE, OUR_SETTINGS, REGISTRY, RUNTIME, Repo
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
    assert archived == {
        f"{FEATURE}/scouts/{scout_id}{suffix}"
        for scout_id in session.stored
        for suffix in (".json", ".evidence")
    }
    repo.scout("ci")


class Branches:
    """Work on branches and in work trees, with all the ways in which git deletes things."""

    def __init__(self, repo):
        repo.write(OUR_SETTINGS, {"archive_open_features": True})
        repo.commit_all()
        self.main = self.here = repo
        self.kept, self.deleted, self.shared = set(), set(), set()
        self.numbers = itertools.count()

    @property
    def branch(self):
        return self.here.git("branch", "--show-current").strip()

    def send(self):
        self.kept.add(self.here.ask("--branch"))

    def write_by_hand(self):
        """A scout that no command saw is safe from the next hook on."""
        name = f"hand-{next(self.numbers)}"
        self.here.add_scout(id=name, feature_slug=self.branch)
        self.kept.add(name)
        self.commit()

    def commit(self):
        self.here.write(f"work-{next(self.numbers)}.txt", "")
        self.here.commit_all()
        self.shared |= self.here.archived()

    def abort(self):
        self.here.run("git", "commit", "-a", "--allow-empty", env={"GIT_EDITOR": "false"}, expect=1)
        self.here.git("clean", "-fd")
        self.here.git("restore", ".")

    def discard(self):
        if scout_id := min(self.kept - self.shared, default=None):
            self.here.scout("discard", scout_id)
            self.forget(scout_id)

    def remove_a_file(self):
        for path in sorted((self.here.path / RUNTIME).glob("*.json")):
            if path.stem in self.kept - self.shared:
                path.unlink()
                self.forget(path.stem)
                self.commit()  # The hook erases its safe copy.
                return

    def forget(self, scout_id):
        self.kept.remove(scout_id)
        self.deleted.add(scout_id)

    def clean(self):
        self.here.git("clean", "-fdx")

    def new_branch(self):
        self.here.git("switch", "-c", f"branch-{next(self.numbers)}", "main")

    def new_work_tree(self):
        path = self.main.path.with_name(f"{self.main.path.name}-tree-{next(self.numbers)}")
        self.main.git("worktree", "add", "-b", path.name, path, "main")
        self.here = Repo(path)

    def rebase(self):
        self.here.git("rebase", "--force-rebase", "main")

    def leave(self):
        """Go back to the main branch, and remove the work tree if this is one."""
        if self.here is not self.main:
            self.main.git("worktree", "remove", self.here.path)
            self.here = self.main
        self.main.git("switch", "main")

    def delete_the_branch(self):
        branch = self.branch
        self.leave()
        if branch != "main":
            self.main.git("branch", "-D", branch)

    def squash(self):
        branch, archived = self.branch, self.here.archived()
        self.leave()
        self.main.git("merge", "--squash", branch)
        self.commit()
        assert archived <= self.main.archived()


GIT_STEPS = ["send", "write_by_hand", "commit", "abort", "discard", "remove_a_file", "clean"]
GIT_STEPS += ["new_branch", "new_work_tree", "rebase", "leave", "delete_the_branch", "squash"]


@settings(
    max_examples=12,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(steps=st.lists(st.sampled_from(GIT_STEPS), min_size=10, max_size=16))
@example(steps=["new_work_tree", "send", "send", "remove_a_file", "commit", "send", "squash"])
def test_no_scout_is_lost_or_brought_back_whatever_git_does(tmp_path, runners, steps):
    session = Branches(runners.install(Repo.create(tmp_path / f"repo-{next(numbers)}"), "git"))
    for step in ["new_branch", "send", *steps, "leave", "clean", "commit"]:
        getattr(session, step)()
        assert session.here.listed() == session.kept, step
    assert not any(
        scout_id in session.main.git("log", "--all", "-p") for scout_id in session.deleted
    )
    session.main.scout("ci")
