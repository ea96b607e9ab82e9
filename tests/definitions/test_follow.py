"""What a scout rests on, and what becomes of that."""

import sys

import pytest

from scout_lifecycle.anchors.code import Revision, WorkTree
from scout_lifecycle.anchors.follow import follow
from scout_lifecycle.anchors.make import make_anchors
from scout_lifecycle.anchors.model import Place, dumps
from scout_lifecycle.vcs.git import Git
from tests.definitions.support import (
    after,
    code_of,
    line_of,
    place_of,
    source,
    states,
    stored,
    whereabouts,
)

CART = source("""
    import os

    # Pays for an order.
    def pay(order):
        for attempt in range(3):
            key = new_key(order, attempt)
            send(key, order.total)
        return pay(order.rest)

    class Cart(Base):
        limit = 3

        def add(self, item):
            def check(): return item.price
            self.items.append(item)

        def close(self):
            pass
""")
PAY = CART[CART.index("def pay") : CART.index("class Cart")]
KEY = "key = new_key"
CONFIG = "".join(f"service{n}:\n  port: 80{n}\n  timeout: 30\n\n" for n in range(5))


def names(places=(), named=()):
    anchors = stored(code_of({"a.py": CART}), places, [("a.py", name) for name in named])
    return [anchor.name for anchor in anchors.definitions]


@pytest.mark.parametrize(
    ("fragment", "until", "expected"),
    [
        ("import os", None, ["(import)"]),
        ("# Pays", None, ["pay"]),
        ("limit", None, ["Cart.limit"]),
        ("class Cart", None, ["Cart"]),
        ("def check", None, ["Cart.add.check"]),
        ("def add", "self.items", ["Cart.add"]),
        ("self.items", "pass", ["Cart.add", "Cart.close"]),
        ("class Cart", "pass", ["Cart", "Cart.add", "Cart.close"]),
    ],
)
def test_a_place_rests_on_the_innermost_definition_of_each_line(fragment, until, expected):
    assert names([place_of("a.py", CART, fragment, until)]) == expected


def test_a_name_is_an_anchor_without_any_line():
    assert names(named=["Cart.close", "Cart.limit", "add", "os"]) == ["Cart.limit", "Cart.close"]


def test_a_class_changes_with_its_header_and_fields_but_not_with_its_methods():
    def state(old, new):
        return after("a.py", CART, CART.replace(old, new), "class Cart").verdicts[0].state

    assert state("pass", "return 1\n\n    def more(self): pass") == "unchanged"
    assert state("limit = 3", "limit = 4") == "changed"
    assert state("(Base)", "(Other)") == "changed"


def test_a_guard_above_the_line_changes_its_context():
    today = CART.replace("    for", "    if paid(order): return\n    for")
    followed = after("a.py", CART, today, KEY)
    assert (states(followed), whereabouts(followed)) == ([("pay", "changed")], ("same", 7, 7))
    assert followed.places[0].context_changed
    assert followed.is_stale


@pytest.mark.parametrize("line", ["# {}", '"""\n        {}\n        """'])
def test_a_line_that_is_commented_out_is_lost(line):
    cited = "key = new_key(order, attempt)"
    today = CART.replace(cited, line.format(cited))
    assert whereabouts(after("a.py", CART, today, KEY)) == ("lost", None, None)


def test_a_line_that_now_stands_twice_is_not_guessed():
    today = CART.replace("    return pay", "    key = new_key(order, attempt)\n    return pay")
    assert whereabouts(after("a.py", CART, today, KEY)) == ("lost", None, None)


def test_a_repeated_line_is_told_by_its_neighbours():
    steps = [f"    if step_{n}_fails():\n        return None\n" for n in range(4)]
    before = "def run():\n" + "".join(steps)
    today = "def run():\n" + "".join(steps[1:])
    anchors = stored(code_of({"a.py": before}), [Place("a.py", 3, 3), Place("a.py", 7, 7)])
    (followed,) = follow([anchors], code_of({"a.py": today}))
    assert [place.first for place in followed.places] == [None, 5]


def test_a_range_rests_on_all_its_lines():
    def after_edit(old, new):
        return whereabouts(after("a.py", CART, CART.replace(old, new), "for attempt", "send("))

    assert after_edit("    for", "    log()\n    for") == ("same", 6, 8)
    assert after_edit("        send", "        log()\n        send") == ("edited", 5, 8)


def test_a_range_may_start_with_a_comment_and_end_with_a_blank_line():
    anchors = stored(code_of({"a.py": CART}), [Place("a.py", 3, 9)])
    (followed,) = follow([anchors], code_of({"a.py": "import re\n" + CART}))
    assert (states(followed), whereabouts(followed)) == ([("pay", "unchanged")], ("same", 4, 10))


def test_a_renamed_definition_is_followed():
    followed = after("a.py", CART, CART.replace("pay(", "charge("), KEY)
    (verdict,) = followed.verdicts
    assert (verdict.state, verdict.today.name) == ("unchanged", "charge")
    assert whereabouts(followed) == ("same", 6, 6)


