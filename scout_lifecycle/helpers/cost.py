"""Add up costs, some of which may not be known."""

from collections.abc import Sequence


def total(costs: Sequence[float | None]) -> float | None:
    """Known only if every part is."""
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), 6) if known and len(known) == len(costs) else None


def in_words(costs: Sequence[float | None]) -> str:
    known = [cost for cost in costs if cost is not None]
    if not known:
        return "unknown"
    amount = sum(known)
    dollars = f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"
    return dollars if len(known) == len(costs) else f"at least {dollars}"
