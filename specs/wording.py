"""Numbers as people read them."""

import math


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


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


def time_unit(seconds: float) -> tuple[float, str]:
    """The unit in which a span reads best, and its length in seconds."""
    units = [(86_400.0, "days"), (3_600.0, "h"), (60.0, "min")]
    return next((unit for unit in units if seconds >= 2 * unit[0]), (1.0, "s"))


def span(length: float, clock: bool) -> str:
    """A length of time: in seconds for clock times, else in the data's own unit."""
    size, unit = time_unit(length) if clock else (1.0, "time units")
    return f"{digits(length / size)} {unit}"
