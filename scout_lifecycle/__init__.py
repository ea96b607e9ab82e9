"""Git hooks that validate, archive and re-check the reports of coding agents' scouts."""

__version__ = "0.1.0"
