"""Checks. Each gives `Problem`s, which any output format can render."""
