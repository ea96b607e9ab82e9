"""Edit a team's YAML, JSON and TOML configs, so that no byte outside our own part changes.

Dumping a whole document again would change its indents and line breaks, or drop its comments. So
each edit is made in the text, and is kept only if the result parses to the value that was meant.
A commit may load this module, so the slow parsers are imported where they are used.
"""

import io
import json
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from difflib import ndiff
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal

Keys = Sequence[Any]  # the way to a value, through mappings' keys and lists' indexes
Members = dict[str, Any] | list[Any]

_YAMLLINT_WIDTH = 80  # A team's hooks may run yamllint on the config that we edit.


def parse(content: str, path: Path) -> "ConfigFile":
    kind = {".json": JsonFile, ".jsonc": JsonFile, ".toml": TomlFile}.get(path.suffix, YamlFile)
    return kind(content, display_path(path))


class ConfigFile(ABC):
    """A config's text and its `value`, which is always a mapping."""

    format: str

    def __init__(self, content: str, name: str) -> None:
        self._name = name
        self._bom = "\ufeff" if content.startswith("\ufeff") else ""
        self._text = content.removeprefix("\ufeff")
        self._eol = text.line_end(content)
        try:
            value = self._load(self._text)
        except (ValueError, RecursionError) as error:
            message = f"{name} is not valid {self.format} ({error}); correct it"
            raise Refusal("config_invalid", message) from None
        if not isinstance(value, dict | None):
            raise self._refusal("it is not a mapping")
        self.value: Any = value or {}

    def __str__(self) -> str:
        return self._bom + self._text

    def get(self, *keys: str | int) -> Any:
        value = self.value
        for key in keys:
            if key not in _keys_of(value):
                return None
            value = value[key]
        return value

    def items(self, *keys: str | int) -> list[Any]:
        """The items of the list at `keys`. Anything else has none."""
        return items if isinstance(items := self.get(*keys), list) else []

    def members(self, *keys: str | int) -> list[Keys]:
        """The way to each entry or item of what is at `keys`."""
        return [(*keys, key) for key in _keys_of(self.get(*keys))]

    def add(self, keys: Keys, addition: Members) -> None:
        """Give the mapping or list at `keys` what it lacks of these. Makes missing parents."""
        if keys and keys[-1] not in _keys_of(self.get(*keys[:-1])):
            self.add(keys[:-1], {keys[-1]: addition})
            return
        present: Any = self.get(*keys)
        if present is None:
            present = type(addition)()
        elif type(present) is not type(addition):
            raise self._refusal(f"{keys[-1]} is not of the kind that its program expects")
        if new := _lacking(present, addition):
            merged = present | new if isinstance(new, dict) else present + new
            self._accept(self._added(keys, new), keys, merged)

    def add_setting(self, key: str, words: list[str], comment: str) -> None:
        """Add a top-level list with a comment on its line, where the format allows one."""
        self.add((), {key: words})

    def replace(self, keys: Keys, value: str) -> None:
        if self.get(*keys) != value:
            self._accept(self._replaced(keys, value), keys, value)

    def remove(self, keys: Keys) -> None:
        """Remove an entry or an item, and the parents that this leaves empty."""
        rest = self.get(*keys[:-1]).copy()
        del rest[keys[-1]]
        if rest or len(keys) == 1:
            self._accept(self._removed(keys), keys[:-1], rest)
        else:
            self.remove(keys[:-1])

    def remove_item(self, keys: Keys, item: str) -> None:
        """Remove an item from the list at `keys`, if it is there."""
        items = self.items(*keys)
        if item in items:
            self.remove((*keys, items.index(item)))

    def remove_hook(self, keys: Keys) -> None:
        """pre-commit and the agents list hooks under an entry's `hooks`. It goes with its last."""
        is_last = keys[-2] == "hooks" and len(self.items(*keys[:-1])) == 1
        self.remove(keys[:-2] if is_last else keys)

    @abstractmethod
    def _load(self, content: str) -> Any:
        """Raises `ValueError` for a text that is not valid."""

    @abstractmethod
    def _added(self, keys: Keys, addition: Members) -> str: ...

    @abstractmethod
    def _replaced(self, keys: Keys, value: str) -> str: ...

    @abstractmethod
    def _removed(self, keys: Keys) -> str: ...

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self._text[:start] + new + self._text[end:]

    def _accept(self, edited: str, keys: Keys, value: Any) -> None:
        """Take the edited text if it has this value at `keys`, and all else as it was."""
        expected = value
        for depth in reversed(range(len(keys))):
            parent = self.get(*keys[:depth]).copy()
            parent[keys[depth]] = expected
            expected = parent
        try:
            is_right = (self._load(edited) or {}) == expected
        except ValueError:
            is_right = False
        if not is_right:
            raise self._refusal("its layout is one that we cannot edit safely")
        self._text, self.value = edited, expected

    def _refusal(self, cause: str) -> Refusal:
        remedy = "make the change by hand, as docs/runners.md shows"
        return Refusal("config_invalid", f"{self._name} was left alone, as {cause}; {remedy}")


