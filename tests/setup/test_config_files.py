from pathlib import Path

import pytest

from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup.config_files import YamlFile, parse


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "repos:\n  - id: x\n"),
        ("# only a comment", "# only a comment\nrepos:\n  - id: x\n"),
        ("---\n", "---\nrepos:\n  - id: x\n"),
        ("repos: []  # none\nz: 1\n", "repos:  # none\n  - id: x\nz: 1\n"),
        ("repos:\n# - old\n", "repos:\n  - id: x\n# - old\n"),
        ("repos: [{id: a}]\n", 'repos: [{id: a}, {"id": "x"}]\n'),
        ('{"repos": []}', '{"repos": [{"id": "x"}]}'),
        ("\ufeffrepos:\r\n    - id: a", "\ufeffrepos:\r\n    - id: a\r\n    - id: x\r\n"),
        ("repos:\n- a: 1\n\n# About z\nz: 1\n", "repos:\n- a: 1\n- id: x\n\n# About z\nz: 1\n"),
        (
            "repos:\n- a: |\n    b\n    # c\nz: 1\n",
            "repos:\n- a: |\n    b\n    # c\n- id: x\nz: 1\n",
        ),
        ("k: &k [1]\nrepos:\n- a: 1\n- b: *k\n", "k: &k [1]\nrepos:\n- a: 1\n- b: *k\n- id: x\n"),
        ("é: 🙂\nrepos:\n- a:\n...\n", "é: 🙂\nrepos:\n- a:\n- id: x\n...\n"),
    ],
)
def test_an_item_is_added_and_no_other_byte_changes(before, after):
    config = YamlFile(before, "config")
    config.add(["repos"], [{"id": "x"}])
    assert str(config) == after


@pytest.mark.parametrize(
    "text", ["[]", "- a list", "repos: text", "a: 1\na: 2", "repos: [", "a: 1\n---\nb: 2"]
)
def test_what_cannot_be_edited_is_refused(text):
    with pytest.raises(Refusal, match="config"):
        YamlFile(text, "config").add(["repos"], [{"id": "x"}])


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.json", '{"a":[1]}', '{"a":[1, "x"]}'),
        ("a.json", '{\n\t"a": [\n\t\t1\n\t]\n}', '{\n\t"a": [\n\t\t1,\n\t\t"x"\n\t]\n}'),
        (
            "a.jsonc",
            '{"a": [ // [\r\n  1 // one, \r\n]}',
            '{"a": [ // [\r\n  1, // one,\r\n  "x" \r\n]}',
        ),
        ("a.jsonc", '{"u": "//,]", /*,*/ "a": [1,],}', '{"u": "//,]", /*,*/ "a": [1, "x",],}'),
        ("a.toml", "a = [1]  # one\r\n\r\n[b]\r\n", 'a = [1, "x"]  # one\r\n\r\n[b]\r\n'),
        ("a.yml", "a: [1]  # one\n", 'a: [1, "x"]  # one\n'),
    ],
)
def test_adding_and_removing_in_each_format(name, before, after):
    config = parse(before, Path(name))
    config.add(["a"], ["x"])
    assert str(config) == after
    config.remove(["a", 1])
    assert str(config) == before


def test_a_table_follows_a_last_line_that_has_no_end():
    config = parse('[[repos]]\nid = "a"', Path("a.toml"))
    config.add(["repos"], [{"id": "x"}])
    assert str(config).split() == ["[[repos]]", "id", "=", '"a"', "[[repos]]", "id", "=", '"x"']


def test_removing_a_toml_table_keeps_the_comments_below_it():
    config = parse('[[repos]]\nid = "ours"\n\n# Lint\n[[repos]]\nid = "lint"\n', Path("a.toml"))
    config.remove(["repos", 0])
    assert str(config) == '# Lint\n[[repos]]\nid = "lint"\n'


@pytest.mark.parametrize(("name", "text"), [("a.json", "{,}x"), ("a.toml", "a = ")])
def test_a_broken_file_is_named_with_its_place(name, text):
    with pytest.raises(Refusal, match=f"{name} is not valid {name[2:].upper()} .*line 1"):
        parse(text, Path(name))


@pytest.mark.parametrize(("index", "rest"), [(0, "[y, z]"), (1, "[x, z]"), (2, "[x, y]")])
def test_any_item_of_a_yaml_flow_list_can_be_removed(index, rest):
    config = YamlFile("a: [x, y, z]  # three\n", "config")
    config.remove(["a", index])
    assert str(config) == f"a: {rest}  # three\n"
