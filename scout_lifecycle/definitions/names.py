"""The name of a definition. It has identifiers only, so it can be stored where code cannot."""

import re
from typing import TYPE_CHECKING

from scout_lifecycle.definitions.languages import kinds
from scout_lifecycle.definitions.spelling import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

NO_WORD = "statement"

_IDENTIFIER = re.compile(r"[^\W\d][\w$]*|\$[\w$]*")
_PATH = re.compile(r"(?!\d)[\w$#~&*][\w$#~.:\\]*")
_TYPE_ARGUMENTS = re.compile(r"<.*>", re.DOTALL)
_LONGEST_NAME = 100

_NAMES = kinds("name constant word variable_name member_expression attribute scope_resolution")
_HOLD_A_NAME = kinds(
    "variable_declaration variable_declarator function_declarator parenthesized_declarator "
    "const_element property_element name"
)
# Their `name` is that of something else.
_NAMELESS = kinds("import_statement import_from_statement future_import_statement command")


def last_word(name: str) -> str:
    """The word of a definition's name that stands in its own code."""
    return name.rpartition(".")[2].strip("()")


def is_named(name: str) -> bool:
    """A block of lines has no name, and a statement only its first word."""
    return bool(name) and not name.endswith(")")


def name_of(declaration: "Node", statement: "Node") -> tuple[str, int]:
    """The dotted name that a declaration gives, and the line that has its last word.

    Without one, its statement goes by its first word, in parentheses: `(import)`.
    """
    named = None if declaration.type in _NAMELESS else _name_node(declaration)
    if named and (words := _words(named)):
        return ".".join([*_receiver(declaration), *words]), named.start_point[0] + 1
    word = _IDENTIFIER.match(text_of(statement)[:_LONGEST_NAME].decode(errors="replace"))
    return f"({word[0] if word else NO_WORD})", statement.start_point[0] + 1


def _words(name: "Node") -> list[str]:
    text = _TYPE_ARGUMENTS.sub("", text_of(name)[:_LONGEST_NAME].decode(errors="replace"))
    path = _PATH.match(text)
    return _IDENTIFIER.findall(path[0]) if path else []


def _name_node(node: "Node") -> "Node | None":
    while not node.type.endswith("identifier") and node.type not in _NAMES:
        inner = _step_towards_name(node)
        if inner is None:
            is_name = node.type.endswith("_name") or node.type == "type"
            return node if is_name else None
        node = inner
    return node


def _step_towards_name(node: "Node") -> "Node | None":
    fields = ["declarator", "name", "key", "property"]
    if "assignment" in node.type or node.type == "type_alias_statement":
        fields.append("left")
    if node.type in ("impl_item", "generic_type", "reference_type"):
        fields.append("type")
    for field in fields:
        if child := node.child_by_field_name(field):
            return child
    return next((child for child in node.named_children if child.type in _HOLD_A_NAME), None)


def _receiver(node: "Node") -> list[str]:
    """The type that a Go method belongs to."""
    receivers = node.child_by_field_name("receiver") if node.type == "method_declaration" else None
    if receivers is None:
        return []
    without_arguments = text_of(receivers).partition(b"[")[0]
    return _IDENTIFIER.findall(without_arguments.decode(errors="replace"))[-1:]
