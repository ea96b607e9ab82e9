"""Dated commits, scouts of them, and a terminal to run in."""

import os
import subprocess

from scout_lifecycle.evidence.records import check_draft
from scout_lifecycle.project import open_project
from tests.support import Repo, finding, report

BEFORE, SCOUTED, AFTER = (f"2020-0{month}-01T00:00:00Z" for month in (1, 2, 3))


def commit(repo, date=AFTER):
    repo.commit_all(env={"GIT_COMMITTER_DATE": date})
    return repo.git("rev-parse", "HEAD").strip()


def project_with(path, files):
    """A repository whose one commit is older than the scouts."""
    repo = Repo.empty(path / "project")
    for name, content in {".gitignore": ".aioson/runtime/\n.env\n", **files}.items():
        repo.write(name, content)
    commit(repo, BEFORE)
    return repo


def add_scout(repo, *claims, seen=False, **changes):
    """Store a scout of (file, line, quote) claims; if `seen`, as `scout commit` would."""
    findings = [finding(file=file, line=line, evidence=quote) for file, line, quote in claims]
    value = report(**{"completed_at": SCOUTED, "findings": findings, **changes})
    repo.add_scout(**value)
    if seen:
        _, record = check_draft(open_project(repo.path), value)
        repo.write(f".aioson/runtime/scout-evidence/{value['id']}.json", record)
    return value


def rows(repo, *arguments, **options):
    return repo.scout("evidence", "--json", *arguments, **options).json["findings"]


def states(repo, **options):
    return [(row["state"], row["file"], row["line"]) for row in rows(repo, **options)]


def at_terminal(repo, *command):
    import pty

    ours, theirs = pty.openpty()
    env = {**os.environ, **repo.env, "TERM": "xterm", "COLUMNS": "160"}
    with subprocess.Popen(command, cwd=repo.path, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        output = b""
        try:
            while chunk := os.read(ours, 65536):
                output += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    return output.decode()
