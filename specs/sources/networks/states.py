"""A variable's states, as tables and people spell them."""

import re
from collections.abc import Sequence
from contextlib import suppress

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.table import match_name

# How R, pandas, Excel, databases, Netica and Hugin write an empty cell. `None` and `-` could be findings.
MARKERS = {"na", "n/a", "#n/a", "nan", "<na>", "null", "*"}
THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}([.,][0-9]{3})+")


def match_state(name: str, states: Sequence[str], place: str) -> int:
    """Where only one fits, case and spaces are forgiven, and `1.0` is the state `1`."""
    try:
        return states.index(match_name("state", name, states, place))
    except WhyboardError:
        meant = _readings(name)
        equal = [number for number, state in enumerate(states) if meant & _readings(state)]
        if len(equal) != 1:
            raise
        return equal[0]


def _readings(text: str) -> set[float]:
    """The numbers that it could be: `1,000` is one or a thousand."""
    readings = {float(re.sub("[.,]", "", text))} if THOUSANDS.fullmatch(text) else set()
    with suppress(ValueError):
        readings.add(float(text.replace(",", ".")))
    return readings
