"""Real releases and real formatters, fetched by name through pip, npm and micromamba."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from typing import NamedTuple

from ruff import find_ruff_bin

from tests.support import CHECKOUT

CACHE = CHECKOUT / ".cache/definitions"
_OWN_ENVIRONMENT = dict(os.environ)  # A scratch HOME has none of pip's settings.
_LEFT_OUT = {"testdata", "__fixtures__", "tests", "tests.rs"}


class Pair(NamedTuple):
    suffix: str
    package: str
    old: str
    new: str
    folder: str  # the part of the package that is used

    def fetch(self, version):
        fetch = {".py": _wheel, ".ts": _npm_package}.get(self.suffix, conda_package)
        return fetch(self.package, version) / self.folder

    def copy(self, version, target):
        """Put one release's source files into a folder."""
        source = self.fetch(version)
        for path in source.rglob(f"*{self.suffix}"):
            name = path.relative_to(source)
            is_test = path.name.endswith(("_test.go", ".test.ts", ".test-d.ts"))
            if path.is_file() and not is_test and _LEFT_OUT.isdisjoint(name.parts):
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target / name)


def reformat(folder, suffix):
    """Run the language's formatter, set to a style that none of the packages has."""
    if suffix == ".py":
        style = ["--line-length=60", "--config=format.quote-style='single'"]
        command = [find_ruff_bin(), "format", "--isolated", "--no-cache", *style, "."]
    elif suffix == ".ts":
        style = ["--print-width=60", "--no-semi", "--arrow-parens=avoid", "--trailing-comma=none"]
        command = [npm_tools() / ".bin/prettier", "--no-config", "--write", *style, "."]
    elif suffix == ".go":
        command = [conda_package("gofumpt", "0.10.0") / "bin/gofumpt", "-w", "."]
    else:
        for path in folder.rglob("*.rs"):
            command = ["rustfmt", "--edition=2024", "--config=max_width=70"]
            done = subprocess.run(
                command, input=path.read_bytes(), capture_output=True, check=False
            )
            if done.stdout:
                path.write_bytes(done.stdout)
        return
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def conda_package(package, version):
    folder = CACHE / f"{package}-{version}"
    if not folder.exists():
        options = ["--quiet", "--yes", "--no-deps", "--channel=conda-forge", f"--prefix={folder}"]
        subprocess.run(["micromamba", "create", *options, f"{package}={version}"], check=True)
    return folder


def npm_tools():
    folder = CACHE / "npm-tools"
    if not folder.exists():
        packages = ["typescript@5.9.2", "prettier@3.6.2"]
        subprocess.run(["npm", "install", "--silent", f"--prefix={folder}", *packages], check=True)
    return folder / "node_modules"


def _wheel(package, version):
    folder = CACHE / f"{package}-{version}"
    if not folder.exists():
        options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--dest={folder}"]
        command = [sys.executable, "-m", "pip", "download", *options, f"{package}=={version}"]
        subprocess.run(command, check=True, env=_OWN_ENVIRONMENT)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            wheel.extractall(folder)
    return folder


def _npm_package(package, version):
    folder = CACHE / f"{package.replace('/', '-')}-{version}"
    if not (folder / "package").exists():
        folder.mkdir(parents=True, exist_ok=True)
        command = ["npm", "pack", "--silent", f"{package}@{version}"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            archive.extractall(folder, filter="data")
    return folder / "package"
