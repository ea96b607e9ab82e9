"""Moved to `prep`."""

from scout_lifecycle.scouting.prep import OPENING, TOOLS, contract

__all__ = ["OPENING", "TOOLS", "contract"]
