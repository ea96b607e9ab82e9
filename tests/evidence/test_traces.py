"""Which edits leave a line as the scout saw it. The line that is cited has `@` before it."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_lifecycle.evidence.records import is_record
from scout_lifecycle.evidence.traces import Lines, Trace, lines_today


def marked(text):
    """The content, and the line that has the mark, if one does."""
    line = text[: text.index("@")].count("\n") + 1 if "@" in text else None
    return text.replace("@", "").encode(), line


def assert_follows(before, after, name="a.py", height=1):
    (old, line), (new, expected) = marked(before), marked(after)
    trace = Lines(old, name).trace(line, line + height - 1)
    assert Lines(old, name).follow(Trace(trace)) == line
    assert Lines(new, name).follow(Trace(trace)) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("@send(key, total)", "\n@\tsend( key,total )\r\n"),
        ("@send(key)", "\ufeff@send(key)"),
        ("@send(key)", "@send(key)  # twice # really"),
        ("@send(key)  # once", "@send(key)  # once  # noqa"),
        ('@send("#1")', '@send("#1")  # twice'),
        ("@send(key, total)", "@send(\n    key,\n    total,\n)"),
        ("@send(key, total)", "@send(\n    key,  # the new one\n    total,\n)"),
        ("@due = price + tax", "@due = (\n    price\n    + tax\n)"),
        ("send(\n    @key,\n    total,\n)", "@send(key, total)"),
        ("send(\n    key,\n    @total,\n)", "@send(key, total)"),
        ("send(\n    key,\n    @total,\n)", "send(\n    key,\n    @total,\n    tax,\n)"),
        ("# Keys are made\n@# once for each\n# order.", "@# Keys are made once\n# for each order."),
    ],
)
def test_layout_and_a_comment_at_the_end_are_no_change(before, after):
    assert_follows(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("@limit = 30", "limit = 30 // 2"),
        ("@limit = 30", "rate_limit = 30"),
        ("@limit = 30", "limit = 30,"),
        ("@verify(token)", "if debug: verify(token)"),
        ("start()  # first\n@verify(token)", "start()  # first verify(token)"),
        ("#\n@verify(token)", "# verify(token)"),
        ("@verify(token)", '"""\nverify(token)\n"""'),
        ("@# verify(token)", "verify(token)"),
        ("@send(key)  # safe", "send(key)  # safe no more"),
        ('@text = ", ".join(parts)', 'text = ",".join(parts)'),
        ("@return value", "returnvalue"),
        ("@due = price + tax * 2", "due = (\n    price + tax\n) * 2"),
        ("send(\n    @key,\n    total,\n)", "send(key, tax, total)"),
    ],
)
def test_any_other_edit_is(before, after):
    assert_follows(before, after)


@pytest.mark.parametrize(
    ("name", "after"),
    [
        ("a.ts", "@verify(token) // twice"),
        ("a.ts", "@verify(token) /* twice */"),
        ("a.ts", "verify(token) /* never */ && false"),
        ("a.ts", "/*\nverify(token)\n*/"),
        ("a.ts", "// verify(token)"),
        ("a.sql", "@verify(token) -- twice"),
        ("a.c", "verify(token) --count"),
        ("a.html", "<!--\nverify(token)\n-->"),
        ("Makefile", "@verify(token) # twice"),
    ],
)
def test_comments_are_those_of_the_files_language(name, after):
    assert_follows("@verify(token)", after, name)


def test_every_line_of_a_longer_quote_counts():
    assert_follows("@lock()\nsend(key)", "@lock()  # first\n\nsend(key)", height=2)
    assert_follows("@lock()\nsend(key)", "lock()\n# send(key)", height=2)
    assert_follows("@lock()\nsend(key)", "lock()\nunlock()\nsend(key)", height=2)


DELETE = "def delete():\n    @check(user)\n    go()\n\n"
READ = "def read():\n    check(user)\n    stop()\n\n"
UNMARKED = DELETE.replace("@", "")


@pytest.mark.parametrize(
    "after",
    [
        READ + DELETE,
        DELETE,
        READ,
        READ.replace("read", "list") + DELETE + READ,
        DELETE.replace("(user)", "(user)  # slow") + READ,
        UNMARKED.replace("(user)", "(admin)") + READ,
        UNMARKED.replace("(user)", "(admin)") + READ + READ.replace("read", "list"),
        UNMARKED.replace("delete", "purge") + DELETE + READ,
        UNMARKED.replace("delete", "purge") + UNMARKED.replace("(user)", "(admin)") + READ,
    ],
)
def test_a_twin_is_not_the_line(after):
    assert_follows(DELETE + READ, after)


def test_a_twin_in_another_layout_is_not_the_line():
    twin = "def read():\n    check(\n        user,\n    )  # slow\n"
    assert_follows(DELETE + twin, "def delete():\n    go()\n\n" + twin)


LINES = st.lists(st.text("ab1 #,()\"'\\/*é\t", max_size=10), min_size=1, max_size=12)


@given(LINES, LINES, st.sampled_from(["a.py", "a.js"]))
def test_any_line_is_known_again_and_its_trace_fits_a_record(lines, others, name):
    old, other = (Lines("\n".join(text).encode(), name) for text in (lines, others))
    for line in old.numbers:
        trace = old.trace(line, line)
        assert is_record(f'{{"version": 2, "findings": [":{trace}"]}}'.encode())
        assert old.follow(Trace(trace)) == line
        assert other.follow(Trace(trace)) in (None, *other.numbers)


def test_the_hooks_check_reads_one_file(tmp_path):
    traces = [Lines(b"start()\nsend(key)\n", "a.py").trace(line, line) for line in (1, 2)]
    (tmp_path / "a.py").write_text("\nstart()\n# send(key)\n")
    assert lines_today(str(tmp_path / "a.py"), traces) == [2, None]
    assert lines_today(str(tmp_path), traces) == [None, None]


def test_the_hooks_check_imports_nothing_else_of_ours():
    program = "import sys, scout_lifecycle.evidence.traces; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert [name for name in modules if name.count(".") > 1 and "scout" in name] == [
        "scout_lifecycle.evidence.traces"
    ]
    assert not {"subprocess", "rapidfuzz"} & {*modules}
