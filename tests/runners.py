"""The real hook runners, set up as a user would: from a git repository of this package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lefthook
import pytest

from scout_lifecycle.helpers import locks
from tests.support import CHECKOUT, Repo

RUNNERS = ("pre-commit", "prek", "lefthook", "husky", "git")
SHIPPED = ("scout_lifecycle", "hooks", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml")


def publish(path):
    """A repository of the package as it is now, uncommitted edits included."""
    source = Repo.empty(path)
    for name in SHIPPED:
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, path / name, ignore=shutil.ignore_patterns("*.pyc"))
        else:
            shutil.copy(CHECKOUT / name, path)
    source.commit_all("Publish")
    return source


class Runners:
    """Hook environments take a while to build, so all tests of a run share one folder of them."""

    def __init__(self, folder):
        self.folder = folder
        self.source = folder / "scout-lifecycle"
        self.env = {
            "PRE_COMMIT_HOME": str(folder / "pre-commit"),
            "PREK_HOME": str(folder / "prek"),
            "UV_CACHE_DIR": str(folder / "uv"),
            "UV_PYTHON": sys.executable,
            # The hooks then start lefthook itself, without the Python wrapper of its wheel.
            "LEFTHOOK_BIN": str(next(Path(lefthook.__path__[0]).glob("bin/*/lefthook*"))),
        }
        self._once("source", lambda: publish(self.source))
        self.rev = Repo(self.source).git("rev-parse", "HEAD").strip()

    def prepare(self, repo, runner):
        """Give the project what a user of this runner would have installed."""
        repo.env.update(self.env)
        if runner == "husky":
            self._once("husky", self._install_husky)
            programs = self.folder / "node_modules/.bin"
            repo.env["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"

    def init(self, repo, runner):
        self.prepare(repo, runner)
        ran = repo.scout("init", "--runner", runner, *self.flags(runner))
        if self.flags(runner):
            self._once(f"{runner}-environment", lambda: repo.run(runner, "install-hooks"))
        return ran

    def flags(self, runner):
        """Where the runner is to get the hooks, if it is one that does."""
        return (
            ("--repo", self.source, "--rev", self.rev) if runner in ("pre-commit", "prek") else ()
        )

    def adopt_config(self, repo):
        """Point a config that init wrote at our source, whose environment is built only once."""
        self.prepare(repo, "pre-commit")
        source = f"repo: {self.source}\n    rev: {self.rev}"
        config = repo.read(".pre-commit-config.yaml")
        repo.write(".pre-commit-config.yaml", re.sub(r"repo: .*\n +rev: .*", source, config))

    def install(self, repo, runner="pre-commit"):
        """Set the hooks up and commit their config. That commit runs none, which would be slow."""
        self.init(repo, runner)
        repo.git("add", "-A")
        repo.git("-c", f"core.hooksPath={os.devnull}", "commit", "--allow-empty", "-m", "Add hooks")
        return repo

    def _install_husky(self):
        if not shutil.which("npm"):
            pytest.skip("husky needs Node")
        install = ["npm", "install", "--silent", "--no-audit", "--prefix", self.folder, "husky@9"]
        subprocess.run(install, check=True)

    def _once(self, name, make):
        done = self.folder / f"{name}.done"
        if not done.exists():
            with locks.exclusive(self.folder / f"{name}.lock", wait=900):
                if not done.exists():
                    make()
                    done.touch()


def without_scout():
    """An environment whose PATH has the system's programs, and no `scout`."""
    folders = os.environ["PATH"].split(os.pathsep)
    return {"PATH": os.pathsep.join(f for f in folders if not Path(f, "scout").exists())}
