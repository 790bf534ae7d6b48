"""What a filter can ask of each column, for the sidebar."""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.table import Table

MOST_VALUES = 200


@dataclass(frozen=True)
class Profile:
    """A range for a column of numbers, or else the values."""

    bounds: tuple[float, float] | None = None
    values: tuple[str, ...] = ()


def profile_columns(table: Table) -> dict[str, Profile]:
    """Columns that cannot be read, or that have too many values to pick from, are left out."""
    profiles = {}
    for column in table.columns:
        try:
            if table.kind(column) != "number":
                if 0 < len(values := table.text(column).dropna().unique()) <= MOST_VALUES:
                    profiles[column] = Profile(values=tuple(sorted(values)))
            elif not np.isnan(numbers := table.numbers(column)).all():
                profiles[column] = Profile(bounds=(float(np.nanmin(numbers)), float(np.nanmax(numbers))))
        except WhyboardError:
            continue
    return profiles
