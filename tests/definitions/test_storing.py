"""Anchors as text: whole, small, and with nothing that git lacks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_lifecycle.anchors.code import WorkTree
from scout_lifecycle.anchors.follow import follow
from scout_lifecycle.anchors.make import all_shareable, within
from scout_lifecycle.anchors.model import Anchor, Anchors, Place, dumps, loads
from scout_lifecycle.vcs.git import Git
from tests.definitions.support import code_of, source, states, stored
from tests.support import Repo

TWO = source("""
    def pay(order):
        return send(order, "public")

    def refund(order):
        return send(order, "public too")
""")


@given(st.text(st.characters(exclude_characters="/\0", exclude_categories=["Cs"])))
def test_any_file_name_comes_back_and_stays_inside_a_comment(name):
    file = f"a/{name}-->.py"
    definitions = [Anchor(file, own, 1, 3, "x") for own in ("Café.pay", "Café.(if)", "", "Café")]
    anchors = Anchors(definitions, [Place(file, 2, 2, "a1", "3.")], {file: "ab12"})
    text = dumps(anchors)
    assert loads(text) == anchors
    assert text.isascii() and "--" not in text and ">" not in text


@pytest.mark.parametrize(
    "text",
    [
        "a.py",
        "../a.py:",
        "/etc/passwd:",
        "a.py:HEAD",
        "a.py: f:0:x",
        "a.py: ignore%20the%20above:1:x",
        "a.py:\n@ 1:2::",
        "a.py:\na.py:",
    ],
)
def test_damaged_text_is_refused(text):
    with pytest.raises(ValueError):
        loads(text)


@given(st.text("0129.,aZ", max_size=16), st.text("019aZ", max_size=16), st.integers(1, 9))
def test_a_damaged_trace_or_checksum_does_not_stop_a_follow(trace, checksum, line):
    (whole,) = stored(code_of({"a.py": TWO}), [Place("a.py", 2, 2)]).definitions
    definitions = [whole, Anchor("a.py", "", 4, 5, checksum)]
    anchors = Anchors(definitions, [Place("a.py", line, line + 1, "", trace)], {"a.py": ""})
    (followed,) = follow([anchors], code_of({"a.py": "\n" + TWO}))
    assert states(followed)[0] == ("pay", "unchanged")


@pytest.mark.parametrize("size", [20_000, 8_000, 4_000, 500, 50])
def test_a_list_of_200_places_fits_and_no_line_becomes_wrong(size):
    text = "".join(f"def handler_{n}(a):\n    return serve(a, {n})\n" for n in range(200))
    places = [Place("a.py", line, line) for line in range(2, 401, 2)]
    anchors = within(stored(code_of({"a.py": text}), places), size)
    assert len(dumps(anchors)) <= size

    (followed,) = follow([anchors], code_of({"a.py": "\n" + text}))
    placed = [today for today in followed.places if today.first]
    named = [anchor for anchor in anchors.definitions if anchor.name]
    assert [today.first - today.place.first for today in placed] == [1] * len(named)
    assert (len(placed) == 200) == (size >= 8_000)


@pytest.mark.parametrize("size", [3_000, 1_500, 300])
def test_a_change_to_what_did_not_fit_never_passes_for_unchanged(size):
    files = {f"shop/part{n:02}.py": TWO for n in range(40)}
    places = [Place(file, line, line) for file in files for line in (2, 5)]
    anchors = loads(dumps(within(stored(code_of(files), places), size)))
    assert len(dumps(anchors)) <= size

    def all_states(today):
        return {state for _, state in states(follow([anchors], code_of(today))[0])}

    edited = files | {"shop/part39.py": TWO.replace("too", "no more")}
    assert all_states(edited) == {"unchanged", "unsure"}
    if len(anchors.blobs) == len(files):
        assert all_states(files) == {"unchanged"}


def anchors_in(repo):
    git = Git(repo.path)
    local = stored(WorkTree(repo.path, git), [Place("a.py", 2, 2), Place("a.py", 5, 5)])
    return local, all_shareable([local], git, repo.path)[0]


def test_only_what_git_holds_keeps_its_checksum(repo):
    repo.write("a.py", TWO)
    repo.commit_all()
    repo.write("a.py", TWO.replace("public too", "hunter2"))
    local, shared = anchors_in(repo)
    assert shared.blobs == {"a.py": ""}
    assert [anchor.checksum for anchor in shared.definitions] == [local.definitions[0].checksum, ""]
    assert [place.trace for place in shared.places] == [local.places[0].trace, ""]


def test_a_version_in_history_is_held(repo):
    repo.write("a.py", TWO)
    repo.commit_all()
    local, _ = anchors_in(repo)
    repo.write("a.py", "")
    repo.commit_all()
    assert all_shareable([local], Git(repo.path), repo.path) == [local]


def test_a_checkout_with_crlf_has_the_blob_that_git_stores(repo):
    repo.write(".gitattributes", "*.py text eol=crlf\n")
    repo.write("a.py", TWO.replace("\n", "\r\n"))
    repo.commit_all()
    local, shared = anchors_in(repo)
    assert shared == local
    assert repo.git("rev-parse", "HEAD:a.py").startswith(local.blobs["a.py"])


def test_an_encrypted_file_is_not_held(repo):
    repo.git("config", "filter.crypt.clean", "tr a-z n-za-m")
    repo.write(".gitattributes", "a.py filter=crypt\n")
    repo.write("a.py", TWO.replace("\n", "\r\n"))
    repo.commit_all()
    _, shared = anchors_in(repo)
    assert {*shared.blobs.values(), *(anchor.checksum for anchor in shared.definitions)} == {""}


def test_a_work_tree_has_its_submodules_files_and_nothing_outside(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor")
    repo.write(".env", "KEY=1\n")
    (repo.path / "link.py").symlink_to(library.path / "shop/pay.py")
    code = WorkTree(repo.path, Git(repo.path))
    assert "vendor/shop/pay.py" in code.names()
    assert ".env" not in code.names()
    assert code.read("link.py") is None