def test_a_trivial_method_follows_its_class_but_is_not_taken_for_its_like():
    renamed_class = after("a.py", CART, CART.replace("Cart", "Basket"), "pass")
    assert renamed_class.verdicts[0].today.name == "Basket.close"
    other = after("a.py", CART, CART.replace("def close", "def open"), "pass")
    assert states(other) == [("Cart.close", "removed")]


@pytest.mark.parametrize(
    ("moved", "state"), [(PAY, "unchanged"), (PAY.replace("3", "5"), "changed")]
)
def test_a_definition_is_followed_to_another_file(moved, state):
    files = {"a.py": CART.replace(PAY, ""), "b.py": moved, "c.py": "def pay(): return 0\n"}
    followed = after("a.py", CART, files, KEY)
    assert states(followed) == [("pay", state)]
    assert (followed.places[0].file, followed.places[0].first) == ("b.py", 3)


def test_of_two_copies_in_other_files_neither_is_chosen():
    files = {"a.py": "import os\n", "b.py": PAY, "c.py": PAY}
    assert states(after("a.py", CART, files, KEY)) == [("pay", "removed")]


def test_overloads_are_told_apart():
    def cart(*methods):
        return "class Cart {\n" + "".join(f"  void {method}\n" for method in methods) + "}\n"

    by_id, by_name = "add(int id) { put(id); }", "add(String name) { put(name); }"
    before = cart(by_id, by_name)
    today = cart("add(String name) { put(name); }", "add(int id) { check(); store(); }")
    (edited,) = after("A.java", before, today, "int id").verdicts
    (kept,) = after("A.java", before, today, "String").verdicts
    assert [(v.state, v.today.first) for v in (edited, kept)] == [("changed", 3), ("unchanged", 2)]


def test_a_method_does_not_hide_behind_its_copy_in_another_impl():
    method = "impl Size for Box<{}> {{\n  fn len(&self) -> usize {{ {} }}\n}}\n"
    before = method.format("A", 1) + method.format("B", 1)
    today = method.format("A", 2) + method.format("B", 1)
    assert states(after("a.rs", before, today, "fn len")) == [("Box.len", "changed")]


def test_a_statement_that_is_commented_out_is_not_unchanged():
    before = 'app.use("/api/*", cors())\napp.use(requireAuth)\napp.listen(80)\n'
    today = before.replace("app.use(requireAuth)", "/*\napp.use(requireAuth)\n*/")
    followed = after("app.js", before, today, "requireAuth")
    assert followed.verdicts[0].state != "unchanged"
    assert whereabouts(followed)[0] != "same"


def test_other_files_rest_on_the_block_around_the_place():
    def after_edit(today):
        followed = after("a.yml", CONFIG, today, "802")
        return followed.verdicts[0].state, followed.places[0].first

    assert after_edit("# Services\n" + CONFIG.replace("  ", "    ")) == ("unchanged", 11)
    assert after_edit(CONFIG.replace("802\n  timeout", "802\ntimeout")) == ("changed", 10)
    assert after_edit(CONFIG.replace("802", "443")) == ("changed", None)
    assert after_edit({"b.yml": "# Services\n" + CONFIG}) == ("unchanged", 11)


def test_a_file_that_was_edited_meanwhile_is_unsure_and_lends_no_name():
    code = code_of({"a.py": CART})
    anchors = make_anchors(code, [Place("a.py", 6, 6)], [], [], unsure={"a.py"})
    (followed,) = follow([anchors], code)
    assert (states(followed), whereabouts(followed)) == ([("", "unsure")], ("unsure", None, None))


@pytest.mark.parametrize("today", [CART + "\0", CART + "#" * 6_000_000], ids=["binary", "huge"])
def test_a_file_that_cannot_be_read_is_unsure(today):
    assert states(after("a.py", CART, today, KEY)) == [("pay", "unsure")]


def test_a_definition_that_is_half_written_is_not_called_removed():
    today = CART.replace("def pay(order):", "def pay(order, [")
    assert after("a.py", CART, today, KEY).verdicts[0].state == "unsure"


def test_a_comment_above_a_definition_has_it_for_its_context():
    (place,) = after("a.py", CART, CART.replace("range(3)", "range(5)"), "# Pays").places
    assert (place.first, place.context_changed) == (3, True)


@pytest.mark.parametrize(
    ("file", "opener", "closer"),
    [("a.lua", "--[[", "]]"), ("a.sql", "/*", "*/"), ("a.c", "#if 0", "#endif")],
)
def test_code_that_is_commented_out_whole_has_changed(repo, file, opener, closer):
    text = "void serve() {\n    guard(request, everything);\n}\n"
    anchors = committed(repo, file, text, "guard")
    repo.write(file, f"{opener}\n{text}{closer}\n")
    (followed,) = follow([anchors], work_tree(repo))
    assert followed.places[0].context_changed


