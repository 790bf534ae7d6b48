"""Stages: plain functions whose argument names say what they read.

An argument is a parameter of the spec, else an earlier stage, or one of these:

    job      the `Job` for progress, cancellation and parallelism
    trust    whether the user allowed code to be loaded
    each     like `job.map`, but each item's result is cached by itself; see `Pipeline.stage`
    results  the `Results`, for a stage that reads others only sometimes; it then depends on everything
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.engines.common.job import Job
from whyboard.specs.cache import ABSENT, cache
from whyboard.specs.fingerprint import fingerprint
from whyboard.specs.values import names_files, unwrap

# No result depends on these.
COSMETIC = ("title", "notes", "saved")


@dataclass(frozen=True)
class Stage:
    function: Callable[..., Any]
    reads: tuple[str, ...]
    itemwise: tuple[str, ...]


class Pipeline:
    """The stages of one analysis. `headline` and `text` are required: a sentence, and a list of them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.stages: dict[str, Stage] = {}
        self.tables: dict[str, str] = {}  # public name to stage
        self.conditions: dict[str, Callable[[Mapping[str, Any]], Any]] = {}
        self.individual: set[str] = set()

    def stage(self, function: Any = None, *, itemwise: tuple[str, ...] = ()) -> Any:
        """Add a stage. `itemwise` names the arguments that reach `each` only through its items."""
        if function is None:
            return partial(self.stage, itemwise=itemwise)
        assert function.__name__ not in self.stages, f"two stages are named {function.__name__}"
        reads = tuple(inspect.signature(function).parameters)
        self.stages[function.__name__] = Stage(function, reads, itemwise)
        return function

    def table(
        self, name: str, *, when: Callable[[Mapping[str, Any]], Any] | None = None, individual: bool = False
    ) -> Callable[[Any], Any]:
        """Add a stage whose DataFrame is `results.<name>`.

        `when` tells from the parameter values whether the table exists. `individual` marks a table whose
        rows are people or cases, which reports leave out unless asked.
        """

        def add(function: Any) -> Any:
            self.tables[name] = function.__name__
            if when:
                self.conditions[name] = when
            if individual:
                self.individual.add(name)
            return self.stage(function)

        return add


class Results:
    """The results of a snapshot of a spec, each computed when it is first asked for."""

    def __init__(self, pipeline: Pipeline, values: Mapping[str, Any], *, trust: bool = False) -> None:
        self.pipeline, self.values, self.trust = pipeline, values, trust
        self._keys: dict[str, str] = {}
        self._parameter_keys: dict[str, str] = {}
        self._held: dict[str, Any] = {}

    @property
    def tables(self) -> list[str]:
        conditions = self.pipeline.conditions
        return [
            name for name in self.pipeline.tables if name not in conditions or conditions[name](self.values)
        ]

    @property
    def text(self) -> str:
        """The findings, in plain sentences."""
        return "\n".join(self.sentences())

    def sentences(self, job: Job | None = None) -> list[str]:
        return [*self.get("text", job), *filter(None, [self.values.get("notes")])]

    def table(self, name: str, job: Job | None = None) -> pd.DataFrame:
        if name not in self.tables:
            raise unknown("table", name, self.tables, "these results")
        # pandas copies on write, so editing this cannot reach the cache.
        return self.get(self.pipeline.tables[name], job).copy(deep=False)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name == "pipeline":
            raise AttributeError(name)
        if name not in self.pipeline.tables:
            raise AttributeError(str(unknown("table", name, self.tables, "these results")))
        return self.table(name)

    def __dir__(self) -> list[str]:
        return ["tables", "text", *self.tables]

    def __repr__(self) -> str:
        return f"<Results with the tables {', '.join(self.tables)}>"

    def get(self, stage: str, job: Job | None = None) -> Any:
        """A stage's own value, which is shared and must not be changed."""
        if stage not in self._held:
            value = cache.get(self.key(stage))
            self._held[stage] = self._compute(stage, job or Job()) if value is ABSENT else value
        return self._held[stage]

    def key(self, stage: str) -> str:
        if stage not in self._keys:
            self._keys[stage] = self._key_without(stage, ())
        return self._keys[stage]

    def whole_key(self) -> str:
        """Equal for two snapshots exactly when all their results are."""
        return fingerprint(
            [self._argument_key(name) for name in [*self.values, "trust"] if name not in COSMETIC]
        )

    def keys_in_use(self) -> set[str]:
        return {self._keys[stage] for stage in list(self._held)}

    def _key_without(self, stage: str, left_out: tuple[str, ...]) -> str:
        reads = [name for name in self.pipeline.stages[stage].reads if name not in left_out]
        return fingerprint([self.pipeline.name, stage, *map(self._argument_key, reads)])

    def _argument_key(self, name: str) -> str:
        if name in self.values:
            if name not in self._parameter_keys:
                self._parameter_keys[name] = fingerprint(self.values[name])
            return self._parameter_keys[name]
        if name == "results":
            return self.whole_key()
        return str(self.trust) if name == "trust" else "" if name in ("job", "each") else self.key(name)

    def _compute(self, name: str, job: Job) -> Any:
        stage = self.pipeline.stages[name]
        given = {"trust": self.trust, "results": self, "job": None, "each": None}
        given |= {read: unwrap(self.values[read]) for read in stage.reads if read in self.values}
        arguments = {read: given[read] if read in given else self.get(read, job) for read in stage.reads}

        def work(run: Job) -> Any:
            tools = {"job": run, "each": partial(self._each, name, run)}
            value = stage.function(**{read: tools.get(read, value) for read, value in arguments.items()})
            self._refuse_changed_files(stage.reads)
            return value

        return cache.compute(self.key(name), work, job)

    def _refuse_changed_files(self, names: Sequence[str]) -> None:
        """What was just read would else be cached under the key of the file's earlier content."""
        for name in names:
            if names_files(self.values.get(name)) and fingerprint(self.values[name]) != self._argument_key(
                name
            ):
                raise WhyboardError(f"A file of `{name}` changed while it was in use. Reload, or ask again.")

    def _each(
        self, stage: str, job: Job, function: Callable, items: Sequence[Any], *shared: Any, label: str
    ) -> list[Any]:
        common = self._key_without(stage, self.pipeline.stages[stage].itemwise)
        keys = [fingerprint([common, function.__qualname__, item]) for item in items]
        values = [cache.get(key) for key in keys]
        missing = [place for place, value in enumerate(values) if value is ABSENT]
        for place, value in zip(
            missing, job.map(function, [items[p] for p in missing], *shared, label=label)
        ):
            cache.put(keys[place], value)
            values[place] = value
        return values
