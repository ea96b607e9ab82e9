"""An outline gives the same answers whether it parses a file whole or in pieces."""

import pytest

from scout_lifecycle.definitions import outline
from scout_lifecycle.definitions import source as parsing
from tests.definitions.support import source
from tests.support import CHECKOUT

PYTHON = source('''
    class Cart{n}(Base):
        """A cart.

        def ghost(): pass

    class Ghost: pass
        """

        limit: int = {n}

    {methods}
    if DEBUG:

        def trace{n}(): pass

    else:

        def trace{n}(): return 1


    def outer{n}():
        first = 1

    {methods}
        return first

''')
PYTHON_METHOD = "    @cached\n    def total{m}(self):\n        return {m}  # why\n\n# old\n\n"
TYPESCRIPT = source("""
    /*

    function ghost() {{}}

    */
    export class Cart{n} {{
      limit = {n}

    {methods}}}
    class Next{n} {{

    {methods}}}

    const text{n} = `

    function ghost() {{}}

    `

""")
TYPESCRIPT_METHOD = "  /** Sums. */\n  total{m}() {{\n    a({m})\n\n    return {m}\n  }}\n\n"


def large(template, method):
    methods = "".join(method.format(m=m) for m in range(110))
    return "".join(template.format(n=n, methods=methods) for n in range(2)).encode()


def answers(name, content):
    file = outline(name, content)
    around = [file.around(line) for line in range(1, len(file.lines) + 1, 7)]
    named = [found for word in ("total7", "trace1", "ghost", "limit") for found in file.named(word)]
    return [found and (found.name, found.lines, found.checksum) for found in around + named]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.py", large(PYTHON, PYTHON_METHOD)),
        ("a.ts", large(TYPESCRIPT, TYPESCRIPT_METHOD)),
        ("a.py", b"\n\n".join(path.read_bytes() for path in sorted(CHECKOUT.glob("*/vcs/*.py")))),
    ],
    ids=["python", "typescript", "our own code"],
)
def test_pieces_agree_with_the_whole(name, content, monkeypatch):
    assert len(content) > parsing._SMALLEST_FILE_TO_CUT
    in_pieces = answers(name, content)
    monkeypatch.setattr(parsing, "_SMALLEST_FILE_TO_CUT", len(content) + 1)
    assert in_pieces == answers(name, content)
    assert outline(name, content).named("ghost") == []


def test_one_method_of_a_large_file_is_found_in_a_small_part_of_it():
    content = large(PYTHON, PYTHON_METHOD)
    file = outline("a.py", content)
    assert file.around(300).name.startswith("Cart0.total")
    parsed = sum(end - start for spans in file._trees for start, end in spans)
    assert parsed < len(content) / 20


@pytest.mark.parametrize("padding", [b"", large(PYTHON, PYTHON_METHOD)], ids=["small", "large"])
def test_what_is_added_leaves_out_edits_locals_and_the_members_of_a_new_class(padding):
    old = source("""
        class Pay:
            def run(self): pass

        class Refund:
            def close(self): pass
    """)
    new = source("""
        import os
        LIMIT = 1

        class Pay:
            tries: int = 3

            async def run(self, more):
                def local(): pass

            def close(self): pass

        class Refund:
            def close(self): pass

        class Void:
            def run(self): pass
    """)
    before, today = (outline("a.py", padding + text.encode()) for text in (old, new))
    added = [today.added_at(found.line, before).name for found in today.additions(before)]
    assert added == ["LIMIT", "Pay.tries", "Pay.close", "Void"]


def test_a_new_member_is_found_in_a_large_file_also_when_its_class_has_a_new_header():
    padding = large(TYPESCRIPT, TYPESCRIPT_METHOD)
    old = b"class Pay {\n  run() {}\n}\n\nfunction send() {\n}\n"
    new = (
        b"export class Pay<T> extends Base {\n  run() {}\n  stop() {}\n}\n\n"
        b"function send() {\n  const key = 1\n}\n"
    )
    before, today = outline("a.ts", padding + old), outline("a.ts", padding + new)
    (addition,) = today.additions(before)
    assert today.added_at(addition.line, before).name == "Pay.stop"


def test_quoted_quotation_marks_open_no_string():
    quoted = b"""MARK = '\"\"\"'\n\n"""
    content = quoted + large(PYTHON, PYTHON_METHOD)
    file = outline("a.py", content)
    assert file.around(302).name.startswith("Cart0.total")
    assert ((0, len(content)),) not in file._trees


def test_a_class_s_own_lines_lack_its_methods_comments_and_docstring():
    text = source('''
        class Cart:
            """A cart."""
            url = "a#b"  # why

            def pay(self):
                pass
            limit = 3
    ''')
    lines = outline("a.py", text.encode()).own_lines("Cart", 1, 7)
    assert lines == {1: b"class Cart:", 3: b'    url = "a#b"', 7: b"    limit = 3"}


@pytest.mark.parametrize(
    "content",
    [b"def f(): pass\n\0", b"def f(): pass;" * 5_000, b"def f(): pass\n" * 150_000],
    ids=["binary", "minified", "huge"],
)
def test_a_file_that_no_person_wrote_is_not_parsed(content):
    assert outline("a.py", content).definitions == []


def test_code_may_nest_deeper_than_python_recurses():
    content = b"x = (" + b"a +\n" * 3_000 + b"a)\n"
    assert len(outline("a.py", content).around(2).tokens) > 6_000
