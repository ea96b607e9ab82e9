"""What each grammar calls its definitions. To add a language, add its wheel and an entry here."""

from functools import cache
from importlib import import_module
from posixpath import splitext
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import tree_sitter


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


class CutRules(NamedTuple):
    """How to cut a large file without parsing it. The patterns only spare work."""

    top_start: bytes  # starts a top-level definition, after a blank line
    member_start: bytes  # likewise for a member
    head: bytes  # a line's start up to the end of a name, if it may declare a member or more
    function_start: bytes  # a top-level line that starts a function, which has no members
    before_name: bytes  # all that may stand before a definition's name, on its line
    fences: tuple[tuple[bytes, bytes], ...]  # open and close a comment or string of many lines


class Language(NamedTuple):
    grammar: str
    functions: frozenset[str]  # definitions wherever they stand
    containers: frozenset[str] = frozenset()  # definitions that have members
    bodies: frozenset[str] = frozenset()  # their children are members
    wrappers: frozenset[str] = frozenset()  # add a keyword or a decorator to a definition
    optional_brackets: frozenset[str] = frozenset()  # formatters add and remove their brackets
    strings: frozenset[str] = frozenset()  # each is one token, unless it has code inside
    has_free_quotes: bool = False  # 'a' and "a" mean the same
    has_docstrings: bool = False
    layout: CutRules | None = None  # Without one, a file is always parsed whole.
    entry: str = "language"


@cache
def load_grammar(language: Language) -> "tree_sitter.Language":
    import tree_sitter

    wheel = import_module(f"tree_sitter_{language.grammar}")
    return tree_sitter.Language(getattr(wheel, language.entry)())


def _braces(*fences: tuple[bytes, bytes]) -> CutRules:
    start = rb"[\w@/#]"
    head = rb"(?: {0,4}|\t)(?:func \(.*?\) )?[\w#$][\w#$ .*&<>!]*"
    function = rb".*(?:\b(?:function|func|fn)\b|=>)"
    return CutRules(start, start, head, function, rb"(?!\s.*\.$).*", ((b"/*", b"*/"), *fences))