def _lacking(present: Members, wanted: Members) -> Members:
    if isinstance(wanted, dict):
        return {key: value for key, value in wanted.items() if key not in present}
    return [item for item in wanted if item not in present]


def _keys_of(value: Any) -> Any:
    if isinstance(value, list):
        return range(len(value))
    return value if isinstance(value, dict) else ()


class YamlFile(ConfigFile):
    """ruamel.yaml says where each node lies in the text, and formats what we add."""

    format = "YAML"

    def add_setting(self, key: str, words: list[str], comment: str) -> None:
        """The setting goes before all other entries, below the comments that head the file."""
        _, root = self._node(())
        if root is None or root.id == "scalar" or root.flow_style:
            return super().add_setting(key, words, comment)
        at = root.start_mark.index - root.start_mark.column
        value = f"[{', '.join(words)}]"
        entry = f"{key}: {value}  {comment}"
        if len(entry) > _YAMLLINT_WIDTH:
            wrapped = textwrap.wrap(value, _YAMLLINT_WIDTH - 3, break_on_hyphens=False)
            entry = f"{key}:  {comment}\n  " + "\n   ".join(wrapped)
        return self._accept(self._with_lines(at, entry, root.start_mark.column), [key], words)

    def _load(self, content: str) -> Any:
        from ruamel.yaml.error import YAMLError

        try:
            return _yaml("safe").load(content)
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = f" at line {mark.line + 1} column {mark.column + 1}" if mark else ""
            raise ValueError(f"{getattr(error, 'problem', error)}{place}") from None

    def _added(self, keys: Keys, addition: Members) -> str:
        key, node = self._node(keys)
        if self.get(*keys) and node.flow_style:
            at = _last_child(node).end_mark.index
            return self._spliced(at, at, ", " + json.dumps(addition)[1:-1])
        if self.get(*keys):
            column = node.start_mark.column
            return self._with_lines(self._end_of_node(node), _dump(addition), column)
        if key is None:
            return self._with_lines(len(self._text), _dump(addition), 0)
        if self._node(keys[:-1])[1].flow_style:
            return self._spliced(node.start_mark.index, node.end_mark.index, json.dumps(addition))
        # The key has no value, or `[]` or `{}`. A block takes that place.
        colon = self._text.index(":", key.end_mark.index) + 1
        rest = node.end_mark.index if node.value != "" else colon
        edited = self._with_lines(self._line_end(rest), _dump(addition), key.start_mark.column + 2)
        return edited[:colon] + edited[rest:]

    def _replaced(self, keys: Keys, value: str) -> str:
        _, node = self._node(keys)
        spelled = _dump([value]).removeprefix("- ")
        return self._spliced(node.start_mark.index, node.end_mark.index, spelled)

    def _removed(self, keys: Keys) -> str:
        key, node = self._node(keys)
        start, end = (key or node).start_mark.index, node.end_mark.index
        _, parent = self._node(keys[:-1])
        if not parent.flow_style:
            start = start if key else self._text.rfind("-", 0, start)
            return self._spliced(self._text.rfind("\n", 0, start) + 1, self._end_of_node(node), "")
        if keys[-1] != self.members(*keys[:-1])[0][-1]:
            return self._spliced(self._text.rfind(",", 0, start), end, "")
        return self._text[:start] + re.sub(r"^\s*,\s*", "", self._text[end:])

    def _with_lines(self, at: int, lines: str, column: int) -> str:
        """The text with these lines put in, at the start of a line or the end of the file."""
        block = textwrap.indent(f"{lines}\n", " " * column)
        if at > 0 and self._text[at - 1] != "\n":
            block = f"\n{block}"
        return self._spliced(at, at, block.replace("\n", self._eol))

    def _end_of_node(self, node: Any) -> int:
        """Where a node's last line ends. The comments after it belong to what follows."""
        last = node
        while last.id != "scalar" and not last.flow_style:
            last = _last_child(last)
        at = node.end_mark.index
        # Step back over the blank lines and comments that ruamel.yaml counts as the node's.
        # An alias has the position of its anchor, so `last` may lie far above.
        while at > last.end_mark.index:
            start = self._text.rfind("\n", 0, at - 1) + 1
            line = self._text[start:at].strip()
            if start < last.end_mark.index or (line and not line.startswith("#")):
                break
            at = start
        return self._line_end(at - 1)

    def _line_end(self, index: int) -> int:
        return self._text.find("\n", index) + 1 or len(self._text)

    def _node(self, keys: Keys) -> tuple[Any, Any]:
        """The node of the last key, or None for a list's item, and the node of its value."""
        key_node, node = None, _yaml("safe").compose(self._text)
        for key in keys:
            if node.id == "mapping":
                pairs = (pair for pair in node.value if pair[0].value == key)
                key_node, node = next(pairs, (None, None))
            else:
                key_node, node = None, node.value[key]
            if node is None:
                raise self._refusal(f"{key} comes from a merge key")
        return key_node, node


