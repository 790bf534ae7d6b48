"""What a recurrent forecaster responds to and uses: the parameters."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import pandas as pd

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.base import Spec
from whyboard.specs.rnn import example, responses, uses  # noqa: F401 (they add their stages)
from whyboard.specs.rnn.comparison import comparison
from whyboard.specs.rnn.inputs import Device, Index, ModelInput, Rings, ScalerInput, Widths
from whyboard.specs.rnn.model import DEFAULTS
from whyboard.specs.rnn.timeline import MOST_REPEATED, pipeline
from whyboard.specs.settings import Choice, Integer, Name, Names, column_setting
from whyboard.specs.sources.dates import TIME_PARTS
from whyboard.specs.sources.guessing import holds_dates, named_like
from whyboard.specs.sources.table import Table, folded
from whyboard.specs.sources.table_options import TableInput
from whyboard.specs.sources.tables import read_table
from whyboard.specs.values import FilePath


def _size(name: str, label: str, doc: str, most: int, from_browser: int, advanced: bool = True) -> Integer:
    return Integer(
        DEFAULTS[name], bounds=(1, most), browser_max=from_browser, label=label, doc=doc, advanced=advanced
    )


def _clusters(label: str, doc: str) -> Integer:
    return Integer(bounds=(1, 40), label=label, doc=f"{doc} Unset: the root of their number, up to 10.")


class RNNSpec(Spec):
    """The hidden units' response to each feature, and the forecast's gradients, for a recurrent network."""

    kind = "rnn"
    pipeline = pipeline
    comparison = comparison

    data = TableInput(label="Data", doc="A table with one row a time, or one row a time and site.")
    time = column_setting(
        Names,
        "Time column",
        "Dates or numbers. Several columns, such as year, month, day and hour, are combined.",
    )
    target = Name(label="Target", doc="The column to forecast.", choices="column_choices")
    features = column_setting(
        Names,
        "Features",
        "Columns or single features, in the order that your model takes them. Unset: all measurements.",
        (),
    )
    site = column_setting(Name, "Site column", "In a long table, where each row is from.")
    sites = TableInput(
        label="Sites", doc="Each site's latitude and longitude, to build features by ring and direction."
    )
    target_site = Name(
        label="Target site", doc="The site to forecast for.", advanced=True, choices="site_choices"
    )
    rings = Rings(
        (10, 30, 100, 200, 300), label="Rings", doc="Outer radii in km around the target site.", advanced=True
    )
    window = _size("window", "Window", "The steps that the model sees.", 5000, 200)
    horizon = _size("horizon", "Horizon", "How many steps ahead it forecasts.", 100_000, 1000, advanced=False)
    fill = Integer(
        3,
        bounds=(0, 100_000),
        label="Fill",
        doc="A missing value takes the last one before it, if that is at most this many steps old. 0 fills nothing.",
        advanced=True,
    )
    model = ModelInput(
        label="Model", doc="A torch module, a file of weights, or { path, import }. Unset: one is trained."
    )
    cell = Choice(
        DEFAULTS["cell"],
        {"gru": "GRU", "lstm": "LSTM", "rnn": "Plain RNN"},
        label="Cell",
        doc="The built-in model's kind of layer.",
        advanced=True,
    )
    units = _size("units", "Units", "Hidden units in each layer of the built-in model.", 2048, 256)
    layers = _size("layers", "Layers", "Recurrent layers of the built-in model.", 8, 3)
    dense = Widths(
        (), label="Dense layers", doc="Their widths in the built-in model, such as [32].", advanced=True
    )
    scaler = ScalerInput(
        label="Scaler",
        doc="For your own model: an object with .transform on rows x features, or { mean, scale }.",
    )
    layer = Name(
        label="Layer", doc="Whose units to study. Unset: the last recurrent one.", choices="layer_choices"
    )
    output = Index(
        label="Output",
        doc="Which of several outputs to explain, from 0: a number, or [step, number].",
        advanced=True,
    )
    states = Choice(
        "all",
        {"all": "All steps", "last": "Last step"},
        label="States",
        doc="The hidden states that responses are measured on.",
        advanced=True,
    )
    attribution = Choice(
        "gradient",
        {
            "gradient": "Gradient",
            "gradient_x_input": "Gradient x input",
            "integrated": "Integrated gradients",
        },
        label="Attribution",
        doc="Gradient x input is signed. Integrated gradients apply to single cases.",
        advanced=True,
    )
    baseline = Choice(
        "mean",
        {"mean": "Each feature's mean", "zero": "Zero, after scaling"},
        label="Baseline",
        doc="Where integrated gradients start from.",
        advanced=True,
    )
    case = Integer(
        bounds=(0, None),
        label="Case",
        doc="The window in the `case` table, from 0. Unset: the last.",
        advanced=True,
    )
    clustering = Choice(
        "agglomerative",
        {"agglomerative": "Agglomerative", "spectral": "Spectral", "coclustering": "Spectral co-clustering"},
        label="Clustering",
        doc="Groups units and features by their responses.",
    )
    unit_clusters = _clusters("Unit clusters", "How many.")
    feature_clusters = _clusters("Feature clusters", "How many; in co-clustering, of units too.")
    device = Device("cpu", label="Device", doc='Where torch runs the model, such as "cuda".')

    def save_model(self, path: str | os.PathLike) -> None:
        """Write the model that was trained here, with its scaler and features, as safetensors for `model`."""
        fitted = self.results.get("fitted")
        from whyboard.specs.sources.forecasters import write_model

        if not fitted.training:
            raise WhyboardError(
                "Only a model that was trained here can be saved this way. Save your own with torch."
            )
        write_model(Path(FilePath.of(path)), fitted.module, fitted.training)

    @classmethod
    def example(cls) -> Self:
        return cls(
            title="Where does the centre's pollution come from? (simulated)",
            data={"example": "rnn"},
            sites={"example": "rnn.sites"},
            time="time",
            site="station",
            target="PM2.5",
            target_site="Centre",
            window=12,
        )

    @classmethod
    def example_table(cls, name: str) -> pd.DataFrame:
        names = ["rnn", "rnn.sites"]
        return example.network()[names.index(name)] if name in names else super().example_table(name)

    @classmethod
    def guess(cls, path: Path) -> dict[str, Any]:
        table = read_table(path)
        time = _time_columns(table)
        rest = [column for column in table.columns if column not in time]
        numbers = [column for column in rest if table.kind(column) == "number"]
        measured = [column for column in numbers if not table.cells[column].is_unique] or numbers
        guessed = {
            "data": path,
            "time": time[0] if len(time) == 1 else time or None,
            "target": named_like(numbers, r"target|^y$|pm2|load|demand|sales|price")
            or named_like(measured, ""),
        }
        if time and table.cells.duplicated(time).mean() > MOST_REPEATED:
            apart = [
                column for column in rest if table.cells.duplicated([*time, column]).mean() <= MOST_REPEATED
            ]
            if site := min(apart, key=lambda column: table.cells[column].nunique(), default=None):
                guessed |= {"site": site, "target_site": table.text(site).dropna().min()}
        return guessed


def _time_columns(table: Table) -> list[str]:
    parts = [column for part in TIME_PARTS for column in table.columns if folded(column) == part]
    dated = named_like([column for column in table.columns if holds_dates(table, column)], "date|stamp", "")
    if dated and (clock := named_like(set(table.columns) - {dated}, "^(time|hour|clock)$")):
        with suppress(WhyboardError):
            table.times([dated, clock])
            return [dated, clock]
    if not dated and [folded(column) for column in parts[:3]] == TIME_PARTS[:3]:
        return parts
    single = dated or named_like(table.columns, "time|date|step|^t$|day|year|index")
    return [single] if single else []
