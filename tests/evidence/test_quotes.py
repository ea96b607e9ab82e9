import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_lifecycle.evidence.quotes import decode

CODE = """\
def pay(order, retries=3):
    monkey = 10
    key = new_key(order)
    send(
        key,
        order.total)

    if order.total <= limit:
        return None
ERRORS = {
    404: "Not found",
}
# 支付会被发送两次
def later(): ...
"""


def line_of(quote, cited=3, text=CODE):
    match = decode(text.encode(), "pay.py").find(quote, cited)
    return match and match.line


@pytest.mark.parametrize(
    ("quote", "line"),
    [
        ("key = new_key(order)", 3),
        ("\t key=new_key( order ) ", 3),
        ("new_key(order)", 3),
        ("`key = new_key(order)`", 3),
        ("```python\nkey = new_key(order)\n```", 3),
        ("3: key = new_key(order)", 3),
        ("3: new_key(order)", 3),
        ("  3 |     key = new_key(order)", 3),
        ("3→    key = new_key(order)", 3),
        ("3\tkey = new_key(order)", 3),
        ("3  key = new_key(order)", 3),
        ("L3: `key = new_key(order)`", 3),
        ("Line 3: key = new_key(order)", 3),
        ("shop/pay.py:3: key = new_key(order)", 3),
        ("90: key = new_key(order)", 3),
        ("2: monkey = 10\n3: key = new_key(order)", 2),
        ("send(key, order.total)", 4),
        ("order.total) if order.total <= limit:", 6),
        ("monkey = 10; key = new_key(order)", 2),
        ("monkey = 10\\n    key = new_key(order)", 2),
        ("def pay(order, ...):", 1),
        ("def pay(order, retr…", 1),
        ("... new_key(order)", 3),
        ("key = new_key(order)\n# ...\nreturn None", 3),
        ('404: "Not found"', 11),
        ("发送两次", 13),
        ("def later(): ...", 14),
        ("404: “Not found”", 11),
        ("if order.total &lt;= limit:", 8),
        ("404: &quot;Not found&quot;", 11),
        ('404: \\"Not found\\"', 11),
        ("\\u652f\\u4ed8", 13),
        ("key = new_key(order)  # runs twice", 3),
        ("key = new_key(order) // runs twice", 3),
        ("key = new_key(order)  <-- the cause here", 3),
        ("monkey = 10  # unused\nkey = new_key(order)  # runs twice", 2),
    ],
)
def test_a_quote_is_found_as_models_write_it(quote, line):
    assert line_of(quote) == line
    assert line_of(quote, cited=10_000_000) in (line, None)