def _last_child(node: Any) -> Any:
    return node.value[-1][1] if node.id == "mapping" else node.value[-1]


def _yaml(kind: str) -> Any:
    from ruamel.yaml import YAML

    return YAML(typ=kind, pure=True)


def _dump(value: Any) -> str:
    yaml = _yaml("rt")
    yaml.width = 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    stream = io.StringIO()
    yaml.dump(value, stream)
    return textwrap.dedent(stream.getvalue()).strip()


class _Span(NamedTuple):
    """Where an entry or an item stands in the text. For an item, `start` is `value`."""

    start: int
    value: int
    end: int


class JsonFile(ConfigFile):
    """JSON, which may have comments and trailing commas as JSONC does."""

    format = "JSON"

    def _load(self, content: str) -> Any:
        return json.loads(_as_plain_json(content).rstrip() or "{}")

    def _added(self, keys: Keys, addition: Members) -> str:
        if not _as_plain_json(self._text).strip():
            return self._text + json.dumps(addition, indent=2) + "\n"
        _, start, end = self._span(keys)
        if not self.get(*keys):
            return self._spliced(start, end, self._formatted(addition, start))
        last = self._span(self.members(*keys)[-1]).end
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

    def _formatted(self, value: Members, at: int) -> str:
        """The value on several lines, indented as the file is at that place."""
        unit = re.search(r"(?m)^[ \t]+", _as_plain_json(self._text).replace("\r", ""))
        line = self._text[self._text.rfind("\n", 0, at) + 1 : at]
        margin = line.removesuffix(line.lstrip())
        return json.dumps(value, indent=unit[0] if unit else 2).replace("\n", self._eol + margin)

    def _span(self, keys: Keys) -> _Span:
        plain = _as_plain_json(self._text)
        _, start, end = _next_value(plain, 0)
        span = _Span(start, start, end)
        for key in keys:
            span = _members(plain, span)[key]
        return span


def _members(plain: str, parent: _Span) -> dict[str | int, _Span]:
    members: dict[str | int, _Span] = {}
    end = parent.value + 1
    while plain[end : parent.end - 1].strip():
        first, start, end = _next_value(plain, end)
        if plain[parent.value] == "{":
            _, value_start, end = _next_value(plain, end)
            members[first] = _Span(start, value_start, end)
        else:
            members[len(members)] = _Span(start, start, end)
    return members


def _next_value(plain: str, at: int) -> tuple[Any, int, int]:
    """The first key or value from this place on, with its start and its end."""
    start = len(plain) - len(plain[at:].lstrip(" \t\r\n,:"))
    value, end = json.JSONDecoder().raw_decode(plain, start)
    return value, start, end


def _without_comments(jsonc: str) -> str:
    """The text with spaces in place of its comments, so that all else keeps its position."""
    return _blanked(r"//[^\r\n]*|/\*.*?\*/", jsonc)


def _as_plain_json(jsonc: str) -> str:
    return _blanked(r",(?=\s*[\]}])", _without_comments(jsonc))


def _blanked(pattern: str, jsonc: str) -> str:
    string = r'("(?:[^"\\\n]|\\.)*")'
    return re.sub(f"(?s){string}|{pattern}", lambda m: m[1] or re.sub(".", " ", m[0]), jsonc)


class TomlFile(ConfigFile):
    format = "TOML"

    def add_setting(self, key: str, words: list[str], comment: str) -> None:
        """The setting goes on the first line, as after a table it would belong to that table."""
        line = f"{key} = {json.dumps(words)}  {comment}{self._eol}"
        self._accept(line + self._text, [key], words)

    def _load(self, content: str) -> Any:
        import tomlkit

        try:
            return tomlkit.parse(content).unwrap()
        except tomlkit.exceptions.TOMLKitError as error:
            raise ValueError(error) from None

    def _added(self, keys: Keys, addition: Members) -> str:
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
        return str(document.as_string())

    def _removed(self, keys: Keys) -> str:
        """tomlkit removes the comments below a table along with it, so those are put back."""
        document, parent = self._open(keys[:-1])
        del parent[keys[-1]]
        changes = ndiff(text.split_lines(self._text), text.split_lines(document.as_string()))
        kept = "".join(line[2:] for line in changes if re.match(r"[ +]|-\s+#", line))
        return kept.rstrip("\r\n") + self._eol if kept.strip() else ""

    def _open(self, keys: Keys) -> tuple[Any, Any]:
        import tomlkit

        # Without a last line end, tomlkit would start a new table on the last line.
        lacks_line_end = self._text != "" and not self._text.endswith("\n")
        document = tomlkit.parse(self._text + self._eol if lacks_line_end else self._text)
        target: Any = document
        for key in keys:
            target = target[key]
        return document, target
