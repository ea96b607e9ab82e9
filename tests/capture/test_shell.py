"""Which files and briefs an agent's shell command shows it."""

import pytest

from scout_lifecycle.scouting.shell import briefs_shown, files_shown


@pytest.fixture
def root(tmp_path):
    for name in ("a.py", "shop/a.py", "shop/pay.py", "shop/my notes.md"):
        path = tmp_path / "root" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return (tmp_path / "root").resolve()


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("cat a.py missing.py shop", ["a.py"]),
        ("nl -ba shop/pay.py | sed -n '1,80p'", ["shop/pay.py"]),
        ("cd shop && head -n 5 a.py; tail 'my notes.md'", ["shop/a.py", "shop/my notes.md"]),
        ("bash -lc 'cd shop && cat a.py'", ["shop/a.py"]),
        ("cat \\\n a.py\nls shop/pay.py", ["a.py"]),
        ("cat a.py > shop/a.py", ["a.py"]),
        ("cat shop/my\\ notes.md", ["shop/my notes.md"]),
        ("cat a.py 2>/dev/null", ["a.py"]),
        ("cat <<END > a.py\nit's open\nEND", []),
        ("pytest a.py | tail", []),
        ("echo cat a.py", []),
    ],
)
def test_the_files_that_a_command_prints(root, command, names):
    assert files_shown(command, str(root)) == [str(root / name) for name in names]


@pytest.mark.parametrize(
    ("command", "ended_in", "names"),
    [
        ("cd shop && cat a.py", "shop", ["shop/a.py"]),
        ("cd .. && cat a.py", ".", ["a.py"]),
        ("(cd shop && cat a.py)", ".", ["shop/a.py"]),
        ("cd ../elsewhere && cat a.py", ".", []),  # The agent has put the shell back.
    ],
)
def test_where_the_folder_is_the_one_after_the_command(root, command, ended_in, names):
    shown = files_shown(command, str(root / ended_in), has_moved=True)
    assert shown == [str(root / name) for name in names]


@pytest.mark.parametrize(
    ("command", "ids"),
    [
        ("git scout show one", ["one"]),
        ("git -C .. scout show --json one | head; .venv/bin/scout show 'two' 2>&1", ["one", "two"]),
        ("sh -c 'git scout show one'", ["one"]),
        ('git scout show ""', []),
        ('git scout show "$id"; git scout show $(cat ids)', ["*", "*"]),
        ("git scout list; git show one; echo 'scout show one'", []),
    ],
)
def test_the_briefs_that_a_command_opens(command, ids):
    assert briefs_shown(command) == ids
