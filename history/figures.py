"""Figures as pages and messages both write them."""


def percentage(fraction: float) -> str:
    """Rounding must not turn "nearly all" into "all", nor "a few" into "none"."""
    return f"{min(max(fraction, 0.001), 0.999) if 0 < fraction < 1 else fraction:.1%}"
