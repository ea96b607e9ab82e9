import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from scout_lifecycle.vcs import patches
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.worktrees import worktree
from tests.spikes.support import assert_nothing_left, user_state
from tests.support import CHECKOUT, PAY, Repo


def edited_files(repo, parent):
    git = Git(repo.path)
    with worktree(git, parent) as tree:
        # The same size, and within the second of the checkout: only the content tells.
        (tree.path / "shop/pay.py").write_text(PAY.replace("send", "post"))
        (tree.path / "shop/new.py").touch()
        patch = patches.changes(tree, git.env)
    return patches.apply(git, patch, dry_run=True)


@pytest.mark.parametrize(
    "command",
    [
        "config core.splitIndex true",
        "config core.ignoreStat true",
        "config core.autocrlf true",
        "config feature.manyFiles true",
        "config worktree.useRelativePaths true",
        "sparse-checkout set shop",
    ],
)
def test_under_the_users_settings(repo, stage, command):
    repo.git(*command.split())
    before = user_state(repo)
    assert edited_files(repo, stage.tmp) == ["shop/new.py", "shop/pay.py"]
    assert user_state(repo) == before
    assert_nothing_left(repo, stage)


def test_from_a_linked_worktree(repo, stage, tmp_path):
    repo.git("worktree", "add", "--detach", tmp_path / "linked")
    assert edited_files(Repo(tmp_path / "linked"), stage.tmp) == ["shop/new.py", "shop/pay.py"]
    assert len(repo.git("worktree", "list").splitlines()) == 2


def test_from_inside_a_submodule(repo, stage, tmp_path):
    outer = Repo.create(tmp_path / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", repo.path, "inner")
    outer.commit_all()
    for each in (Repo(outer.path / "inner"), outer):
        assert edited_files(each, stage.tmp) == ["shop/new.py", "shop/pay.py"]
    assert outer.status() == []


def test_many_at_once(repo, stage):
    with ThreadPoolExecutor(16) as pool:
        found = list(pool.map(lambda _: edited_files(repo, stage.tmp), range(32)))
    assert found == [["shop/new.py", "shop/pay.py"]] * 32
    assert_nothing_left(repo, stage)


def test_the_examples_in_the_manual_run(repo, stage):
    stage.replay("claude", "edit")
    manual = (CHECKOUT / "docs/spikes.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    helper, runner = (repo.run(sys.executable, "-c", code).stdout for code in examples)
    assert "+An idea" in helper
    assert runner.splitlines() == ["pool finished 0.09", "loop finished 0.09"]
    assert list((repo.path.parent / "trials").iterdir()) == []
