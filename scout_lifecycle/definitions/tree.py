"""The definitions in a syntax tree."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from scout_lifecycle.definitions.checksums import checksum
from scout_lifecycle.definitions.languages import Language, kinds
from scout_lifecycle.definitions.names import is_named, last_word, name_of
from scout_lifecycle.definitions.recovery import stray_lines
from scout_lifecycle.definitions.source import Source
from scout_lifecycle.definitions.tokens import COMMENTS, NO_LINE, Token, is_comment, tokens_of

if TYPE_CHECKING:
    from tree_sitter import Node

DefinitionKind = Literal["function", "container", "field", "statement"]

# These stand before the definition that they belong to, or before it in its wrapper.
_PREFIXES = kinds("attribute_item decorator template_parameter_list")
_FUNCTION_VALUES = kinds("arrow_function function_expression generator_function")
_BINDINGS = kinds(
    "variable_declarator assignment_expression pair field_definition public_field_definition"
)
_NO_MEMBERS = kinds("ERROR text text_interpolation php_tag empty_statement access_specifier")


class Definition:
    """A function, a container such as a class, a field or variable, or a nameless statement."""

    def __init__(
        self,
        kind: DefinitionKind,
        nodes: list["Node"],
        parent: "Definition | None",
        source: Source,
    ) -> None:
        assert source.language
        self._source = source
        self._language = source.language
        self._core = _unwrap(nodes[-1], self._language)
        own_name, self.name_line = name_of(self._core, nodes[-1])
        is_nameless = not is_named(own_name)
        self.kind: DefinitionKind = "statement" if is_nameless and kind == "field" else kind
        self.parent = parent
        scope: str = parent.scope if parent else ""
        self.name = scope + own_name
        self.scope: str = scope if is_nameless else f"{self.name}."
        self.word = last_word(own_name)
        self.first: int = nodes[0].start_point[0] + 1
        self.start_byte = nodes[0].start_byte
        self.end_byte = nodes[-1].end_byte
        self.key = (self.name, self.start_byte)
        self._nodes = nodes

    @cached_property
    def last(self) -> int:
        return _last_line(self._nodes[-1])

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def is_local(self) -> bool:
        """Whether it lies in a function."""
        return any(outer.kind == "function" for outer in self.ancestors())

    def is_called(self, name: str) -> bool:
        return f".{self.name}".endswith(f".{name}")

    def ancestors(self) -> Iterator["Definition"]:
        outer = self.parent
        while outer:
            yield outer
            outer = outer.parent

    @cached_property
    def separate_members(self) -> list["Definition"]:
        """A container stands for its header and its fields, but not for these."""
        if self.kind != "container":
            return []
        members = _children(self._core, self, self._source, self.lines)
        return [member for member in members if member.kind in ("function", "container")]

    @cached_property
    def tokens(self) -> list[Token]:
        left_out = {node for member in self.separate_members for node in member._nodes}
        return tokens_of(self._nodes, self._language, left_out)

    @cached_property
    def checksum(self) -> str:
        """It leaves out the definition's own name, so that a renamed one can be found."""
        own_name = self.word.encode()
        texts: list[bytes] = []
        words = [b"", b""]
        for text, line in self.tokens:
            if text == own_name and _means_itself(words):
                text = b"\0"
            texts.append(text)
            if line != NO_LINE:
                words.append(text)
        return checksum(texts + self._stray_lines(), words[2:], self._signature())

    def _stray_lines(self) -> list[bytes]:
        highest = self.first
        if self.kind in ("field", "statement"):  # It may itself be the rest of a function.
            highest = self.parent.name_line + 1 if self.parent else 1
        return stray_lines(self._source, self._core, self.lines, highest)

    def _signature(self) -> list[bytes]:
        """The words of its parameters, and in Rust those of the `impl` that it lies in."""
        parts = [self._core.child_by_field_name("parameters")]
        if declarator := self._core.child_by_field_name("declarator"):
            parts.append(declarator.child_by_field_name("parameters"))
        if self.parent and self.parent._core.type == "impl_item":
            parts += map(self.parent._core.child_by_field_name, ("trait", "type"))
        tokens = tokens_of([part for part in parts if part], self._language)
        return [token.text for token in tokens]


