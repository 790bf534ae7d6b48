"""Text to clock times. A spelling that could mean two things is refused, not guessed."""

import re
import warnings
import zoneinfo
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.columns import as_text

OFFSET = r"[0-9]:[0-9]{2}(?:[.,][0-9]+)? ?(?:Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)$"
NUMERIC_DATE = re.compile(r"\d{1,2}([./-])\d{1,2}\1(\d{4}|\d{2})\b")
CLOCKS = ["", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %H.%M.%S", " %I:%M:%S %p", " %I:%M %p"]
# Values of `date_format` for dates stored as numbers: the day that is 0, and the seconds in a unit.
COUNTED_DATES = {
    "excel": ("1899-12-30", 86_400),
    "unix": ("1970-01-01 00:00Z", 1),
    "unix-ms": ("1970-01-01 00:00Z", 1e-3),
}
TIME_PARTS = ["year", "month", "day", "hour", "minute", "second"]
SERIAL_DAYS = (32_874, 54_789)  # how a spreadsheet stores 1990 to 2050


class UnclearOrder(WhyboardError):
    """The cells are dates, but could be read in two ways."""


class MaybeSerialDays(WhyboardError):
    """The cells are numbers that could be a spreadsheet's dates."""


def from_digits(numbers: pd.Series, place: str, timezone: str | None, from_text: bool) -> pd.Series:
    """Dates if all are written like 20200131, and else the numbers themselves."""
    least, most = numbers.min(), numbers.max()
    if from_text and SERIAL_DAYS[0] <= least and most <= SERIAL_DAYS[1]:
        raise MaybeSerialDays(
            f"The times in {place} are ambiguous: {least:.10g} could be a spreadsheet's date. If so, set "
            'date_format = "excel"; if they are plain numbers, set the column to `number` under `types`.'
        )
    for year, spelling in ((1e4, "%Y%m%d"), (1e8, "%Y%m%d%H%M"), (1e10, "%Y%m%d%H%M%S")):
        if 1900 * year < least and most < 2100 * year:
            times = _read(as_text(numbers), [spelling], zoned=False)
            if times.count() == numbers.count():
                return in_zone(times, place, timezone)
    return numbers


def is_elapsed(text: pd.Series) -> bool:
    """Durations such as 26:47:00 or "1 day, 2:47:00". Those that all fit in a day may be times of day."""
    cells = text.dropna()
    shape = r"(\d{1,4} days?,? )?\d{1,5}:[0-5]\d:[0-5]\d(\.\d{1,9})?"
    if not (cells.head(1).str.fullmatch(shape).all() and cells.str.fullmatch(shape).all()):
        return False
    return bool(cells.str.contains("day").any() or pd.to_timedelta(cells).max() >= pd.Timedelta(days=1))


def assembled(parts: pd.DataFrame, place: str) -> pd.Series:
    """From columns named year, month and so on, or else in that order."""
    if not set(parts) <= set(TIME_PARTS):
        parts = parts.iloc[:, : len(TIME_PARTS)].set_axis(TIME_PARTS[: parts.shape[1]], axis=1)
    if not set(TIME_PARTS[:3]) <= set(parts):
        raise WhyboardError(f"A time made of {place} needs a year, a month and a day.")
    clock = parts.reindex(columns=TIME_PARTS[3:])
    off_the_clock = ((clock < 0) | (clock > [24, 60, 61])).any(axis=1)
    times = pd.to_datetime(parts.mask(off_the_clock, axis=0), errors="coerce").dt.as_unit("us")
    if len(bad := parts.index[times.isna() & parts.notna().all(axis=1)]):
        raise WhyboardError(f"Row {bad[0]} of {place} is not a date. Give them as year, month, day, hour.")
    return times


def from_counts(counts: np.ndarray, date_format: str, place: str, timezone: str | None) -> pd.Series:
    origin, seconds = COUNTED_DATES[date_format]
    if np.nanmax(np.abs(counts * seconds), initial=0) > 3e11:
        raise WhyboardError(f"The numbers in {place} are too large for dates in the format {date_format!r}.")
    elapsed = pd.Series(np.round(counts * seconds * 1000).astype("timedelta64[ms]"))
    return in_zone((pd.Timestamp(origin) + elapsed).dt.as_unit("us"), place, timezone)


def parse_dates(
    text: pd.Series,
    place: str,
    date_format: str | None,
    timezone: str | None,
    context: Callable[[], pd.Series] | None = None,
) -> pd.Series:
    """Times without a zone, or else in `timezone` (UTC by default). `place` names the column in messages.

    `context` gives the whole column that `text` is part of, which may show whether the day comes first.
    """
    codes, spellings = pd.factorize(text)
    cells = pd.Series(spellings, dtype="str")
    has_offset = cells.str.contains(OFFSET)

    def cell(mask: pd.Series) -> str:
        first = int(mask.to_numpy().argmax())
        return f"{cells[first]!r} (row {text.index[(codes == first).argmax()]})"

    if has_offset.any() and not has_offset.all():
        raise WhyboardError(f"Some times in {place} have a time zone, but {cell(~has_offset)} has none.")
    zoned = bool(has_offset.any()) or "%z" in (date_format or "")
    families = [[date_format or "ISO8601"]]
    readings = [_read(cells, families[0], zoned)]
    if not date_format and readings[0].isna().any():
        families += _spellings(cells.iloc[0], zoned)
        readings += [_read(cells, formats, zoned) for formats in families[1:]]
    fitting = [number for number, reading in enumerate(readings) if reading.notna().all()]
    if not fitting:
        nearest = min(readings, key=lambda reading: reading.isna().sum())
        raise WhyboardError(
            f"Cannot read {cell(nearest.isna())} in {place} as a date or time. Mend that cell, list it under "
            '`missing`, or set `date_format`, such as "%d/%m/%Y %H:%M".'
        )
    if context and len(fitting) > 1:
        others = context().dropna().drop_duplicates().reset_index(drop=True)
        counts = {number: _read(others, families[number], zoned).count() for number in fitting}
        fitting = [number for number in fitting if counts[number] == max(counts.values())]
    first, rival = readings[fitting[0]], readings[fitting[-1]]
    if "%y" in families[fitting[0]][0] and not date_format:
        rival = _with_short_year(cells, first, zoned, place) if first.equals(rival) else rival
    if (differs := first != rival).any():
        raise UnclearOrder(
            f"The dates in {place} are ambiguous: {cell(differs)} could have the day or the month first, or the "
            'year. Set `date_format`, such as "%d/%m/%Y" or "%m/%d/%Y", with " %H:%M:%S" for a time of day.'
        )
    times = pd.Series(first.array.take(codes, allow_fill=True), text.index)
    return in_zone(times, place, timezone)


def _with_short_year(cells: pd.Series, times: pd.Series, zoned: bool, place: str) -> pd.Series:
    """Dates such as 20-01-13 with the year first, if they then lie closer together than `times` do."""
    span = times.max() - times.min()
    turned = (
        _read("20" + cells, _spellings("20" + cells.iloc[0], zoned)[0], zoned)
        if cells.str.match(r"\d\d[./-]\d").all()
        else times
    )
    if turned.notna().all() and turned.max() - turned.min() < span:
        return turned
    if span.days > 60 * 365:
        raise WhyboardError(
            f"The years in {place} have two digits, and their century is unclear. Write all four."
        )
    return times


def _read(cells: pd.Series, formats: list[str], zoned: bool) -> pd.Series:
    """Each cell by the first format that fits: spreadsheets drop the clock at midnight, for one."""
    times = pd.Series(pd.NaT, cells.index, "datetime64[us, UTC]" if zoned else "datetime64[us]")
    fixed = ~cells.isin(["now", "today"])  # pandas would take those at their word
    for spelling in formats:
        unread = cells[times.isna() & fixed]
        try:
            times.loc[unread.index] = pd.to_datetime(
                unread, format=spelling, errors="coerce", utc=zoned
            ).dt.as_unit("us")
        except (ValueError, re.error) as error:
            raise WhyboardError(f"Cannot read dates as {spelling!r}: {error}") from None
    return times


def _spellings(cell: str, zoned: bool) -> list[list[str]]:
    """The families of formats that a column starting with this cell may be in."""
    if numeric := NUMERIC_DATE.match(cell):
        mark, year = numeric[1], "%Y" if len(numeric[2]) == 4 else "%y"
        # No country writes the month first with dots.
        dates = [f"%d{mark}%m{mark}{year}", f"%m{mark}%d{mark}{year}"][: 1 if mark == "." else 2]
    elif year_first := re.match(r"\d{4}([./-])\d{1,2}\1\d", cell):
        dates = [year_first[1].join(["%Y", "%m", "%d"])]
    elif re.search("[A-Za-z]{3}", cell):
        with warnings.catch_warnings(action="ignore"):
            guess = guess_datetime_format(cell[:100])
        named = ["%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%d%b%Y"]
        formats = [guess] * bool(guess) + [date + clock + "%z" * zoned for date in named for clock in CLOCKS]
        return [
            [
                spelling.replace("%b", month).replace("%B", month)
                for spelling in formats
                for month in ("%b", "%B")
            ]
        ]
    else:
        return []
    zones = ["%z", " %z"] if zoned else [""]
    clocks = [*CLOCKS, *(f"T{clock[1:]}" for clock in CLOCKS[1:4])]
    return [[date + clock + zone for clock in clocks for zone in zones] for date in dates]


def in_zone(times: pd.Series, place: str, timezone: str | None) -> pd.Series:
    if not timezone:
        return times
    try:
        zone = zoneinfo.ZoneInfo(timezone)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise WhyboardError(
            f'There is no time zone {timezone!r}. Use a name such as "Europe/Paris".'
        ) from None
    if times.dt.tz is not None:
        return times.dt.tz_convert(zone)
    local = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    if local.count() < times.count():
        # Rows in order of time show which of a repeated hour's two passes each belongs to.
        with suppress(ValueError):
            inferred = times.dt.tz_localize(zone, ambiguous="infer", nonexistent="NaT")
            local = inferred if (inferred.diff() < pd.Timedelta(0)).mean() < 0.01 else local
    if len(unclear := times[local.isna() & times.notna()]):
        raise WhyboardError(
            f"{unclear.iloc[0]} in {place} (row {unclear.index[0]}) falls in a clock change of {timezone}, so it "
            "happened twice or never. Give times with their offset, or leave `timezone` out."
        )
    return local
