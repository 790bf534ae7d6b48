"""The one exception for a user's mistake, and help in wording it."""

import difflib
from collections.abc import Iterable


class WhyboardError(ValueError):
    """A mistake that the user can mend. The message says what is wrong and what to do."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote a few names, and count the rest."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown(what: str, name: object, known: Iterable[object], place: str = "") -> WhyboardError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    by_folded = {str(each).casefold(): str(each) for each in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        advice = f"Did you mean {by_folded[nearest[0]]!r}?"
    else:
        advice = f"Choose from {listing(by_folded.values())}." if by_folded else "There are none."
    return WhyboardError(f"There is no {what} {str(name)!r}{f' in {place}' if place else ''}. {advice}")
