"""First guesses at the roles of a table's columns."""

import re
from collections.abc import Iterable

from pandas.api.types import is_datetime64_any_dtype

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.dates import MaybeSerialDays, UnclearOrder
from whyboard.specs.sources.table import Table

DATE_NAME = re.compile(r"date|datum|time|stamp|day|visit|when|(ed|[_ ]at|[_ ]on)$", re.IGNORECASE)


def named_like(columns: Iterable[str], *patterns: str) -> str | None:
    """The first column whose name matches, trying the patterns in order."""
    columns = list(columns)
    matches = (
        column for pattern in patterns for column in columns if re.search(pattern, column, re.IGNORECASE)
    )
    return next(matches, None)


def holds_dates(table: Table, column: str) -> bool:
    try:
        return is_datetime64_any_dtype(table.take(slice(2000)).times(column))  # type: ignore[arg-type]
    except MaybeSerialDays:
        # Salaries can lie where a spreadsheet's dates do, so there the name decides.
        return bool(DATE_NAME.search(column))
    except WhyboardError as error:
        return isinstance(error, UnclearOrder)
