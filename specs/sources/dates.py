"""Text to clock times. A spelling that could mean two things is refused, not guessed."""

import re
import warnings
import zoneinfo

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from whyboard.engines.common.errors import WhyboardError

OFFSET = r"[0-9]:[0-9]{2}(?:[.,][0-9]+)? ?(?:Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)$"
NUMERIC_DATE = re.compile(r"\d{1,2}([./-])\d{1,2}\1(\d{4}|\d{2})\b")
CLOCKS = ["", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %H.%M.%S", " %I:%M:%S %p", " %I:%M %p"]
# Values of `date_format` for dates stored as numbers: the day that is 0, and the seconds in a unit.
COUNTED_DATES = {
    "excel": ("1899-12-30", 86_400),
    "unix": ("1970-01-01 00:00Z", 1),
    "unix-ms": ("1970-01-01 00:00Z", 1e-3),
}
SERIAL_DAYS = (32_874, 54_789)  # how a spreadsheet stores 1990 to 2050


def refuse_serial_days(times: pd.Series, place: str) -> None:
    if SERIAL_DAYS[0] <= times.min() and times.max() <= SERIAL_DAYS[1]:
        raise WhyboardError(
            f"The times in {place} are ambiguous: {times.min():.10g} could be a spreadsheet's date. If so, set "
            'date_format = "excel"; if they are plain numbers, set the column to `number` under `types`.'
        )


def from_counts(counts: np.ndarray, date_format: str, place: str, timezone: str | None) -> pd.Series:
    origin, seconds = COUNTED_DATES[date_format]
    if np.nanmax(np.abs(counts * seconds), initial=0) > 3e11:
        raise WhyboardError(f"The numbers in {place} are too large for dates in the format {date_format!r}.")
    elapsed = pd.Series(np.round(counts * seconds * 1000).astype("timedelta64[ms]"))
    return in_zone((pd.Timestamp(origin) + elapsed).dt.as_unit("us"), place, timezone)


def parse_dates(text: pd.Series, place: str, date_format: str | None, timezone: str | None) -> pd.Series:
    """Times without a zone, or else in `timezone` (UTC by default). `place` names the column in messages."""
    codes, spellings = pd.factorize(text)
    cells = pd.Series(spellings, dtype="str")
    has_offset = cells.str.contains(OFFSET)

    def cell(mask: pd.Series) -> str:
        first = int(mask.to_numpy().argmax())
        return f"{cells[first]!r} (row {text.index[(codes == first).argmax()]})"

    if has_offset.any() and not has_offset.all():
        raise WhyboardError(f"Some times in {place} have a time zone, but {cell(~has_offset)} has none.")
    zoned = bool(has_offset.any()) or "%z" in (date_format or "")
    if date_format:
        readings = [_read(cells, [date_format], zoned)]
    else:
        readings = [_read(cells, ["ISO8601"], zoned)]
        if readings[0].isna().any():
            readings += [_read(cells, formats, zoned) for formats in _spellings(cells.iloc[0], zoned)]
    whole = [reading for reading in readings if reading.notna().all()]
    if not whole:
        nearest = min(readings, key=lambda reading: reading.isna().sum())
        raise WhyboardError(
            f"Cannot read {cell(nearest.isna())} in {place} as a date or time. Mend that cell, list it under "
            '`missing`, or set `date_format`, such as "%d/%m/%Y %H:%M".'
        )
    if (differs := whole[0] != whole[-1]).any():
        raise WhyboardError(
            f"The dates in {place} are ambiguous: {cell(differs)} could have the day or the month first. "
            'Set `date_format`, such as "%d/%m/%Y" or "%m/%d/%Y", with " %H:%M:%S" for a time of day.'
        )
    times = pd.Series(whole[0].array.take(codes, allow_fill=True), text.index)
    return in_zone(times, place, timezone)


def _read(cells: pd.Series, formats: list[str], zoned: bool) -> pd.Series:
    """Each cell by the first format that fits: spreadsheets drop the clock at midnight, for one."""
    times = pd.Series(pd.NaT, cells.index, "datetime64[us, UTC]" if zoned else "datetime64[us]")
    for spelling in formats:
        unread = cells[times.isna()]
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
    if len(unclear := times[local.isna() & times.notna()]):
        raise WhyboardError(
            f"{unclear.iloc[0]} in {place} (row {unclear.index[0]}) falls in a clock change of {timezone}, so it "
            "happened twice or never. Give times with their offset, or leave `timezone` out."
        )
    return local
