import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.runners import Runners
from tests.support import Repo, isolated_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    """Every test has its own HOME and git settings, and this environment's programs."""
    environment = isolated_environment(tmp_path / "home", Path(sys.executable).parent)
    for name in os.environ.keys() - environment.keys():
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def repo(tmp_path):
    """A project with one commit: a registry of two open features, and some code."""
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def runners(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return Runners((base.parent if base.name.startswith("popen-") else base) / "runners")


@pytest.fixture
def hooked(repo):
    """The project with our hooks under plain git, the quickest of the runners."""
    repo.scout("init", "--runner", "git")
    repo.commit_all("Add the hooks")
    return repo
