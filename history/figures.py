"""Figures as every app adds them up and writes them."""

from typing import Any


def total(figures: list[Any]) -> Any:
    """Unknown if any part is."""
    return None if None in figures else sum(figures)


def percentage(fraction: float) -> str:
    """Rounding must not turn "nearly all" into "all", nor "a few" into "none"."""
    return f"{min(max(fraction, 0.001), 0.999) if 0 < fraction < 1 else fraction:.1%}"
