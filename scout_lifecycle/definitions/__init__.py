"""The functions, classes, fields and statements of a source file, found with tree-sitter."""

from scout_lifecycle.definitions.outlines import Outline, outline
from scout_lifecycle.definitions.tree import Definition

__all__ = ["Definition", "Outline", "outline"]
