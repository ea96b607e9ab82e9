import os
from contextlib import closing

import pytest
from hypothesis import settings

from tests.forks import Forks
from tests.runners import Runners
from tests.support import Repo, own_home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since some tests wait for a lock or a deadline."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    with own_home(tmp_path):
        yield
        monkeypatch.undo()  # What a test has set must be undone before the rest.


@pytest.fixture(scope="session", autouse=True)
def forks(tmp_path_factory):
    if not hasattr(os, "fork"):
        yield
        return
    with own_home(tmp_path_factory.mktemp("forks")) as environment:
        Repo.forks = Forks(environment)
    with closing(Repo.forks):
        yield


@pytest.fixture(scope="session")
def repo_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    with own_home(folder):
        return Repo.create(folder / "repo")


@pytest.fixture(scope="session")
def hooked_template(tmp_path_factory, repo_template):
    folder = tmp_path_factory.mktemp("template")
    with own_home(folder):
        repo = repo_template.copy(folder / "repo")
        repo.scout("init", "--runner", "git")
        repo.commit_all("Add the hooks")
    return repo


@pytest.fixture
def repo(tmp_path, request):
    """A project with one commit: a registry of two open features, and some code."""
    # A test that asks for both gets one project, so the choice of the template is made here.
    template = "hooked_template" if "hooked" in request.fixturenames else "repo_template"
    return request.getfixturevalue(template).copy(tmp_path / "repo")


@pytest.fixture
def hooked(repo):
    """The project with our hooks under plain git, the quickest of the runners."""
    return repo


@pytest.fixture(scope="session")
def runners(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    with own_home(tmp_path_factory.mktemp("publish")):
        return Runners((base.parent if base.name.startswith("popen-") else base) / "runners")
