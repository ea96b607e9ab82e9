"""Code as a list of tokens, without its comments and without what formatters change.

After the children of each node stands a mark that counts them. So the list keeps the shape of the
tree, which makes indentation, separators and grouping parentheses needless.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from scout_lifecycle.definitions.languages import Language, kinds
from scout_lifecycle.definitions.spelling import RESPELT, has_code, spelling

if TYPE_CHECKING:
    from tree_sitter import Node

COMMENTS = kinds("comment line_comment block_comment html_comment preproc_region preproc_endregion")
NO_LINE = 0

_BRACKETS = kinds("( ) { }")
_LAYOUT = kinds("line_continuation empty_statement") | {"\n"}
_MAY_BE_NEEDLESS = _BRACKETS | _LAYOUT | COMMENTS | kinds(", ; | & expression_statement")
_ONE_TUPLES = kinds("tuple tuple_pattern tuple_expression tuple_type expression_list pattern_list")
_RUST_JUMPS = kinds("return_expression break_expression continue_expression")
# Part of their text is in none of their children.
_TAKEN_WHOLE = kinds(
    "string_content format_specifier heredoc_body raw_string_literal interpolation_format_clause"
)


class Token(NamedTuple):
    text: bytes
    line: int  # NO_LINE for a mark


def tokens_of(
    nodes: Sequence["Node"], language: Language, left_out: Collection["Node"] = ()
) -> list[Token]:
    tokens: list[Token] = []
    may_be_one_token = language.strings | _TAKEN_WHOLE
    # Code may nest deeper than Python recurses. Each level has the nodes that are still to come,
    # and the position in `tokens` at which each of the others began.
    levels: list[tuple[Iterator[Node], list[int]]] = [(iter(nodes), [])]
    while levels:
        remaining, starts = levels[-1]
        for node in remaining:
            kind = node.type  # Each such question to the parser takes a while.
            if kind in _MAY_BE_NEEDLESS and _is_needless(node, language):
                continue
            if left_out and node in left_out:
                continue
            starts.append(len(tokens))
            if node.child_count and not (kind in may_be_one_token and _is_one_token(node)):
                levels.append((iter(node.children), []))
                break
            if text := spelling(node, language) if kind in RESPELT else node.text:
                tokens.append(Token(text, node.start_point[0] + 1))
        else:
            levels.pop()
            children_with_tokens = len({*starts, len(tokens)}) - 1
            if children_with_tokens > 1:
                tokens.append(Token(b"\0%d" % children_with_tokens, NO_LINE))
    return tokens


def is_comment(node: "Node", language: Language) -> bool:
    """A docstring is one too, as is any string that is a statement by itself."""
    if node.type in COMMENTS:
        return True
    if not language.has_docstrings or node.type != "expression_statement":
        return False
    first = node.children[0]
    return node.child_count == 1 and first.type in language.strings and not has_code(first)


def _is_one_token(node: "Node") -> bool:
    return node.type in _TAKEN_WHOLE or not has_code(node)


def _is_needless(node: "Node", language: Language) -> bool:
    kind = node.type
    if kind in _LAYOUT or is_comment(node, language):
        return True
    if kind == "expression_statement":
        return False
    parent = node.parent
    assert parent
    if kind == ",":
        return not _comma_has_meaning(node, parent)
    if kind == ";":
        return not _semicolon_has_meaning(parent, language)
    if kind in _BRACKETS:
        return _has_optional_brackets(parent, language)
    # A long union may have a bar before its first member.
    is_list = parent.type in ("union_type", "intersection_type", "or_pattern")
    return is_list and node.prev_sibling is None


def _comma_has_meaning(comma: "Node", parent: "Node") -> bool:
    if parent.type in ("array", "array_pattern"):
        before = comma.prev_sibling
        return before is not None and before.type in ("[", ",")  # It leaves a hole.
    if parent.type in _ONE_TUPLES:
        return _has_operands(parent, 1)
    return parent.type == "subscript" and _has_operands(parent, 2)


def _has_operands(node: "Node", count: int) -> bool:
    """It stops counting early, since it is asked at every comma of a long table."""
    return len(list(islice(_operands(node), count + 1))) == count


def _operands(node: "Node") -> Iterator["Node"]:
    for at in range(node.named_child_count):
        child = node.named_child(at)
        if child and not child.is_extra:
            yield child


def _semicolon_has_meaning(parent: "Node", language: Language) -> bool:
    if language.grammar == "rust" and parent.type == "expression_statement":
        return parent.children[0].type not in _RUST_JUMPS  # It throws the value away.
    return parent.type in ("for_statement", "for_clause", "array_expression", "token_tree")


def _has_optional_brackets(node: "Node", language: Language) -> bool:
    outer = node.parent.type if node.parent else ""
    if node.type == "parenthesized_expression":
        # Without them, the object that an arrow returns would be a block.
        return outer != "arrow_function" or all(one.type != "object" for one in _operands(node))
    if node.type in language.optional_brackets:
        return node.named_child_count > 0
    if node.type in ("argument_list", "arguments") and node.named_child_count == 0:
        return outer in ("class_definition", "new_expression")
    return False