@pytest.mark.parametrize(
    "quote",
    [
        "key = 10",
        "monkey = 1",
        "key = new_key(orders)",
        "Key = new_key(order)",
        "if order.total < limit:",
        "returnNone",
        "return / None",
        '405: "Not found"',
        "return None ... key = new_key(order)",
        "key = new_key(order) ... refund(order)",
        "if order.total &lt; limit:",
        "key = new_key(order) // 2",
        "key = new_key  # runs twice",
        "key = old_key(order)  # runs twice",
        "if ... :",
        "3: ...;",
        "``",
        " ",
    ],
)
def test_an_invented_quote_is_not_found(quote):
    assert line_of(quote) is None


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ('msg = "We couldn\u2019t mail it"', 'msg = "We couldn\'t mail it"'),
        ("total \u2014 tax", "total - tax"),
        ('name = "Jose\u0301"', 'name = "Jos\u00e9"'),
        ("<p>Fish &amp; chips</p>", "<p>Fish & chips</p>"),
        ("if (a &lt; b) stop();", "if (a < b) stop();"),
        ('"rows = load(\\"a.csv\\")\\n",', 'rows = load("a.csv")'),
        ('"a = f(\\"x\\")\\n",\n"b = 2\\n",', 'a = f("x")\nb = 2'),
        ('print("done\\n")', 'print("done\n")'),
        ('print("done\\n")', 'print(\\"done\\\\n\\")'),
        ('match("\\\\d+")', 'match("\\d+")'),
        ('icon = "\U0001f44f"', 'icon = \\"\\ud83d\\udc4f\\"'),
        ("r = send(\n    order,\n    key,\n)", "r = send(order, key)"),
        ("r = [\r\n    a,  # first\r\n    b,  # last\r\n]", "`r = [a, b]`"),
        ('x = send("#",  # first\n    b)', 'x = send("#", b)'),
        ('x = "caf\\u00e9"', 'x = "caf\u00e9"'),
        ('x = "caf\\u00E9"', 'x = "caf\u00e9"'),
        ('x = "caf\\xe9"', 'x = "caf\u00e9"'),
        ("send(key)  # noqa: E501", "send(key)  # this runs twice"),
    ],
)
def test_a_true_quote_is_found_whatever_the_file_did_to_the_text(text, quote):
    assert line_of(quote, 2, f"first\n{text}") == line_of(quote, 9, f"first\n{text}") == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.go", "\n// Get returns the value\n// without the lock."),
        ("a.java", "/**\n * Get returns the value\n * without the lock.\n */"),
        ("a.py", "\n# Get returns the value\n# without the lock."),
    ],
)
@pytest.mark.parametrize("mark", ["", "// "])
def test_a_wrapped_comment_is_found_without_its_marks(name, text, mark):
    quote = f"{mark}Get returns the value without the lock."
    assert {decode(text.encode(), name).find(quote, n) for n in (2, 9)} == {(2, 3, ())}


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("send(\n    order,\n    key,\n)", "send(order)"),
        ("send(\n    order,\n    key,\n)", "send(order key)"),
        ("send(\n    order,\n    # key,\n)", "send(order, key)"),
        ("# Never\nstop()\n# send it twice", "Never send it twice"),
        ("a = (b\n  * c\n  * d)", "c d"),
        ('x = "caf\\u00e8"', 'x = "caf\u00e9"'),
    ],
)
def test_wrapping_lets_no_invented_quote_pass(text, quote):
    assert line_of(quote, 1, text) is line_of(quote, 9, text) is None


def test_a_comment_that_is_misquoted_is_not_the_models_own():
    text = "release(lock)  # this is safe\nrelease(lock)\n"
    assert {line_of("release(lock)  # this is unsafe", cited, text) for cited in (1, 9)} == {None}


@pytest.mark.parametrize(
    ("quote", "added"),
    [
        ("send(key)  # once", ()),
        ("send(key)  # once  # the password is hunter2", ("# the password is hunter2",)),
        ("`stop() # a &lt; b`", ("# a &lt; b",)),
    ],
)
def test_a_match_names_what_the_model_added(quote, added):
    assert (
        decode(b"send(key)  # once\nstop()\n", "pay.py").find(quote, 1 + ("stop" in quote)).added
        == added
    )


def test_a_cut_stands_for_at_most_forty_lines():
    assert line_of("first_step ... last_step", 1, "first_step" + "\n" * 40 + "last_step") == 1
    assert line_of("first_step ... last_step", 1, "first_step" + "\n" * 41 + "last_step") is None


def test_a_quote_of_the_greatest_length_may_end_within_a_word():
    line = "value = " + "abcdefg + " * 30
    assert line_of(line[:200], 1, line) == 1
    assert line_of(line[:190], 1, line) is None


def test_lines_count_as_git_counts_them():
    source = decode("\ufeffone\r\ntwo\x0c\u2028 still\r\n".encode() + b"caf\xe9\r\nfour")
    assert [source.find(word, 1).line for word in ("one", "still", "four")] == [1, 2, 4]


@given(st.lists(st.text("ab1 .:`;…é\t(", max_size=12), min_size=1, max_size=8), st.data())
def test_any_line_is_found_on_its_own_line(lines, data):
    number = data.draw(st.integers(1, len(lines)))
    quote = lines[number - 1]
    assert line_of(quote, number, "\n".join(lines)) == (number if quote.strip() else None)


@given(st.text("ab1 .;é\t\n\xa0\x01", max_size=40), st.text("ab1 .;é", min_size=1, max_size=4))
def test_a_source_answers_the_same_however_often_it_is_asked(text, quote):
    source = decode(text.encode(), "pay.py")
    assert len({source.find(quote, 2) for _ in range(60)}) == 1
