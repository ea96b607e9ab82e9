from tests.support import ARCHIVED


def hook_files(repo):
    """What `init` may change in the git folder."""
    git = repo.path / ".git"
    paths = [git / "config", *git.glob("hooks*"), *git.glob("hooks*/*")]
    return {path.relative_to(git): path.is_file() and path.read_bytes() for path in paths}


def assert_it_archives(repo):
    repo.add_scout()
    repo.commit_all("feature:close checkout")
    assert ARCHIVED in repo.tracked()
