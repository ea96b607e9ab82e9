TWO = "a: one way | b: another"


def spike(repo, *arguments, approaches=TWO, **options):
    return repo.scout("spike", approaches, "--json", *arguments, **options)


def results(repo, *arguments, **options):
    return spike(repo, *arguments, **options).json["results"]


def user_state(repo):
    """All of the user's that a spike must leave as it was."""
    work = {name: data for name, data in repo.snapshot().items() if "/runtime/" not in name}
    return work, (repo.path / ".git/index").read_bytes(), repo.git("show-ref", "--head")


def assert_nothing_left(repo, stage):
    assert repo.git("worktree", "list", "--porcelain").count("worktree ") == 1
    assert not (repo.path / ".git/worktrees").exists()
    assert not (repo.path / ".git/scout-spike.json").exists()
    assert list(stage.tmp.iterdir()) == []
    assert stage.survivors() == []
