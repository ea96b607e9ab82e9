"""The shortcuts that the hooks take to start quickly."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_lifecycle.helpers import quick_json
from scout_lifecycle.vcs.git import Git

_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@given(_VALUES)
def test_json_is_written_and_read_as_by_the_standard_library(value):
    assert quick_json.dumps(value) == json.dumps(value)
    assert quick_json.loads(json.dumps(value, ensure_ascii=False).encode() + b"\r\n") == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("text", ['{"a": "é"}', ' {"a": "é"}'])
def test_json_is_read_in_any_encoding(text, encoding):
    assert quick_json.loads(text.encode(encoding)) == {"a": "é"}


@pytest.mark.parametrize("content", [b"", b"{", b'{"a": }', b'"\\x"', b"{} {}", b"\xff"])
def test_bad_json_is_a_value_error_before_the_package_is_loaded(repo, content):
    script = (
        "from scout_lifecycle.helpers import quick_json\n"
        f"try: quick_json.loads({content!r})\n"
        "except ValueError: print('refused')"
    )
    assert repo.run(sys.executable, "-c", script).stdout == "refused\n"


def test_a_git_that_was_started_early_does_not_answer_from_an_old_index(repo):
    repo.write("new.txt", "new")
    git, specs = Git(repo.path), [":0:shop/pay.py", ":0:new.txt"]
    git.start_oids_early()
    assert git.oids(specs) == [repo.git("rev-parse", "HEAD:shop/pay.py").strip(), None]
    git.start_oids_early()
    git.run("add", "new.txt")
    assert None not in git.oids(specs)


def test_a_file_read_loads_no_slow_module(repo):
    repo.add_scout()
    repo.commit_all()
    script = "from scout_lifecycle.__main__ import scout; scout()"
    hook = (sys.executable, "-X", "importtime", "-c", script, "hook", "agent")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo.path / "shop/pay.py")}}
    for session in range(10):  # The first calls make the index, which takes more.
        event = {"hook_event_name": "PostToolUse", "session_id": str(session), **read}
        ran = repo.run(*hook, stdin=json.dumps({**event, "cwd": str(repo.path)}))
        loaded = {line.rpartition("| ")[2].strip() for line in ran.stderr.splitlines()}
        if "scout_lifecycle.reading.catch_up" not in loaded:
            break
    assert "<scout-offer>" in json.loads(ran.stdout)["hookSpecificOutput"]["additionalContext"]
    assert loaded & {"re", "json", "typing", "pathlib", "subprocess"} == set()