_PYTHON = Language(
    "python",
    functions=kinds("function_definition"),
    containers=kinds("class_definition"),
    bodies=kinds("block"),
    wrappers=kinds("decorated_definition expression_statement"),
    optional_brackets=kinds("tuple tuple_pattern with_clause import_from_statement"),
    strings=kinds("string concatenated_string"),
    has_free_quotes=True,
    has_docstrings=True,
    layout=CutRules(
        top_start=rb"(?!el(?:se|if)\b|except\b|finally\b)[\w@]",
        member_start=rb"@|def |async def |class ",
        head=rb"(?:    )?(?:async def|def|class) \w+|\w+(?= ?[:=])|    \w+(?= = |: .*[^,]\n)",
        function_start=rb"def |async def ",
        before_name=rb"(?:.*;)?\s*(?:(?:async|def|class|type)\s+)*",
        fences=((b'"""', b'"""'), (b"'''", b"'''")),
    ),
)
_JAVASCRIPT = Language(
    "javascript",
    functions=kinds("function_declaration generator_function_declaration method_definition"),
    containers=kinds(
        "class class_declaration abstract_class_declaration interface_declaration "
        "enum_declaration type_alias_declaration internal_module module"
    ),
    bodies=kinds("class_body interface_body enum_body object_type statement_block"),
    wrappers=kinds(
        "export_statement expression_statement ambient_declaration "
        "lexical_declaration variable_declaration"
    ),
    optional_brackets=kinds("formal_parameters parenthesized_type"),
    strings=kinds("string"),
    layout=_braces((b"`", b"`")),
)
_TYPESCRIPT = _JAVASCRIPT._replace(grammar="typescript", entry="language_typescript")
_TSX = _TYPESCRIPT._replace(entry="language_tsx")
_GO = Language(
    "go",
    functions=kinds("function_declaration method_declaration"),
    containers=kinds("type_spec"),
    bodies=kinds(
        "type_declaration const_declaration var_declaration var_spec_list "
        "field_declaration_list interface_type"
    ),
    optional_brackets=kinds("parameter_list parenthesized_type"),
    layout=_braces((b"`", b"`")),
)
_RUST = Language(
    "rust",
    functions=kinds("function_item"),
    containers=kinds(
        "impl_item trait_item mod_item foreign_mod_item struct_item enum_item union_item"
    ),
    bodies=kinds("declaration_list field_declaration_list enum_variant_list"),
    optional_brackets=kinds("block use_list"),
    layout=_braces((b'r#"', b'"#')),
)
_JAVA = Language(
    "java",
    functions=kinds("method_declaration constructor_declaration compact_constructor_declaration"),
    containers=kinds(
        "class_declaration interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration"
    ),
    bodies=kinds("class_body interface_body enum_body enum_body_declarations annotation_type_body"),
    optional_brackets=kinds("inferred_parameters"),
    layout=_braces((b'"""', b'"""')),
)
_CONDITIONALS = kinds("preproc_if preproc_ifdef preproc_else preproc_elif")
_C = Language(
    "c",
    functions=kinds("function_definition"),
    containers=kinds(
        "struct_specifier union_specifier enum_specifier class_specifier type_definition "
        "namespace_definition"
    ),
    bodies=_CONDITIONALS
    | kinds("field_declaration_list enumerator_list declaration_list linkage_specification"),
    wrappers=kinds("template_declaration"),
)
_CPP = _C._replace(grammar="cpp")
_C_SHARP = Language(
    "c_sharp",
    functions=kinds(
        "method_declaration constructor_declaration destructor_declaration operator_declaration "
        "conversion_operator_declaration indexer_declaration local_function_statement"
    ),
    containers=kinds(
        "namespace_declaration class_declaration struct_declaration interface_declaration "
        "record_declaration enum_declaration"
    ),
    bodies=_CONDITIONALS
    | kinds("file_scoped_namespace_declaration declaration_list enum_member_declaration_list"),
    wrappers=kinds("global_statement"),
)
_RUBY = Language(
    "ruby",
    functions=kinds("method singleton_method"),
    containers=kinds("class module singleton_class"),
    bodies=kinds("body_statement"),
    optional_brackets=kinds("argument_list method_parameters parenthesized_statements"),
    has_free_quotes=True,
)
_PHP = Language(
    "php",
    functions=kinds("function_definition method_declaration"),
    containers=kinds(
        "namespace_definition class_declaration interface_declaration trait_declaration "
        "enum_declaration"
    ),
    bodies=kinds("declaration_list enum_declaration_list compound_statement"),
    wrappers=kinds("expression_statement"),
    has_free_quotes=True,
    entry="language_php",
)
_SHELL = Language(
    "bash", functions=kinds("function_definition"), wrappers=kinds("declaration_command")
)

_SUFFIXES = {
    _PYTHON: ".py .pyi .pyw",
    _JAVASCRIPT: ".js .jsx .mjs .cjs",
    _TYPESCRIPT: ".ts .mts .cts",
    _TSX: ".tsx",
    _GO: ".go",
    _RUST: ".rs",
    _JAVA: ".java",
    _C: ".c",
    _CPP: ".h .cc .cpp .cxx .hh .hpp .hxx",  # The C++ grammar reads either kind of header.
    _C_SHARP: ".cs",
    _RUBY: ".rb .rake .gemspec",
    _PHP: ".php",
    _SHELL: ".sh .bash",
}
_BY_SUFFIX = {suffix: language for language in _SUFFIXES for suffix in _SUFFIXES[language].split()}
_BY_INTERPRETER = {
    b"python": _PYTHON,
    b"node": _JAVASCRIPT,
    b"ruby": _RUBY,
    b"sh": _SHELL,
    b"bash": _SHELL,
}


def language_of(name: str, content: bytes) -> Language | None:
    """By the file's suffix, or else by the interpreter that its first line names."""
    suffix = splitext(name)[1].lower()
    if suffix or not content.startswith(b"#!"):
        return _BY_SUFFIX.get(suffix)
    first_line = content.partition(b"\n")[0]
    for word in first_line.replace(b"/", b" ").split():
        if language := _BY_INTERPRETER.get(word.rstrip(b"0123456789.")):
            return language
    return None