def definitions_in(
    root: "Node",
    source: Source,
    lines: range,
    is_opened: Callable[[Definition], bool] = lambda _: True,
) -> list[Definition]:
    """Those that have one of these lines, in order, each before the ones inside it."""
    found = []
    pending = _children(root, None, source, lines)[::-1]
    while pending:
        definition = pending.pop()
        if definition.first >= lines.start or definition.last >= lines.start:
            found.append(definition)
        if is_opened(definition):
            pending += _children(definition._core, definition, source, lines)[::-1]
    return found


def _children(
    top: "Node", parent: Definition | None, source: Source, lines: range
) -> list[Definition]:
    """The outermost definitions below a node that have one of these lines."""
    language = source.language
    assert language
    has_members = parent is None or parent.kind == "container"
    found = []
    pending = [(top, parent is None)]
    while pending:
        holder, is_body = pending.pop()
        for nodes in _children_on(holder, lines):
            node = nodes[-1]
            if is_comment(node, language):
                continue
            if _is_switched_off(node):
                for otherwise in node.children_by_field_name("alternative"):
                    pending.append((otherwise, is_body))
            elif has_members and node.type in language.bodies:
                pending.append((node, True))
            elif kind := _kind_of(node, is_body, parent, language):
                found.append(Definition(kind, nodes, parent, source))
            elif node.named_child_count:
                pending.append((node, False))
    return sorted(found, key=lambda definition: definition.start_byte)


def _children_on(holder: "Node", lines: range) -> Iterator[list["Node"]]:
    """Each child that has one of these lines, after its prefixes."""
    children = holder.named_children
    start = bisect_left(children, lines.start, key=lambda child: child.end_point[0] + 1)
    while start and children[start - 1].type in _PREFIXES | COMMENTS:
        start -= 1
    for nodes in _with_prefixes(children[start:]):
        if nodes[0].start_point[0] + 1 >= lines.stop:
            return
        yield nodes


def _with_prefixes(children: list["Node"]) -> Iterator[list["Node"]]:
    """Each child, after the attributes and decorators that stand before it."""
    nodes = []
    for child in children:
        if child.type in COMMENTS:
            continue
        nodes.append(child)
        if child.type not in _PREFIXES:
            yield nodes
            nodes = []


def _kind_of(
    node: "Node", is_member: bool, parent: Definition | None, language: Language
) -> DefinitionKind | None:
    core = _unwrap(node, language)
    if core.type in language.functions or _binds_function(core):
        return "function"
    if core.type in language.containers and (is_member or _is_local_container(core, parent)):
        return "container"
    if is_member and core.type not in _NO_MEMBERS:
        return "field"
    return None


def _unwrap(node: "Node", language: Language) -> "Node":
    while node.type in language.wrappers:
        inner = next(_with_prefixes(node.named_children), None)
        if inner is None:
            break
        node = inner[-1]
    return node


def _is_switched_off(node: "Node") -> bool:
    """`#if 0` is how C comments out a function."""
    condition = node.child_by_field_name("condition") if node.type == "preproc_if" else None
    return condition is not None and condition.text == b"0"


def _binds_function(node: "Node") -> bool:
    if node.type not in _BINDINGS:
        return False
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    return value is not None and value.type in _FUNCTION_VALUES


def _is_local_container(node: "Node", parent: Definition | None) -> bool:
    """The struct in a typedef is none, nor is a mere mention of a struct."""
    if parent and parent.kind == "container":
        return False
    return node.child_by_field_name("body") is not None


def _means_itself(words_before: list[bytes]) -> bool:
    """Whether a definition's name, after these words, is not that of another thing's member."""
    return words_before[-1] != b"." or words_before[-2] in (b"self", b"this")


def _last_line(node: "Node") -> int:
    """A node may end with comments, or with a line break. Neither counts."""
    while code := [child for child in node.children if child.type not in COMMENTS]:
        if node.type == "string_content":
            break
        node = code[-1]
    row, column = node.end_point
    return row if column == 0 and row > node.start_point[0] else row + 1
