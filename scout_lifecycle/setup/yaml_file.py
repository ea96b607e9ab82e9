"""Edit a user's YAML. ruamel.yaml finds the place and writes our part; no other byte changes.

Dumping the whole document would keep its comments, but re-indent and re-wrap it.
"""

import io
import json
import textwrap
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode

from scout_lifecycle.helpers import text
from scout_lifecycle.problems import Refusal

Keys = Sequence[str | int]


class YamlFile:
    def __init__(self, content: str, name: str) -> None:
        self._name = name
        self._bom = "\ufeff" if content.startswith("\ufeff") else ""
        self._text = content.removeprefix("\ufeff")
        self._end = text.line_end(content)
        self.value = self._load(self._text)

    def __str__(self) -> str:
        return self._bom + self._text

    def get(self, *keys: str | int) -> Any:
        value: Any = self.value
        for key in keys:
            value = value[key] if key in _keys_of(value) else None
        return value

    def add(self, keys: Keys, addition: dict[str, Any] | list[Any]) -> None:
        """Add entries to the mapping, or items to the list, at `keys`. Makes missing parents."""
        if keys and keys[-1] not in _keys_of(self.get(*keys[:-1])):
            return self.add(keys[:-1], {str(keys[-1]): addition})
        present = self.get(*keys)
        if not isinstance(present, type(addition) | None):
            raise self._refusal(f"{keys[-1]} is not what its runner expects")
        key, node = self._node(keys)
        expected = self._with(keys, _merged(present, addition))
        if not present and key and self._node(keys[:-1])[1].flow_style:
            self._splice(node.start_mark.index, node.end_mark.index, json.dumps(addition), expected)
        elif not present:
            self._fill(key, node, addition, expected)
        elif node.flow_style:
            at = _children(node)[-1].end_mark.index
            self._splice(at, at, ", " + json.dumps(addition)[1:-1], expected)
        else:
            at = self._end_of(node)
            self._splice(at, at, self._block(addition, node.start_mark.column, at), expected)
        return None

    def add_first_line(self, line: str) -> None:
        """Put a top-level entry before all others, below the comments that head the file."""
        _, root = self._node(())
        entry = self._load(line)
        if root is None or root.flow_style:
            return self.add((), entry)
        at = root.start_mark.index - root.start_mark.column
        indent = " " * root.start_mark.column
        return self._splice(at, at, indent + line + self._end, {**self.value, **entry})

    def replace(self, keys: Keys, value: Any) -> None:
        if self.get(*keys) != value:
            _, node = self._node(keys)
            assert node
            spelt = _dump([value]).removeprefix("- ")
            self._splice(node.start_mark.index, node.end_mark.index, spelt, self._with(keys, value))

    def remove(self, keys: Keys) -> None:
        """Remove an entry or an item, and the parents that this leaves empty."""
        parent = self.get(*keys[:-1])
        if len(parent) == 1 and len(keys) > 1:
            return self.remove(keys[:-1])
        key, node = self._node(keys)
        assert node
        rest = parent.copy()
        del rest[keys[-1]]
        expected = self._with(keys[:-1], rest)
        start = (key or node).start_mark.index
        if self._node(keys[:-1])[1].flow_style:
            return self._splice(self._text.rfind(",", 0, start), node.end_mark.index, "", expected)
        start = start if key else self._text.rfind("-", 0, start)
        return self._splice(self._text.rfind("\n", 0, start) + 1, self._end_of(node), "", expected)

    def _fill(self, key: Node | None, node: Node | None, addition: Any, expected: Any) -> None:
        """Put a block where there is nothing, `[]` or `{}`."""
        if key is None or node is None:
            at = len(self._text)
            return self._splice(at, at, self._block(addition, 0, at), expected)
        colon = self._text.index(":", key.end_mark.index) + 1
        rest = node.end_mark.index if node.value != "" else colon
        line_end = self._line_end(rest)
        block = self._block(addition, key.start_mark.column + 2, line_end)
        return self._splice(colon, line_end, self._text[rest:line_end] + block, expected)

    def _block(self, addition: Any, column: int, at: int) -> str:
        lines = [" " * column + line + self._end for line in _dump(addition).splitlines()]
        return ("" if self._text[:at].endswith("\n") or not at else self._end) + "".join(lines)

    def _end_of(self, node: Node) -> int:
        """Where a node's last line ends. The comments after it belong to what follows."""
        last = node
        while isinstance(last, CollectionNode) and not last.flow_style:
            last = _children(last)[-1]
        at = node.end_mark.index
        while last is not node and at > last.end_mark.index:  # not so if the last is an alias
            start = self._text.rfind("\n", 0, at - 1) + 1
            line = self._text[start:at].strip()
            if start < last.end_mark.index or (line and not line.startswith("#")):
                break
            at = start
        return self._line_end(at - 1)

    def _line_end(self, index: int) -> int:
        return self._text.find("\n", index) + 1 or len(self._text)

    def _node(self, keys: Keys) -> tuple[Node | None, Any]:
        """The node at `keys`, after the node of its key if it has one."""
        key_node, node = None, YAML(typ="safe", pure=True).compose(self._text)
        for key in keys:
            if isinstance(node, MappingNode):
                pairs = (pair for pair in node.value if pair[0].value == key)
                key_node, node = next(pairs, (None, None))
            else:
                key_node, node = None, node.value[key]
            if node is None:
                raise self._refusal(f"{key} comes from a merge key")
        return key_node, None if isinstance(node, ScalarNode) and not keys else node

    def _with(self, keys: Keys, value: Any) -> Any:
        for depth in reversed(range(len(keys))):
            parent = self.get(*keys[:depth]).copy()
            parent[keys[depth]] = value
            value = parent
        return value

    def _splice(self, start: int, end: int, new: str, expected: Any) -> None:
        edited = self._text[:start] + new + self._text[end:]
        try:
            is_right = self._load(edited) == expected
        except Refusal:
            is_right = False
        if not is_right:
            raise self._refusal("its layout is one that we cannot edit safely")
        self._text, self.value = edited, expected

    def _load(self, content: str) -> dict[str, Any]:
        try:
            value = YAML(typ="safe", pure=True).load(content)
        except (YAMLError, RecursionError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            place = f":{mark.line + 1}:{mark.column + 1}" if mark else ""
            problem = getattr(error, "problem", None) or "it cannot be read"
            message = f"{self._name}{place} is not valid YAML ({problem}); correct it"
            raise Refusal("config_invalid", message) from None
        if not isinstance(value, dict | None):
            raise self._refusal("it is not a mapping")
        return value or {}

    def _refusal(self, cause: str) -> Refusal:
        remedy = "make the change by hand, as docs/runners.md shows"
        return Refusal("config_invalid", f"{self._name} was left alone, as {cause}; {remedy}")


def _dump(value: Any) -> str:
    yaml = YAML()
    yaml.width = 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    stream = io.StringIO()
    yaml.dump(value, stream)
    return textwrap.dedent(stream.getvalue()).strip()


def _children(node: Node) -> list[Any]:
    return [value for _, value in node.value] if isinstance(node, MappingNode) else list(node.value)


def _keys_of(value: Any) -> Any:
    return value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)


def _merged(present: Any, addition: Any) -> Any:
    return (
        {**(present or {}), **addition}
        if isinstance(addition, dict)
        else [*(present or ()), *addition]
    )
