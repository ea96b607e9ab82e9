"""In every language, layout and comments are no change, and meaning is."""

import pytest

from scout_lifecycle.definitions import outline
from tests.definitions.support import after, line_of, source, states, whereabouts

# The file, the name of the definition that calls `send`, and the code before and after a formatter.
SAMPLES = [
    (
        "a.py",
        "Cart.pay",
        "class Cart:\n  def pay(self, a):\n    '''Old.'''\n    x = (a +\n      1)\n"
        "    send('k', x)\n",
        "class Cart:\n    def pay(\n        self,\n        a,\n    ):\n        x = a + 1  # why\n"
        '        send(\n            "k",\n            x,\n        )\n',
    ),
    (
        "a.js",
        "pay",
        "export const pay = a => {\n  const x = {'n': a}\n  send('k', x)\n}\n",
        '/** Pays. */\nexport const pay = (a) => {\n  const x = { n: a };\n\n  send("k", x);\n};\n',
    ),
    (
        "a.ts",
        "Cart.pay",
        "class Cart {\n  @log()\n  pay(a: 'x' | 'y') {\n    send('k', a)\n  }\n}\n",
        'class Cart {\n  @log()\n  pay(\n    a:\n      | "x"\n      | "y",\n  ) {\n'
        '    send("k", a);\n  }\n}\n',
    ),
    (
        "a.tsx",
        "Pay",
        "function Pay() {\n  send('k')\n  return <b id='a'>Pay now</b>\n}\n",
        'function Pay() {\n\n  send("k");\n  return (\n    <b id="a">\n'
        "      Pay now\n    </b>\n  );\n}\n",
    ),
    (
        "a.go",
        "Cart.Pay",
        'package a\nfunc (c *Cart[T]) Pay() {\n  x := 1; y := 2\n  send("k", x, y)\n}\n',
        "package a\n\n// Pays.\nfunc (c *Cart[T]) Pay() {\n\tx := 1\n\ty := 2\n"
        '\tsend(\n\t\t"k", x, y,\n\t)\n}\n',
    ),
    (
        "a.rs",
        "Cart.pay",
        "impl<T> Pay for Cart<T> {\n  #[inline]\n  fn pay(&self) {\n"
        '    send("k", |x| x + 1);\n  }\n}\n',
        "impl<T> Pay for Cart<T> {\n    /// Pays.\n    #[inline]\n    fn pay(&self) {\n"
        '        send("k", |x| {\n            x + 1\n        });\n    }\n}\n',
    ),
    (
        "A.java",
        "Cart.pay",
        'class Cart {\n  void pay() {\n    send("k");\n  }\n}\n',
        'class Cart\n{\n    void pay()\n    {\n        send( "k" ); // why\n    }\n}\n',
    ),
    (
        "a.c",
        "pay",
        '#ifdef X\nstatic int *pay(void) {\n  send("k");\n}\n#endif\n',
        '#ifdef X\nstatic int*\npay(void)\n{\n\tsend("k"); /* why */\n}\n#endif\n',
    ),
    (
        "a.cpp",
        "shop.Cart.pay",
        'namespace shop {\ntemplate<class T> void Cart<T>::pay() {\n  send("k");\n}\n}\n',
        'namespace shop {\ntemplate <class T>\nvoid Cart<T>::pay()\n{\n    send("k");\n}\n}\n',
    ),
    (
        "a.cs",
        "Shop.Cart.Pay",
        'namespace Shop {\nclass Cart {\n  void Pay() {\n    send("k");\n  }\n}\n}\n',
        "namespace Shop\n{\n  class Cart\n  {\n    void Pay()\n    {\n"
        '      send("k");\n    }\n  }\n}\n',
    ),
    (
        "a.rb",
        "Shop.Cart.pay",
        "module Shop\nclass Cart\ndef pay a\nsend 'k', a\nend\nend\nend\n",
        'module Shop\n  class Cart\n    # Pays.\n    def pay(a)\n      send("k", a)\n'
        "    end\n  end\nend\n",
    ),
    (
        "a.php",
        "Cart.pay",
        "<?php\nclass Cart {\n  function pay() {\n    send('k', [1]);\n  }\n}\n",
        '<?php\n\nclass Cart\n{\n    function pay()\n    {\n        send("k", [1,]);\n    }\n}\n',
    ),
    (
        "deploy",
        "pay",
        "#!/usr/bin/env bash\npay() {\nif true; then\nsend k; fi\n}\n",
        "#!/usr/bin/env bash\n\npay() {\n  if true\n  then\n    send \\\n      k # why\n  fi\n}\n",
    ),
]
each_language = pytest.mark.parametrize(
    ("file", "name", "before", "formatted"), SAMPLES, ids=[sample[0] for sample in SAMPLES]
)


@each_language
def test_a_formatter_changes_nothing_and_the_line_is_found(file, name, before, formatted):
    followed = after(file, before, formatted, "send")
    line = line_of(formatted, "send")
    assert (states(followed), whereabouts(followed)) == (
        [(name, "unchanged")],
        ("same", line, line),
    )


@each_language
def test_crlf_and_a_byte_order_mark_change_nothing(file, name, before, formatted):
    saved = "\ufeff" + before.replace("\n", "\r\n")
    assert states(after(file, before, saved, "send")) == [(name, "unchanged")]


