"""The kinds of parameter that specs are made of. Each checks and freezes a value as it is set."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import param

from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.values import Entries, FilePath, Held, Items, freeze, unwrap

param.parameterized.Comparator.equalities[Held] = Held.__eq__


class Setting(param.Parameter):
    """Any plain data. Subclasses override `convert`.

    `choices` names a stage that lists what the sidebar offers. `advanced` folds the control away, and
    `hidden` leaves it to a view. `None` is allowed where it is the default, and else restores the default.
    """

    __slots__ = ["advanced", "choices", "hidden"]

    def __init__(
        self,
        default: Any = None,
        *,
        label: str,
        doc: str,
        advanced: bool = False,
        hidden: bool = False,
        choices: str | None = None,
    ) -> None:
        super().__init__(freeze(default), label=label, doc=doc, per_instance=False, allow_refs=False)
        self.advanced, self.hidden, self.choices = advanced, hidden, choices

    def convert(self, value: Any, folder: Path | None) -> Any:
        """The value to keep, or a `WhyboardError` that continues the sentence "`name` ..."."""
        return freeze(value)

    def accept(self, value: Any, folder: Path | None = None) -> Any:
        """Check and freeze a value. Paths are relative to `folder`. Accepting twice changes nothing."""
        if value is None:
            return self.default
        try:
            return self.convert(value, folder)
        except WhyboardError as error:
            joint = " " if str(error)[:1].islower() else ": "
            raise WhyboardError(f"`{self.name}`{joint}{str(error).rstrip('.')}.".replace("?.", "?")) from None

    def check_from_browser(self, value: Any) -> None:
        """Refuse an accepted value that a viewer may not set."""

    def stored(self, spec: Any) -> Any:
        return super().__get__(spec, type(spec))

    def __get__(self, spec: Any, owner: Any) -> Any:
        return unwrap(super().__get__(spec, owner))

    def __set__(self, spec: Any, value: Any) -> None:
        super().__set__(spec, self.accept(value))


def wrong(expected: str, value: Any) -> WhyboardError:
    shown = repr(value) if len(repr(value)) <= 60 else f"a {type(value).__name__}"
    return WhyboardError(f"must be {expected}, not {shown}")


def as_name(value: Any) -> str:
    """Names are text, but `7` will do for "7"."""
    value = freeze(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise wrong("a name", value)
    return str(value)


def as_list(value: Any, expected: str) -> Items:
    frozen = freeze(value)
    if not isinstance(frozen, Items):
        raise wrong(expected, value)
    return frozen


class Text(Setting):
    def convert(self, value: Any, folder: Path | None) -> Any:
        if not isinstance(value, str):
            raise wrong("text", value)
        return str(value)


class Boolean(Setting):
    def convert(self, value: Any, folder: Path | None) -> Any:
        if not isinstance(freeze(value), bool):
            raise wrong("true or false", value)
        return bool(value)


class Choice(Setting):
    """One of a fixed set. `options` maps each value to the words shown for it."""

    __slots__ = ["options"]

    def __init__(self, default: str | None, options: Mapping[str, str], **keywords: Any) -> None:
        super().__init__(default, **keywords)
        self.options = dict(options)

    def convert(self, value: Any, folder: Path | None) -> Any:
        spellings = {option.lower(): option for option in self.options}
        if not isinstance(value, str) or value.strip().lower() not in spellings:
            raise unknown("choice", value, self.options)
        return spellings[value.strip().lower()]


class Number(Setting):
    """A finite number within inclusive bounds, or `above` one. A viewer may go up to `browser_max`."""

    __slots__ = ["above", "bounds", "browser_max"]
    whole = False

    def __init__(
        self,
        default: float | None = None,
        *,
        bounds: tuple[float | None, float | None] = (None, None),
        above: float | None = None,
        browser_max: float | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__(default, **keywords)
        self.bounds, self.above, self.browser_max = bounds, above, browser_max

    def convert(self, value: Any, folder: Path | None) -> Any:
        number, (low, high) = freeze(value), self.bounds
        valid = isinstance(number, int | float) and not isinstance(number, bool) and abs(number) < 1e300
        if not valid or (self.whole and number != math.floor(number)):
            raise wrong("a whole number" if self.whole else "a number", value)
        if self.above is not None and number <= self.above:
            raise wrong(f"above {self.above:g}", value)
        if low is not None and number < low:
            raise wrong(f"at least {low:g}", value)
        if high is not None and number > high:
            raise wrong(f"at most {high:,}", value)
        return int(number) if self.whole else float(number)

    def check_from_browser(self, value: Any) -> None:
        if None not in (value, self.browser_max) and value > self.browser_max:
            raise WhyboardError(f"`{self.name}` can be at most {self.browser_max:,} from a browser.")


class Integer(Number):
    whole = True


class Name(Setting):
    """A column, a variable or the like."""

    def convert(self, value: Any, folder: Path | None) -> Any:
        return as_name(value)


class Names(Setting):
    """Several names, in order and without repeats. One may stand alone, and stays so."""

    def convert(self, value: Any, folder: Path | None) -> Any:
        if isinstance(value, str | int):
            return as_name(value)
        return Items(dict.fromkeys(map(as_name, as_list(value, "a list of names"))))


def column_setting(kind: type[Name | Names], label: str, doc: str, default: Any = None) -> Any:
    """A parameter that names columns, which the sidebar offers from the stage `column_choices`."""
    return kind(default, label=label, doc=doc, advanced=True, choices="column_choices")


def listed(names: str | Sequence[str] | None) -> list[str]:
    """The value of a `Names` parameter as a list."""
    return [names] if isinstance(names, str) else list(names or ())


class Pairs(Setting):
    """Directed pairs of names, such as edges."""

    def __init__(self, default: Any = (), **keywords: Any) -> None:
        super().__init__(default, **keywords)

    def convert(self, value: Any, folder: Path | None) -> Any:
        return as_pairs(value)


def as_pairs(value: Any) -> Items:
    expected = 'a list of pairs such as [["A", "B"]]'
    pairs = as_list(value, expected)
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs):
        raise wrong(expected, value)
    return Items(dict.fromkeys(Items(map(as_name, pair)) for pair in pairs))


class Lookup(Setting):
    """Names to plain values."""

    def __init__(self, default: Any = Entries(), **keywords: Any) -> None:  # noqa: B008 (frozen)
        super().__init__(default, **keywords)

    def convert(self, value: Any, folder: Path | None) -> Any:
        if not isinstance(value, Mapping):
            raise wrong("a mapping such as { name = value }", value)
        return freeze(value)


class Filter(Lookup):
    """Columns to a list of values, or to `{min, max, not, missing}`."""

    def convert(self, value: Any, folder: Path | None) -> Any:
        return as_filter(value)


def as_filter(value: Any) -> Entries:
    if not isinstance(value, Mapping):
        raise wrong("a filter such as { age = { min = 60 } }", value)
    conditions = freeze(value)
    for column, condition in conditions.items():
        parts = condition if isinstance(condition, dict) else {"not": condition}
        for key, part in parts.items():
            if key not in ("min", "max", "not", "missing"):
                raise unknown("key", key, ["min", "max", "not", "missing"], f"the filter on {column!r}")
            single = list(part) if key == "not" and isinstance(part, tuple) else [part]
            if any(item is None or isinstance(item, tuple | dict | Held) for item in single):
                raise wrong(f"a value or a list of values for {column!r}", part)
            if key == "missing" and not isinstance(part, bool):
                raise wrong(f"true or false for `missing` of {column!r}", part)
    return conditions


class Source(Setting):
    """Names a file, a model or a device. No browser can set one, at any depth.

    A subclass turns paths into `FilePath` and objects into `Held`.
    """

    def __init__(self, default: Any = None, **keywords: Any) -> None:
        super().__init__(default, **keywords, hidden=True)

    def check_from_browser(self, value: Any) -> None:
        raise WhyboardError(f"`{self.name}` names a file, a model or a device, so a browser cannot set it.")


class File(Source):
    def convert(self, value: Any, folder: Path | None) -> Any:
        if not isinstance(value, str | os.PathLike):
            raise wrong("a file's path", value)
        return FilePath.of(value, folder)


class Reference(File):
    """A known graph: pairs, or a file with an edge list or Tetrad text."""

    def convert(self, value: Any, folder: Path | None) -> Any:
        return super().convert(value, folder) if isinstance(value, str | os.PathLike) else as_pairs(value)
