"""Real repositories and real processes, for the tests, the demo and the benchmarks."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

CHECKOUT = Path(__file__).parent.parent
CASES = Path(__file__).parent / "cases"
CLEAN = (CASES / "reports/clean.json").read_bytes()

ID = "scout-checkout-2026-12-01-a1b2c3"
RUNTIME = ".aioson/runtime/scouts"
REGISTRY = ".aioson/context/features.md"
FEATURE = ".aioson/context/features/checkout"
DOSSIER = f"{FEATURE}/dossier.md"
ARCHIVED = f"{FEATURE}/scouts/{ID}.json"
RECORD = f"{FEATURE}/scouts/{ID}.evidence"
OUR_SETTINGS = ".aioson/config/scout-lifecycle.json"
ENGINE = ".aioson/config/scout-engine.json"
BULLET = (
    f"- {ID}: Where can a payment be sent twice? → Make the key once in pay.py, "
    "before the retry loop. (confidence: high, 1 findings)"
)

OPEN_REGISTRY = """\
# Features

| slug | status | started | completed |
|---|---|---|---|
| checkout | in_progress | 2026-11-20 | — |
| search | in_progress | 2026-11-28 | — |
"""
# The clean report's finding is on line 42.
PAY = "".join(f"step_{n} = {n}\n" for n in range(1, 42)) + "key = new_key(order)\nsend(key)\n"

# Installing hook environments needs the machine's route to a package index, and nothing else.
_KEPT = (
    "PIP_",
    "UV_",
    "SSL_",
    "NPM_CONFIG_",
    "NODE_EXTRA_CA",
    "REQUESTS_CA",
    "TMPDIR",
    "SYSTEMROOT",
)


def isolated_environment(home, programs):
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        "[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n"
    )
    kept = {k: v for k, v in os.environ.items() if k.startswith(_KEPT) or "PROXY" in k.upper()}
    return {
        **kept,
        "HOME": str(home),
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "true",
    }


@contextmanager
def own_home(folder):
    """A HOME and git settings in this folder, and this environment's programs."""
    environment = isolated_environment(folder / "home", Path(sys.executable).parent)
    with mock.patch.dict(os.environ, environment, clear=True):
        yield environment


@contextmanager
def scratch_folder():
    """For a script: a temporary folder, and from then on a `HOME` and git settings of its own."""
    with tempfile.TemporaryDirectory(prefix="scout-") as name:
        folder = Path(name).resolve()
        environment = isolated_environment(folder / "home", Path(sys.executable).parent)
        os.environ.clear()
        os.environ.update(environment)
        yield folder


def report(**changes):
    """The clean report with some keys changed. None removes a key."""
    changed = {**json.loads(CLEAN), **changes}
    return {key: value for key, value in changed.items() if value is not None}


def finding(**changes):
    return {**report()["findings"][0], **changes}


class Ran(subprocess.CompletedProcess):
    @property
    def output(self):
        """In the order in which git prints them: a hook's words come before git's own."""
        return self.stderr + self.stdout

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def codes(self):
        return [problem["code"] for problem in self.json["problems"]]

    def suggested(self, word):
        """The command in backticks that holds this word, as a shell would be given it."""
        return next(line for line in re.findall("`([^`]+)`", self.output) if word in line)

    @property
    def code(self):
        """The error code of a refusal."""
        return self.json["error"]["code"]


def _text(output):
    return io.TextIOWrapper(io.BytesIO(output), "utf-8", "surrogateescape").read()


class Repo:
    forks = None  # Only pytest sets it, so the demo and the benchmarks start real processes.

    def __init__(self, path, env=None):
        self.path = Path(path)
        self.env = env or {}

    @classmethod
    def empty(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q")
        return repo

    @classmethod
    def create(cls, path):
        repo = cls.empty(path)
        repo.write(".gitignore", ".aioson/runtime/\n.env\n")
        repo.write(REGISTRY, OPEN_REGISTRY)
        repo.write("shop/pay.py", PAY)
        repo.commit_all("Start")
        return repo

    def copy(self, path):
        shutil.copytree(self.path, path, symlinks=True, ignore=shutil.ignore_patterns("*.sample"))
        copy = Repo(path, dict(self.env))
        copy.git("update-index", "-q", "--refresh")  # The index knows files by inode and time.
        return copy

    def run(self, *command, expect=0, cwd=".", env=None, stdin="", fresh=False):
        """Run a program. `expect` is its exit status; None takes any.

        Under pytest, `scout` runs in a process that has it loaded, also where git or a shell starts
        it. A test of how it starts, or of its limits, asks for `fresh`.
        """
        words = [str(word) for word in command]
        folder = self.path / cwd
        environment = {**os.environ, **self.env, **(env or {})}
        given = stdin.encode(errors="surrogateescape")
        done = None
        if self.forks and not fresh:
            environment = self.forks.reachable_from(environment)
            done = self.forks.run(words, folder, environment, given)
        if done is None:
            done = subprocess.run(
                words, cwd=folder, env=environment, input=given, capture_output=True, timeout=600
            )
        ran = Ran(words, done.returncode, _text(done.stdout), _text(done.stderr))
        assert "Traceback (most recent call last)" not in ran.output, ran.output
        assert expect in (None, ran.returncode), f"{command} gave {ran.returncode}:\n{ran.output}"
        return ran

    def scout(self, *arguments, **options):
        return self.run("scout", *arguments, **options)

    def shell(self, line, **options):
        return self.run("sh", "-c", line, **options)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout

    def write(self, name, content):
        """Write bytes, text, or a value as JSON."""
        if not isinstance(content, bytes | str):
            content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def add_scout(self, **changes):
        """Store a report in the runtime folder."""
        value = report(**changes)
        return self.write(f"{RUNTIME}/{value['id']}.json", value)

    def ask(self, *flags, **changes):
        """Send a scout through prep, validate and commit, and return its id."""
        answer = self.write("../answer.json", report(**changes))
        question = ("--question", "Where can a payment be sent twice?", "--scope-paths", "shop")
        ran = self.scout("run", "--json", *question, *flags, "--agent-command", f"cat '{answer}'")
        return ran.json["id"]

    def listed(self, **options):
        """The ids that `scout list` gives."""
        return {scout["id"] for scout in self.scout("list", "--json", **options).json["scouts"]}

    def archived(self, revision="HEAD"):
        """The ids of the reports in a commit's archive."""
        names = (name for name in self.tracked(revision) if "/context/" in name)
        return {Path(name).stem for name in names if name.endswith(".json")}

    def mark_done(self, slug="checkout", name=REGISTRY):
        """Close a feature as a person does: by editing its row."""
        self.write(name, self.read(name).replace(f"| {slug} | in_progress", f"| {slug} | done"))

    def commit_all(self, message="Change", **options):
        self.git("add", "-A")
        return self.run("git", "commit", "--allow-empty", "-m", message, **options)

    def status(self):
        return self.git("-c", "core.quotePath=false", "status", "--porcelain", "-uall").splitlines()

    def tracked(self, revision="HEAD"):
        return self.git("ls-tree", "-r", "-z", "--name-only", revision).split("\0")[:-1]

    def snapshot(self):
        """Every file of the work tree, ignored ones too, with its bytes."""
        paths = (p for p in self.path.rglob("*") if p.is_file() and ".git" not in p.parts)
        # Any hook may note which reports have a safe copy.
        paths = (p for p in paths if p.name not in (".scout-folder-id", ".scout-copied"))
        return {p.relative_to(self.path).as_posix(): p.read_bytes() for p in paths}
