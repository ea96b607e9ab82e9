"""Which edits leave a line as the scout saw it. The line that is cited has `@` before it."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from scout_lifecycle.evidence.following import follow, make_trace
from scout_lifecycle.evidence.lines import HashedLines
from scout_lifecycle.evidence.records import is_evidence_record
from scout_lifecycle.evidence.traces import Trace


def marked(text):
    """The content, and the line that has the mark, if one does."""
    line = text[: text.index("@")].count("\n") + 1 if "@" in text else None
    return text.replace("@", "").encode(), line


def assert_follows(before, after, name="a.py", height=1):
    (old, line), (new, expected) = marked(before), marked(after)
    trace = make_trace(HashedLines(old, name), line, line + height - 1)
    assert follow(HashedLines(old, name), trace) == line
    assert follow(HashedLines(new, name), trace) == expected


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


@pytest.mark.parametrize(
    ("name", "above", "opening", "closing"),
    [
        ("a.js", 'app.use("/api/*", cors())', "/*", "*/"),
        ("a.js", 'const all = "a /* b"', "/*", "*/"),
        ("a.js", "// matches /* too", "/*", "*/"),
        ("a.js", "const path = /[/*]/", "/*", "*/"),
        ("a.go", "const usage = `run /* now`", "/*", "*/"),
        ("a.ts", "start()", "stop(); /* for now", "*/"),
        ("a.jsx", "<div>", "{/*", "*/}"),
        ("a.c", "start();", "#if 0", "#endif"),
        ("a.py", '# Use """ here.', '"""', '"""'),
        ("a.py", 'mark = \'"""\'', '"""', '"""'),
        ("a.py", "text = r'''\nraw\n'''", "'''", "'''"),
        ("a.lua", "local a = 1", "--[[", "]]"),
        ("a.lua", "local a = b[c[1]]", "--[==[ b[c[1]]", "]==]"),
        ("a.hs", "{-# LANGUAGE Safe #-}", "{-", "-}"),
        ("a.rb", "start", "=begin", "=end"),
        ("a.pl", "start();", "=pod", "=cut"),
        ("a.ps1", "Start", "<#", "#>"),
        ("a.jl", "start()", "#=", "=#"),
        ("a.ml", "let product = (*)", "(*", "*)"),
        ("a.html", '<input accept="image/*">', "<!--", "-->"),
        ("a.html", "<p>", "{#", "#}"),
    ],
)
def test_a_line_in_a_new_block_comment_is_gone(name, above, opening, closing):
    before = f"{above}\n@verify(token)\nserve()\n"
    assert_follows(before, f"{above}\n{opening}\nverify(token)\n{closing}\nserve()\n", name)
    assert_follows(before, f"{above}\n{opening}\nold()\n{closing}\n@verify(token)\nserve()\n", name)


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


def test_a_new_copy_is_not_the_line_that_was_edited_between_its_old_neighbours():
    before = "load()\nlock()\n@verify(token)\nserve()\nunlock()\n"
    edited = before.replace("@verify(token)", "verify(None)")
    assert_follows(before, edited + "wait()\nlog()\nlock()\nverify(token)\nserve()\n")


def test_a_twin_in_another_layout_is_not_the_line():
    twin = "def read():\n    check(\n        user,\n    )  # slow\n"
    assert_follows(DELETE + twin, "def delete():\n    go()\n\n" + twin)


GUARDED = "def delete(u):\n    audit(u)\n    @require_admin(request.user)\n    drop(u)\n"
UNGUARDED = "def delete(u):\n    audit(u)\n    drop(u)\n"
EXPORT = "def export(u):\n    require_admin(request.user)\n    dump(u)\n"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.py", GUARDED, UNGUARDED + EXPORT),
        ("a.py", GUARDED, EXPORT + UNGUARDED),
        ("a.py", GUARDED, UNGUARDED.replace("delete(u)", "delete(u, why)") + EXPORT),
        ("a.py", GUARDED, UNGUARDED + GUARDED.replace("@", "").replace("delete", "purge")),
        ("a.py", GUARDED, "def delete(u):\n    purge(u)\n" + GUARDED.replace("delete", "purge")),
        ("a.py", GUARDED, GUARDED.replace("delete", "purge")),
        ("a.py", "go()\ndef a():\n  @lock()\n  x()", "go()\ndef b():\n  lock()\ndef a():\n  x()"),
        (
            "a.go",
            "func Get() {\n\t@mu.Lock()\n\tread()\n}\n",
            "func Get() {\n\tread()\n}\nfunc Put() {\n\tmu.Lock()\n\twrite()\n}\n",
        ),
        (
            "a.cs",
            "namespace N {\n class C {\n  void A() {\n   @Lock();\n  }\n }\n}",
            "namespace N {\n class C {\n  void A() {\n  }\n  void B() {\n   Lock();\n  }\n }\n}",
        ),
    ],
)
def test_a_line_in_another_function_is_the_same_only_with_its_neighbours(name, before, after):
    assert_follows(before, after, name)