def committed(repo, file, text, fragment):
    repo.write(file, text)
    repo.commit_all()
    return stored(work_tree(repo), [place_of(file, text, fragment)])


def work_tree(repo):
    return WorkTree(repo.path, Git(repo.path))


def test_the_old_blob_places_an_edited_line_and_changes_no_verdict(repo):
    anchors = committed(repo, "a.py", CART, KEY)
    repo.write("a.py", "\n" + CART.replace("order, attempt", "order"))
    (with_blob,) = follow([anchors], work_tree(repo))
    (without,) = follow([anchors], WorkTree(repo.path, None))
    assert with_blob.verdicts == without.verdicts
    assert (whereabouts(with_blob), whereabouts(without)) == (
        ("edited", 7, 7),
        ("lost", None, None),
    )


def test_the_edited_first_line_of_a_definition_is_still_its_first(repo):
    anchors = committed(repo, "a.py", "def pay(order, retries, timeout):\n    go()\n", "def pay")
    repo.write("a.py", "def pay(\n    order, retries, timeout, key\n):\n    go()\n")
    assert whereabouts(follow([anchors], work_tree(repo))[0]) == ("edited", 1, 1)


def test_a_removed_line_does_not_pass_for_a_new_one_like_it(repo):
    def checks(*cases):
        warning = (
            "    if {}:\n        found.append(\n            Warning(\n                {!r}))\n"
        )
        return "def check():\n" + "".join(warning.format(case, case.upper()) for case in cases)

    before = checks("is_null", "has_limit")
    repo.write("a.py", before)
    repo.commit_all()
    anchors = stored(work_tree(repo), [Place("a.py", 8, 8, "")])
    repo.write("a.py", checks("is_null", "is_symmetrical", "has_comment"))
    assert whereabouts(follow([anchors], work_tree(repo))[0]) == ("lost", None, None)


def test_the_old_blob_places_an_edited_block(repo):
    anchors = committed(repo, "a.yml", CONFIG, "802")
    repo.write("a.yml", "# Services\n" + CONFIG.replace("802", "803"))
    (followed,) = follow([anchors], work_tree(repo))
    assert (states(followed), whereabouts(followed)) == ([("", "changed")], ("edited", 11, 11))
    assert (followed.verdicts[0].today.first, followed.verdicts[0].today.last) == (8, 14)


def test_a_renamed_file_is_followed_in_the_work_tree_the_index_and_a_commit(repo):
    anchors = committed(repo, "cart.py", CART, KEY)
    repo.git("mv", "cart.py", "shop/basket.py")
    repo.write("shop/basket.py", "\n" + CART)
    repo.commit_all()
    git = Git(repo.path)
    for code in (work_tree(repo), Revision(repo.path, git, ""), Revision(repo.path, git, "HEAD")):
        (place,) = follow([anchors], code)[0].places
        assert (place.file, place.first) == ("shop/basket.py", line_of(CART, KEY) + 1)


def test_no_parser_loads_for_a_file_that_is_the_same_or_only_renamed(repo):
    anchors = committed(repo, "cart.py", CART, KEY)
    repo.git("mv", "cart.py", "basket.py")
    script = source("""
        import sys, pathlib
        from scout_lifecycle.anchors import code, follow, model
        here = pathlib.Path.cwd()
        tree = code.WorkTree(here, code.Git(here))
        (followed,) = follow.follow([model.loads(sys.argv[1])], tree)
        print(followed.places[0].file, "tree_sitter" in sys.modules)
    """)
    assert repo.run(sys.executable, "-c", script, dumps(anchors)).stdout == "basket.py False\n"


GARBLED = {
    "a.py": """
        class Cart:

            def pay(self):
                start(1)
                total = (self.
          net)
                send(total)

                finish(2)

            def close(self):
                other(3)
    """,
    "a.c": """
        int pay(int n) {
            start(1);
            FOR_EACH(n) OPEN
                send(n);
            }

            finish(2);
        }

        int close(void) {
            other(3);
        }
    """,
}


@pytest.mark.parametrize(
    ("file", "cited", "edited"),
    [("a.py", "start", "finish"), ("a.c", "start", "finish"), ("a.c", "finish", "start")],
)
def test_a_function_that_the_parser_cuts_short_still_changes_with_all_its_lines(
    file, cited, edited
):
    text = source(GARBLED[file])

    def state(old, new):
        return after(file, text, text.replace(old, new), cited).verdicts[0].state

    assert state(edited, "skip") != "unchanged"
    assert state("other", "skip") == "unchanged"


def test_a_definition_that_is_renamed_and_edited_is_removed_in_every_clone(repo):
    steps = "def pay(order):\n" + "".join(f"    step_{n}(order)\n" for n in range(9))
    today = steps.replace("pay", "charge").replace("step_8", "audit")
    anchors = committed(repo, "a.py", steps, "step_2")
    repo.write("a.py", today)
    (followed,) = follow([anchors], work_tree(repo))
    assert states(followed) == states(after("a.py", steps, today, "step_2")) == [("pay", "removed")]