# Surveys hold such checksums. A new grammar or rule that alters one calls unchanged code changed.
STORED = {
    "a.py": "eH5ir02A7ogaIX",
    "a.js": "h0u2FURj7oCjR6",
    "a.ts": "buTtA2tg7JE6ZU",
    "a.tsx": "KvIYjDWq7EWDKG",
    "a.go": "fezmW5Nd7JfcKG",
    "a.rs": "oi6rAtRd7dpLx5",
    "A.java": "v3jbI17d7JCfKG",
    "a.c": "yAhwMw7d7JCfR6",
    "a.cpp": "YbyXtV4d7JU2KG",
    "a.cs": "v3jbI17d7JCfKG",
    "a.rb": "tw9ZvVRdRxx6ur",
    "a.php": "JhYmZr0d7JR7KG",
    "deploy": "Rc330xqSqmCmR6",
}


@each_language
def test_a_checksum_is_the_one_that_was_stored(file, name, before, formatted):
    (definition,) = outline(file, before.encode()).named(name)
    assert definition.checksum == STORED[file]


@each_language
def test_an_edit_is_a_change(file, name, before, formatted):
    assert states(after(file, before, formatted.replace("send", "post"), "send")) == [
        (name, "changed")
    ]


@pytest.mark.parametrize(
    ("file", "before", "today"),
    [
        ("a.py", "def f():\n  if a:\n    b()\n    c()\n", "def f():\n  if a:\n    b()\n  c()\n"),
        ("a.py", "def f(): return (a,)\n", "def f(): return (a)\n"),
        ("a.py", "def f(): return x[a,]\n", "def f(): return x[a]\n"),
        ("a.py", "def f(): return (a + b) * c\n", "def f(): return a + b * c\n"),
        ("a.py", "def f(): return g((a, b))\n", "def f(): return g(a, b)\n"),
        ("a.py", "def f(): return g()\n", "def f(): return g\n"),
        ("a.py", "def f(): pass\n", "@login_required\ndef f(): pass\n"),
        ("a.py", "def f(): return 'a b'\n", "def f(): return 'a  b'\n"),
        ("a.py", "def f(): return '{a}'\n", "def f(): return f'{a}'\n"),
        ("a.py", "def f(): return 'a'\n", "def f(): return b'a'\n"),
        ("a.py", "def f(): return ['a', 'b']\n", "def f(): return ['a' 'b']\n"),
        ("a.py", "def f(): return f'{a:>3}'\n", "def f(): return f'{a:>4}'\n"),
        ("a.py", "def f(): return 1.0\n", "def f(): return 1\n"),
        ("a.js", "function f() { [, a] = b }\n", "function f() { [a] = b }\n"),
        ("a.js", "function f() { return a }\n", "function f() { return\n a }\n"),
        ("a.js", "function f() { g('a') }\n", "function f() { g(a) }\n"),
        ("a.js", "function f() { g(`a ${b}`) }\n", "function f() { g(`c ${b}`) }\n"),
        ("a.js", "const f = () => a\n", "const f = () => { a }\n"),
        ("a.js", "const f = () => ({a})\n", "const f = () => {a}\n"),
        ("a.js", "function f() { if (a); b() }\n", "function f() { if (a) b() }\n"),
        ("a.js", "function f() {}\n", "export function f() {}\n"),
        ("a.rs", "fn f() { g() }\n", "fn f() { g(); }\n"),
        ("a.rs", "fn f() {}\n", "#[cfg(test)]\nfn f() {}\n"),
        ("a.c", "int f() { g('a'); }\n", 'int f() { g("a"); }\n'),
        ("a.c", "int f() { for (;a;) b(); }\n", "int f() { for (a;;) b(); }\n"),
        ("a.rb", "def f\n  g('a\\n')\nend\n", 'def f\n  g("a\\n")\nend\n'),
        ("a.sh", "f() { rm $a b; }\n", 'f() { rm "$a b"; }\n'),
        ("a.sh", "f() { a | b; }\n", "f() { a & b; }\n"),
        ("a.sh", "f() { cat <<E\nx $a\nE\n}\n", "f() { cat <<E\ny $a\nE\n}\n"),
    ],
)
def test_a_small_sign_that_has_meaning_is_a_change(file, before, today):
    assert states(after(file, before, today, "f")) == [("f", "changed")]


@pytest.mark.parametrize(
    ("before", "today"),
    [
        ("x = 'a' 'b'\n", 'x = "ab"\n'),
        ("x = 'it\\'s \\xAB'\n", 'x = u"it\'s \\xab"\n'),
        ("x = 0XFF, .50\n", "x = (0xff, 0.5)\n"),
        ("x = f'{a+b}'\n", 'x = f"{a + b}"\n'),
        ("class x(): pass\n", "class x:\n    pass\n"),
    ],
)
def test_another_spelling_is_no_change(before, today):
    assert states(after("a.py", before, today, "x")) == [("x", "unchanged")]


def test_names_hold_no_code_and_no_text_of_a_string():
    text = source("""
        app.get("/secret-path", () => {})
        declare module "secret-module" {}
        const routes = { "secret key": () => 1 }
        class A { ["secret" + 1]() {} }
        'secret directive'
    """)
    names = [found.name for found in outline("a.ts", text.encode()).definitions]
    assert names[:4] == ["(app)", "(declare)", "routes", "routes.(statement)"]
    assert "secret" not in " ".join(names)
