"""Numbers and lists as people read them."""

import math
from collections.abc import Iterable


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def series(names: Iterable[str], most: int = 6) -> str:
    """Such as "a, b and c", or "a, b and 7 more". One name too many is given, since that is as short."""
    names = list(names)
    *others, last = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else names or [""]
    return f"{', '.join(others)} and {last}" if others else last


def digits(number: float, significant: int = 2) -> str:
    """A few significant digits, without an exponent for everyday sizes."""
    if not math.isfinite(number):
        return "–"
    if number and not 1e-4 <= abs(number) < 1e12:
        return f"{number:.{significant - 1}e}"
    decimals = max(significant - 1 - math.floor(math.log10(abs(number))), 0) if number else 0
    return f"{number:,.{decimals}f}"


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    if not math.isfinite(share):
        return "–"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {digits(p)}"


def time_unit(seconds: float, clock: bool = True) -> tuple[float, str]:
    """The length and name of the unit in which a span reads best. Without a clock, it is the data's own."""
    if not clock:
        return 1.0, "time units"
    units = [(86_400.0, "days"), (3_600.0, "h"), (60.0, "min")]
    return next((unit for unit in units if seconds >= 2 * unit[0]), (1.0, "s"))


def span(length: float, clock: bool) -> str:
    """A length of time: in seconds for clock times, else in the data's own unit."""
    size, unit = time_unit(length, clock)
    return f"{digits(length / size)} {unit}"
