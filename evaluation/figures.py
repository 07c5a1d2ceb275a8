"""How numbers are written, on pages and in the terminal."""

from collections.abc import Sequence

MISSING = "–"


def decimal(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:z.{digits}f}"


def percent(value: float | None, digits: int = 0) -> str:
    return MISSING if value is None else f"{value:z.{digits}%}"


def confidence(share: float) -> str:
    return f"{100 * share:g}%"


def p_value(p: float | None) -> str:
    return "<0.0001" if p is not None and p < 0.0001 else decimal(p, 4)


def interval(bounds: Sequence[float] | None, digits: int = 2) -> str:
    return f"[{decimal(bounds[0], digits)}, {decimal(bounds[1], digits)}]" if bounds else MISSING


def percent_interval(bounds: Sequence[float] | None, digits: int = 0) -> str:
    """Cut to what a share, or a difference of shares, can be."""
    return (
        f"[{percent(max(bounds[0], -1), digits)}, {percent(min(bounds[1], 1), digits)}]"
        if bounds
        else MISSING
    )


def labelled(system: str, caveats: Sequence[str]) -> str:
    return f"{system} ({'; '.join(caveats)})" if caveats else system
