"""The spec: the whole state of an analysis. Its results are a function of its parameters."""

from collections.abc import Mapping
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
import param

from whyboard import registry
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.settings import Integer, Lookup, Setting, Text, wrong
from whyboard.specs.stages import Pipeline, Results
from whyboard.specs.values import Entries, Held


class Spec(param.Parameterized):
    """A subclass declares `kind`, `pipeline` and its parameters, and overrides `example` and `guess`."""

    kind: ClassVar[str]
    pipeline: ClassVar[Pipeline]
    # Its stages read `first` and `second`, the Results of the two analyses.
    comparison: ClassVar[Pipeline | None] = None

    title = Text("", label="Title", doc="The heading of the dashboard and the report.", advanced=True)
    notes = Text("", label="Notes", doc="A remark to show with the findings.", advanced=True)
    seed = Integer(0, bounds=(0, 2**32 - 1), label="Seed", doc="Fixes every random choice.", advanced=True)
    saved = Lookup(label="Saved analyses", doc="Names to parameter values; see `remember`.", hidden=True)

    def __init__(self, *, trust: bool = False, **values: Any) -> None:
        super().__init__(**self.accept(values))
        self._trust = trust
        self._origin: tuple[Path, str] | None = None  # the file it came from, for its comments

    @classmethod
    def example(cls) -> Self:
        raise NotImplementedError

    @classmethod
    def example_table(cls, name: str) -> pd.DataFrame:
        """The table that `{example = "<kind>"}` or `{example = "<kind>.<more>"}` stands for."""
        raise unknown("example table", name, [])

    @classmethod
    def guess(cls, path: Path) -> dict[str, Any]:
        """Parameter values that should work for this file, for `whyboard new` and uploads."""
        raise NotImplementedError

    @classmethod
    @cache
    def settings(cls) -> dict[str, Setting]:
        """The parameters, in the order of files and the sidebar."""
        found = {name: each for name, each in cls.param.objects(False).items() if isinstance(each, Setting)}
        last = {name: found.pop(name) for name in ("notes", "seed", "saved")}
        return found | last

    @classmethod
    def setting(cls, name: str) -> Setting:
        if name not in cls.settings():
            raise unknown("parameter", name, cls.settings(), f"a {cls.kind} spec")
        return cls.settings()[name]

    @classmethod
    def accept(cls, values: Mapping[str, Any], folder: Path | None = None) -> dict[str, Any]:
        """Check and freeze values without setting any."""
        return {
            name: cls._accept_saved(value, folder)
            if name == "saved"
            else cls.setting(name).accept(value, folder)
            for name, value in values.items()
        }

    @classmethod
    def _accept_saved(cls, saved: Any, folder: Path | None) -> Entries:
        saved = {} if saved is None else saved
        if not isinstance(saved, Mapping) or not all(isinstance(each, Mapping) for each in saved.values()):
            raise WhyboardError(f"`saved` {wrong('a mapping of names to parameter values', saved)}.")
        accepted = {}
        for name, values in saved.items():
            try:
                if "saved" in values:
                    raise WhyboardError("A saved analysis cannot hold `saved` itself.")
                accepted[str(name)] = Entries(cls.without_defaults(cls.accept(values, folder)))
            except WhyboardError as error:
                raise WhyboardError(f"In the saved analysis {name!r}: {error}") from None
        return Entries(accepted)

    @classmethod
    def without_defaults(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: values[name]
            for name, setting in cls.settings().items()
            if name in values and values[name] != setting.default
        }

    @classmethod
    def with_defaults(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values.get(name, setting.default) for name, setting in cls.settings().items()}

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and name != "name":
            value = self.accept({name: value})[name]
        super().__setattr__(name, value)

    def values(self) -> dict[str, Any]:
        """A snapshot of every parameter, as stored."""
        return {name: setting.stored(self) for name, setting in self.settings().items()}

    def update(self, **changes: Any) -> None:
        """Set several parameters as one step: all of them, or none if one is wrong."""
        present = self.values()
        self.param.update({name: new for name, new in self.accept(changes).items() if new != present[name]})

    def clone(self, **changes: Any) -> Self:
        copy = type(self)(trust=self._trust, **self.values() | changes)
        copy._origin = self._origin
        return copy

    @property
    def results(self) -> Results:
        return Results(self.pipeline, self.values(), trust=self._trust)

    def remember(self, name: str) -> None:
        """Keep the present parameters in `saved`, replacing any of that name."""
        if not isinstance(name, str) or not name.strip():
            raise WhyboardError("A saved analysis needs a name.")
        self.saved = {
            **self.saved,
            name: {key: value for key, value in self.values().items() if key != "saved"},
        }

    def restore(self, name: str) -> None:
        self.update(**self.with_defaults(self._saved_values(name)) | {"saved": self.saved})

    def recall(self, name: str) -> Self:
        """A saved analysis as a spec of its own."""
        return type(self)(trust=self._trust, **self._saved_values(name))

    def forget(self, name: str) -> None:
        self._saved_values(name)
        self.saved = {other: values for other, values in self.saved.items() if other != name}

    def rename(self, name: str, new_name: str) -> None:
        self._saved_values(name)
        if not new_name.strip() or (new_name != name and new_name in self.saved):
            raise WhyboardError(f"{new_name!r} is empty or taken. Choose another name.")
        self.saved = {new_name if other == name else other: values for other, values in self.saved.items()}

    def _saved_values(self, name: str) -> Mapping[str, Any]:
        if name not in self.saved:
            raise unknown("saved analysis", name, self.saved)
        return self.saved[name]

    def save(self, path: str | Path) -> None:
        """Write TOML, keeping the comments of the file that it was loaded from, or else of the one replaced."""
        from whyboard.specs.files import save

        save(self, Path(path))

    def __repr__(self) -> str:
        shown = self.without_defaults(self.values())
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from whyboard.specs.files import dumps

        rows = "".join(
            f"<tr><td>{escape(self.setting(name).label)}</td><td><code>{escape(dumps(type(self), {name: value}))}"
            "</code></td></tr>"
            for name, value in self.without_defaults(self.values() | {"title": ""}).items()
        ).replace("<td>", '<td style="text-align: left; white-space: pre-line">')
        heading = escape(self.title or registry.analysis(self.kind).title)
        # These classes stop Jupyter from reading dollar signs as TeX.
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{heading}</b><table>{rows}</table></div>'


def example(kind: str) -> Spec:
    """The gallery's example of an analysis."""
    if kind not in registry.EXAMPLES:
        raise unknown("example", kind, registry.EXAMPLES)
    return registry.EXAMPLES[kind].spec()


def compare(first: Spec, second: Spec) -> Results:
    """The results of comparing two analyses of one kind."""
    if not isinstance(first, Spec) or type(first) is not type(second):
        raise WhyboardError("Only two specs of one kind can be compared.")
    sides = {"first": first.results, "second": second.results}
    held = {name: Held(results, results.whole_key()) for name, results in sides.items()}
    if first.comparison is None:
        raise WhyboardError(f"Two {first.kind} analyses cannot be compared.")
    return Results(first.comparison, held)
