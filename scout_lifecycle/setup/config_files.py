"""Edit a team's YAML, JSON and TOML configs, so that no byte outside our own part changes.

Dumping a whole document again would change its indents and line breaks, or drop its comments. So
each edit is made in the text, and is kept only if the result parses to the value that was meant.
"""

import difflib
import io
import json
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode
from tomlkit.exceptions import TOMLKitError

from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal

Keys = Sequence[str | int]
Addition = dict[str, Any] | list[Any]

_YAMLLINT_WIDTH = 80  # A team's hooks may run yamllint on the config that we edit.


def parse(content: str, path: Path) -> "ConfigFile":
    kind = {".json": JsonFile, ".jsonc": JsonFile, ".toml": TomlFile}.get(path.suffix, YamlFile)
    return kind(content, display_path(path))


class ConfigFile(ABC):
    """A config's text and its `value`, which is always a mapping."""

    def __init__(self, content: str, name: str) -> None:
        self._name = name
        self._bom = "\ufeff" if content.startswith("\ufeff") else ""
        self._text = content.removeprefix("\ufeff")
        self._eol = text.line_end(content)
        self.value = self._parse_mapping(self._text)

    def __str__(self) -> str:
        return self._bom + self._text

    def get(self, *keys: str | int) -> Any:
        value: Any = self.value
        for key in keys:
            if key not in _keys_of(value):
                return None
            value = value[key]
        return value

    def items(self, *keys: str | int) -> list[Any]:
        """The items of the list at `keys`. Anything else has none."""
        return items if isinstance(items := self.get(*keys), list) else []

    def indexes(self, *keys: str | int) -> range:
        return range(len(self.items(*keys)))

    def keys_with_comment(self, comment: str) -> set[str]:
        """The top-level keys whose line ends with this comment."""
        return set(re.findall(rf"(?m)^ *(\w+) *[:=].*{re.escape(comment)}\s*$", self._text))

    def add(self, keys: Keys, addition: Addition) -> None:
        """Add entries to the mapping, or items to the list, at `keys`. Makes missing parents."""
        if keys and keys[-1] not in _keys_of(self.get(*keys[:-1])):
            return self.add(keys[:-1], {str(keys[-1]): addition})
        present = self.get(*keys)
        if isinstance(addition, dict) and isinstance(present, dict | None):
            merged: Addition = {**(present or {}), **addition}
        elif isinstance(addition, list) and isinstance(present, list | None):
            merged = [*(present or []), *addition]
        else:
            raise self._refusal(f"{keys[-1]} is not of the kind that its program expects")
        return self._accept(self._added(keys, addition), self._value_with(keys, merged))

    def add_setting(self, key: str, words: list[str], comment: str) -> None:
        """Add a top-level list with a comment on its line, where the format allows one."""
        self.add((), {key: words})

    def replace(self, keys: Keys, value: str) -> None:
        if self.get(*keys) != value:
            self._accept(self._replaced(keys, value), self._value_with(keys, value))

    def remove(self, keys: Keys) -> None:
        """Remove an entry or an item, and the parents that this leaves empty."""
        parent = self.get(*keys[:-1])
        if len(parent) == 1 and len(keys) > 1:
            return self.remove(keys[:-1])
        rest = parent.copy()
        del rest[keys[-1]]
        return self._accept(self._removed(keys), self._value_with(keys[:-1], rest))

    def remove_item(self, keys: Keys, item: str) -> None:
        """Remove an item from the list at `keys`, if it is there."""
        items = self.items(*keys)
        if item in items:
            self.remove((*keys, items.index(item)))

    @abstractmethod
    def _load(self, content: str) -> Any: ...

    @abstractmethod
    def _added(self, keys: Keys, addition: Addition) -> str: ...

    @abstractmethod
    def _replaced(self, keys: Keys, value: str) -> str: ...

    @abstractmethod
    def _removed(self, keys: Keys) -> str: ...

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self._text[:start] + new + self._text[end:]

    def _value_with(self, keys: Keys, value: Any) -> Any:
        for depth in reversed(range(len(keys))):
            parent = self.get(*keys[:depth]).copy()
            parent[keys[depth]] = value
            value = parent
        return value

    def _accept(self, edited: str, expected: Any) -> None:
        """Take the edited text, or refuse if it does not parse to the expected value."""
        try:
            is_right = self._parse_mapping(edited) == expected
        except Refusal:
            is_right = False
        if not is_right:
            raise self._refusal("its layout is one that we cannot edit safely")
        self._text, self.value = edited, expected

    def _parse_mapping(self, content: str) -> dict[str, Any]:
        try:
            value = self._load(content)
        except (YAMLError, TOMLKitError, RecursionError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            place = f":{mark.line + 1}:{mark.column + 1}" if mark else ""
            problem = getattr(error, "problem", None) or error
            kind = type(self).__name__.removesuffix("File").upper()
            message = f"{self._name}{place} is not valid {kind} ({problem}); correct it"
            raise Refusal("config_invalid", message) from None
        if not isinstance(value, dict | None):
            raise self._refusal("it is not a mapping")
        return value or {}

    def _refusal(self, cause: str) -> Refusal:
        remedy = "make the change by hand, as docs/runners.md shows"
        return Refusal("config_invalid", f"{self._name} was left alone, as {cause}; {remedy}")


class YamlFile(ConfigFile):
    """ruamel.yaml says where each node lies in the text, and formats what we add."""

    def add_setting(self, key: str, words: list[str], comment: str) -> None:
        """The setting goes before all other entries, below the comments that head the file."""
        _, root = self._node(())
        if root is None or root.flow_style:
            return super().add_setting(key, words, comment)
        at = root.start_mark.index - root.start_mark.column
        value = f"[{', '.join(words)}]"
        lines = [f"{key}: {value}  {comment}"]
        if len(lines[0]) > _YAMLLINT_WIDTH:
            wrapped = textwrap.wrap(value, _YAMLLINT_WIDTH - 3, break_on_hyphens=False)
            lines = [f"{key}:  {comment}", "  " + f"{self._eol}   ".join(wrapped)]
        entry = "".join(" " * root.start_mark.column + line + self._eol for line in lines)
        return self._accept(self._spliced(at, at, entry), {**self.value, key: words})

    def _load(self, content: str) -> Any:
        return YAML(typ="safe", pure=True).load(content)

    def _added(self, keys: Keys, addition: Addition) -> str:
        key, node = self._node(keys)
        if self.get(*keys) and node.flow_style:
            at = _children(node)[-1].end_mark.index
            return self._spliced(at, at, ", " + json.dumps(addition)[1:-1])
        if self.get(*keys):
            at = self._end_of_node(node)
            return self._spliced(at, at, self._block(addition, node.start_mark.column, at))
        if key and self._node(keys[:-1])[1].flow_style:
            return self._spliced(node.start_mark.index, node.end_mark.index, json.dumps(addition))
        if key is None or node is None:
            return self._text + self._block(addition, 0, len(self._text))
        # The key has no value, or `[]` or `{}`. A block takes that place.
        colon = self._text.index(":", key.end_mark.index) + 1
        rest = node.end_mark.index if node.value != "" else colon
        line_end = self._end_of_line(rest)
        block = self._block(addition, key.start_mark.column + 2, line_end)
        return self._spliced(colon, line_end, self._text[rest:line_end] + block)

    def _replaced(self, keys: Keys, value: str) -> str:
        _, node = self._node(keys)
        spelled = _dump([value]).removeprefix("- ")
        return self._spliced(node.start_mark.index, node.end_mark.index, spelled)

    def _removed(self, keys: Keys) -> str:
        key, node = self._node(keys)
        start, end = (key or node).start_mark.index, node.end_mark.index
        parent = self._node(keys[:-1])[1]
        if not parent.flow_style:
            start = start if key else self._text.rfind("-", 0, start)
            return self._spliced(self._text.rfind("\n", 0, start) + 1, self._end_of_node(node), "")
        if _children(parent)[0] is not node:
            return self._spliced(self._text.rfind(",", 0, start), end, "")
        return self._text[:start] + re.sub(r"^\s*,\s*", "", self._text[end:])

    def _block(self, addition: Any, column: int, at: int) -> str:
        lines = [" " * column + line + self._eol for line in _dump(addition).splitlines()]
        is_at_line_start = at == 0 or self._text[at - 1] == "\n"
        return ("" if is_at_line_start else self._eol) + "".join(lines)

    def _end_of_node(self, node: Node) -> int:
        """Where a node's last line ends. The comments after it belong to what follows."""
        last = node
        while isinstance(last, CollectionNode) and not last.flow_style:
            last = _children(last)[-1]
        at = node.end_mark.index
        # Step back over the blank lines and comments that ruamel.yaml counts as the node's.
        # An alias has the position of its anchor, so `last` may lie far above.
        while last is not node and at > last.end_mark.index:
            start = self._text.rfind("\n", 0, at - 1) + 1
            line = self._text[start:at].strip()
            if start < last.end_mark.index or (line and not line.startswith("#")):
                break
            at = start
        return self._end_of_line(at - 1)

    def _end_of_line(self, index: int) -> int:
        return self._text.find("\n", index) + 1 or len(self._text)

    def _node(self, keys: Keys) -> tuple[Node | None, Any]:
        """The node of the last key, or None for a list's item, and the node of its value."""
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


class _Span(NamedTuple):
    """Where an entry or an item stands in a JSON text. For an item, `start` is `value`."""

    start: int
    value: int
    end: int


class JsonFile(ConfigFile):
    """JSON, which may have comments and trailing commas as JSONC does."""

    def _load(self, content: str) -> Any:
        return json.loads(_as_plain_json(content).rstrip() or "{}")

    def _added(self, keys: Keys, addition: Addition) -> str:
        plain = _as_plain_json(self._text)
        if not plain.strip():
            return self._text + json.dumps(addition, indent=2) + "\n"
        _, start, end = self._span(keys)
        members = list(self._members(start).values())
        if not members:
            return self._spliced(start, end, self._formatted(addition, start))
        last = members[-1].end
        at = len(self._text[: end - 1].rstrip())  # A comment after the last member stays with it.
        if "\n" in self._text[start:end]:
            new = self._formatted(addition, start)[1:-1].rstrip()
        else:
            new = " " + json.dumps(addition)[1:-1]
        if "," in _without_comments(self._text)[last:at]:
            return self._spliced(at, at, f"{new},")
        return self._spliced(last, at, f",{self._text[last:at]}{new}")

    def _replaced(self, keys: Keys, value: str) -> str:
        span = self._span(keys)
        return self._spliced(span.value, span.end, json.dumps(value))

    def _removed(self, keys: Keys) -> str:
        start, _, end = self._span(keys)
        code = _without_comments(self._text)
        before = self._text[:start].rstrip()
        if comma := re.match(r"\s*,", code[end:]):
            return before + self._text[end + comma.end() :]
        previous = len(code[:start].rstrip()) - 1
        if code[previous] == ",":
            before = before[:previous] + before[previous + 1 :]
        return before + self._text[end:]

    def _formatted(self, value: Addition, at: int) -> str:
        """The value on several lines, indented as the file is at that place."""
        unit = re.search(r"(?m)^[ \t]+", _as_plain_json(self._text).replace("\r", ""))
        line = self._text[self._text.rfind("\n", 0, at) + 1 : at]
        margin = line.removesuffix(line.lstrip())
        return json.dumps(value, indent=unit[0] if unit else 2).replace("\n", self._eol + margin)

    def _span(self, keys: Keys) -> _Span:
        plain = _as_plain_json(self._text)
        start = len(plain) - len(plain.lstrip())
        span = _Span(start, start, len(plain.rstrip()))
        for key in keys:
            span = self._members(span.value)[key]
        return span

    def _members(self, start: int) -> dict[str | int, _Span]:
        """The members of the object or the list that starts there."""
        plain, decoder = _as_plain_json(self._text), json.JSONDecoder()

        def next_token(at: int) -> int:
            return len(plain) - len(plain[at:].lstrip(" \t\r\n,:"))

        members: dict[str | int, _Span] = {}
        if plain[start] not in "[{":
            return members
        at = next_token(start + 1)
        while plain[at] not in "]}":
            key, value_start = len(members), at
            if plain[start] == "{":
                key, key_end = decoder.raw_decode(plain, at)
                value_start = next_token(key_end)
            _, end = decoder.raw_decode(plain, value_start)
            members[key] = _Span(at, value_start, end)
            at = next_token(end)
        return members


class TomlFile(ConfigFile):
    def add_setting(self, key: str, words: list[str], comment: str) -> None:
        """The setting goes on the first line, as after a table it would belong to that table."""
        line = f"{key} = {json.dumps(words)}  {comment}{self._eol}"
        self._accept(line + self._text, {**self.value, key: words})

    def _load(self, content: str) -> Any:
        return tomlkit.parse(content).unwrap()

    def _added(self, keys: Keys, addition: Addition) -> str:
        document, target = self._open(keys)
        if isinstance(addition, dict):
            target.update(addition)
        else:
            for item in addition:
                target.append(item)
        edited = document.as_string()
        is_all_crlf = self._eol == "\r\n" and self._text.count("\r\n") == self._text.count("\n")
        return re.sub(r"\r?\n", "\r\n", edited) if is_all_crlf else edited

    def _replaced(self, keys: Keys, value: str) -> str:
        document, parent = self._open(keys[:-1])
        parent[keys[-1]] = value
        return document.as_string()

    def _removed(self, keys: Keys) -> str:
        """tomlkit removes the comments below a table along with it, so those are put back."""
        document, parent = self._open(keys[:-1])
        del parent[keys[-1]]
        before, after = text.split_lines(self._text), text.split_lines(document.as_string())
        changes = difflib.ndiff(before, after)
        kept = "".join(line[2:] for line in changes if re.match(r"[ +]|-\s+#", line))
        return kept.rstrip("\r\n") + self._eol if kept.strip() else ""

    def _open(self, keys: Keys) -> tuple[tomlkit.TOMLDocument, Any]:
        # Without a last line end, tomlkit would start a new table on the last line.
        lacks_line_end = self._text != "" and not self._text.endswith("\n")
        document = tomlkit.parse(self._text + self._eol if lacks_line_end else self._text)
        target: Any = document
        for key in keys:
            target = target[key]
        return document, target


def _without_comments(jsonc: str) -> str:
    """The text with spaces in place of its comments, so that all else keeps its position."""
    return _blanked(r"//[^\r\n]*|/\*.*?\*/", jsonc)


def _as_plain_json(jsonc: str) -> str:
    return _blanked(r",(?=\s*[\]}])", _without_comments(jsonc))


def _blanked(pattern: str, jsonc: str) -> str:
    string = r'("(?:[^"\\\n]|\\.)*")'
    return re.sub(f"(?s){string}|{pattern}", lambda m: m[1] or re.sub(".", " ", m[0]), jsonc)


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
    if isinstance(value, list):
        return range(len(value))
    return value if isinstance(value, dict) else ()
