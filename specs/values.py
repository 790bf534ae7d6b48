"""Parameter values as a spec keeps them: frozen, so that no change can pass unnoticed."""

import datetime
import glob
import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError

DEEPEST = 12


def _refuse_edit(*_: Any, **__: Any) -> NoReturn:
    raise WhyboardError("A spec's lists and dicts cannot be edited in place. Assign a new one instead.")


class Items(tuple):
    """A frozen list: it equals, and adds to, lists as well as tuples."""

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __add__(self, other: Iterable) -> list:  # type: ignore[override]
        return [*self, *other]

    __hash__ = tuple.__hash__
    append = extend = insert = remove = pop = clear = sort = _refuse_edit


class Entries(dict):
    """A frozen dict. Between two of them order counts, as it does for named visits."""

    def __eq__(self, other: object) -> bool:
        return dict.__eq__(self, other) is True and (not isinstance(other, Entries) or [*self] == [*other])

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __ior__(self, other: Any) -> Any:  # type: ignore[misc]
        return {**self, **other}

    def __reduce__(self) -> tuple:
        return Entries, (dict(self),)

    __setitem__ = __delitem__ = update = pop = popitem = clear = setdefault = _refuse_edit


class FilePath(str):
    """An absolute path or pattern. Its files' content is what counts, and spec files store it as relative."""

    @classmethod
    def of(cls, path: str | os.PathLike, folder: Path | None = None) -> "FilePath":
        if "://" in str(path):
            raise WhyboardError(f"{str(path)!r} is a URL. Download the file and give its path.")
        return cls(os.path.abspath(Path(folder or "") / os.path.expanduser(path)))

    def files(self) -> list[Path]:
        if os.path.isfile(self):
            return [Path(self)]
        # The folder that exists is literal, even if its name holds brackets.
        root = next(folder for folder in Path(self).parents if os.path.isdir(folder))
        names = sorted(glob.glob(os.path.relpath(self, root), root_dir=root))
        found = [root / name for name in names if (root / name).is_file()]
        if not found:
            raise WhyboardError(f"There is no file {str(self)!r}.")
        return found


class Held:
    """An object in memory, such as a DataFrame or a model, identified once, when it was assigned."""

    def __init__(self, value: Any, key: str) -> None:
        self._value, self.key = value, key

    @property
    def value(self) -> Any:
        return self._value.copy(deep=False) if isinstance(self._value, pd.DataFrame) else self._value

    def store(self, stem: Path) -> Any:
        """Write the object beside a spec file, and return the parameter value that stands for it there.

        Files must be named `stem` plus an ending, and be written through `replacing`.
        """
        raise WhyboardError(
            f"A {type(self._value).__name__} cannot be stored beside a spec file. "
            "Save it yourself, and give the spec its path."
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Held) and other.key == self.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __deepcopy__(self, _: dict) -> "Held":
        return self

    def __repr__(self) -> str:
        return f"<{type(self._value).__name__}>"


def freeze(value: Any, depth: int = 0) -> Any:
    """Plain data, frozen at every level."""
    if depth > DEEPEST:
        raise WhyboardError(f"is nested more than {DEEPEST} levels deep")
    if isinstance(value, np.generic):
        value = pd.Timestamp(value) if isinstance(value, np.datetime64) else value.item()
    if value is None or isinstance(value, str | bool | int | float | datetime.date | Held):
        return value
    if isinstance(value, Mapping):
        return Entries({str(key): freeze(item, depth + 1) for key, item in value.items()})
    if isinstance(value, Set):
        return Items(sorted((freeze(item, depth + 1) for item in value), key=repr))
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index | pd.Series):
        return Items(freeze(item, depth + 1) for item in value)
    raise WhyboardError(f"cannot hold a {type(value).__name__}")


def unwrap(value: Any) -> Any:
    """What a stage or a user sees of a parameter: the object itself, where one is held."""
    return value.value if isinstance(value, Held) else value


def names_files(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else ()
    return isinstance(value, FilePath) or any(map(names_files, parts))