ADMIN = "def f(u):\n  if u.admin:\n    log(u)\n    @grant(u)\n  done()\n"
OK = "@const ok = u.isAdmin\nuse(ok)"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.py", ADMIN, ADMIN.replace("  @grant", "grant")),
        ("a.py", ADMIN, ADMIN.replace("  @grant", "note()\n  grant")),
        ("a.py", ADMIN, ADMIN.replace("  @grant", "else:\n    grant")),
        ("a.py", ADMIN.replace("  @grant", "@grant"), ADMIN.replace("@", "")),
        ("a.py", "if a:\n  x()\n  for u in b:\n    @go(u)", "if a:\n  x()\nfor u in b:\n  go(u)"),
        ("a.py", ADMIN, ADMIN.replace("  ", "\t")),
        ("a.py", ADMIN, "class A:\n  " + ADMIN.replace("\n", "\n  ")),
        ("a.py", ADMIN, ADMIN.replace("@grant(u)", "with lock:\n      @grant(u)")),
        ("a.py", ADMIN, ADMIN.replace("    log", "# log")),
        ("a.yml", "dev:\n  a: 1\n  @debug: true", "dev:\n  a: 1\ndebug: true"),
        ("a.yml", "on:\n  - push\n  @- tag", "on:\n- push\n@- tag"),
        ("a.js", "if (a) {\n  @go()\n}", "if (a) {\n@go()\n}"),
        ("a.js", OK, "const ok = u.isAdmin\n  || true\nuse(ok)"),
        ("a.js", OK, "const ok = u.isAdmin // why\n  // for now\n  .not\nuse(ok)"),
        ("a.js", OK, "@const ok = u.isAdmin\n++count\nuse(ok)"),
        ("a.js", "@ok = a\n  && b", "ok = a\n  || c\n  && b"),
        ("a.js", "@ok = a\n  && b", "@ok = a\n  // why\n  && b"),
        ("a.py", "@ok = u.admin", "ok = (\n    u.admin\n    or True\n)"),
        ("a.sql", "@WHERE id = 1\nLIMIT 1", "WHERE id = 1\nOR true\nLIMIT 1"),
        ("a.md", "@Steps", "@Steps\n- one"),
        ("a.sh", "@rm -rf /tmp/build", "rm -rf / tmp/build"),
        ("a.sh", "@rm -rf /tmp/build", "  @rm  -rf\t/tmp/build  # old"),
        ("bin/clean", "#!/bin/sh\n@rm -rf /tmp/build", "#!/bin/sh\nrm -rf / tmp/build"),
        ("ci/Dockerfile.dev", "@RUN rm *.o", "RUN rm * .o"),
        ("Makefile", "clean:\n\t@rm *.o", "clean:\n\trm * .o"),
    ],
)
def test_layout_is_a_change_only_where_it_has_a_meaning(name, before, after):
    assert_follows(before, after, name)


LINES = st.lists(st.text("ab1 #,()\"'\\/*é\t", max_size=10), min_size=1, max_size=12)


@given(LINES, LINES, st.sampled_from(["a.py", "a.js"]))
@example(["/", "/"], [""], "a.py")
def test_any_line_is_known_again_and_its_trace_fits_a_record(lines, others, name):
    old, other = (HashedLines("\n".join(text).encode(), name) for text in (lines, others))
    for line in old.numbers:
        trace = make_trace(old, line, line)
        assert is_evidence_record(f'{{"version": 2, "findings": [":{trace}"]}}'.encode())
        assert Trace.parse(str(trace)) == trace
        assert follow(old, trace) == line
        assert follow(other, trace) in (None, *other.numbers)
