import pytest

from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup.yaml_file import YamlFile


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
    "text", ["- a list", "repos: text", "a: 1\na: 2", "repos: [", "a: 1\n---\nb: 2"]
)
def test_what_cannot_be_edited_is_refused(text):
    with pytest.raises(Refusal, match="config"):
        YamlFile(text, "config").add(["repos"], [{"id": "x"}])
