"""The kinds of parameter that only this analysis has. None of them imports torch."""

import copy
import os
import re
import sys
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.engines.rnn.scaling import Scaler
from whyboard.specs.fingerprint import fingerprint
from whyboard.specs.settings import Setting, Source, as_list, wrong
from whyboard.specs.values import Entries, FilePath, Held, Items, freeze

DESCRIPTION = {
    "activation": ("relu", "tanh", "gelu", "none"),
    "nonlinearity": ("tanh", "relu"),
    "readout": ("last", "final"),
}
MODEL_KEYS = ("path", "import", "file", "arguments", *DESCRIPTION)
IMPORT_PATH = re.compile(r"(.+\.py|[\w.]{2,}):([\w.]+)")
MOST_RINGS, MOST_DENSE, WIDEST_DENSE, WIDEST_FROM_BROWSER = 20, 6, 4096, 512


def _numbers(value: Any, expected: str, kind: Any = int | float) -> Items:
    numbers = as_list([value] if isinstance(freeze(value), int | float) else value, expected)
    if not all(
        isinstance(each, kind) and not isinstance(each, bool) and abs(each) < 1e300 for each in numbers
    ):
        raise wrong(expected, value)
    return numbers


class Rings(Setting):
    def convert(self, value: Any, folder: Path | None) -> Any:
        expected = f"1 to {MOST_RINGS} rising distances above 0, such as [10, 30, 100]"
        radii = _numbers(value, expected)
        if not 0 < len(radii) <= MOST_RINGS or any(inner >= outer for inner, outer in pairwise([0, *radii])):
            raise wrong(expected, value)
        return radii


class Widths(Setting):
    def convert(self, value: Any, folder: Path | None) -> Any:
        expected = f"up to {MOST_DENSE} widths from 1 to {WIDEST_DENSE}, such as [32]"
        widths = _numbers(value, expected, int)
        if len(widths) > MOST_DENSE or not all(0 < width <= WIDEST_DENSE for width in widths):
            raise wrong(expected, value)
        return widths

    def check_from_browser(self, value: Any) -> None:
        if max(value, default=0) > WIDEST_FROM_BROWSER:
            raise WhyboardError(f"`{self.name}` can be at most {WIDEST_FROM_BROWSER} wide from a browser.")


class Index(Setting):
    def convert(self, value: Any, folder: Path | None) -> Any:
        places = _numbers(value, "a whole number, or one for each axis such as [-1, 0]", int)
        return places[0] if isinstance(freeze(value), int) else places


class Device(Source):
    def convert(self, value: Any, folder: Path | None) -> Any:
        if not re.fullmatch(r"[a-z]+(:\d+)?", str(value)):
            raise wrong('a device such as "cpu", "cuda" or "cuda:1"', value)
        return str(value)


class HeldModule(Held):
    def store(self, stem: Path) -> FilePath:
        from whyboard.specs.sources.forecasters import write_module

        write_module(path := stem.with_name(f"{stem.name}.pt"), self.value)
        return FilePath(path)


class ModelInput(Source):
    def convert(self, value: Any, folder: Path | None) -> Any:
        if isinstance(value, HeldModule):
            return value
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.nn.Module):
            from whyboard.engines.rnn.network import copy_of

            # A copy, so that training the original further cannot change results behind their key.
            return HeldModule(copy_of(value), fingerprint(value))
        if isinstance(value, str) and not isinstance(value, FilePath) and IMPORT_PATH.fullmatch(value):
            value = {"import": value}
        if isinstance(value, str | os.PathLike):
            return FilePath.of(value, folder)
        if not isinstance(value, Mapping) or not {"path", "import"} & set(value):
            raise wrong("a torch module, a file's path, or a mapping with `path` or `import`", value)
        return _model_options(dict(value), folder)


def _model_options(options: dict[str, Any], folder: Path | None) -> Entries:
    for key, item in options.items():
        if key not in MODEL_KEYS:
            raise unknown("key", key, MODEL_KEYS, "a model's settings")
        if not isinstance(item, Mapping if key == "arguments" else str | os.PathLike):
            raise wrong(f"{'a mapping' if key == 'arguments' else 'text'} for `{key}`", item)
        if key in DESCRIPTION and item not in DESCRIPTION[key]:
            raise unknown(key, item, DESCRIPTION[key])
    if (script := IMPORT_PATH.fullmatch(str(options.get("import")))) and script[1].endswith(".py"):
        options |= {"file": script[1], "import": script[2]}
    paths = {key: FilePath.of(options[key], folder) for key in ("path", "file") if key in options}
    return freeze(options | paths)


class HeldScaler(Held):
    def store(self, stem: Path) -> Any:
        """A scaler that only shifts and stretches each feature is stored as those numbers."""
        scaler = self.value
        width = len(scaler.mean) if isinstance(scaler, Scaler) else getattr(scaler, "n_features_in_", 0)
        if width:
            probe = np.vstack(
                [np.zeros(width), np.full(width, 1e6), np.random.default_rng(0).normal(0, 99, (8, width))]
            )
            with np.errstate(all="ignore"):
                scaled = scale(scaler, probe, list(getattr(scaler, "feature_names_in_", ())))
                stretch = 1e6 / (scaled[1] - scaled[0])
                plain = Scaler(-scaled[0] * stretch, stretch)
                if np.allclose(plain.transform(probe), scaled, rtol=1e-9):
                    return {"mean": plain.mean.tolist(), "scale": plain.scale.tolist()}
        raise WhyboardError(
            f"A {type(scaler).__name__} cannot be stored beside a spec file. Scale the data yourself, or set "
            "scaler = { mean = [...], scale = [...] }."
        )


class ScalerInput(Source):
    def convert(self, value: Any, folder: Path | None) -> Any:
        if isinstance(value, HeldScaler):
            return value
        if hasattr(value, "transform"):
            return HeldScaler(copy.deepcopy(value), fingerprint(value))
        expected = "an object with .transform, or { mean = [...], scale = [...] } with one number a feature"
        if not isinstance(value, Mapping) or set(value) != {"mean", "scale"}:
            raise wrong(expected, value)
        numbers = Entries({key: _numbers(value[key], expected) for key in ("mean", "scale")})
        if len(numbers["mean"]) != len(numbers["scale"]) or 0 in numbers["scale"]:
            raise wrong(f"{expected}, and no scale of 0", value)
        return numbers


def scale(scaler: Any, values: np.ndarray, names: list[str]) -> np.ndarray:
    """The user's scaler on rows x features."""
    if isinstance(scaler, Mapping):
        scaler = Scaler(np.array(scaler["mean"]), np.array(scaler["scale"]))
    try:
        # A scaler that was fitted on named columns can check their order.
        given = pd.DataFrame(values, columns=names) if hasattr(scaler, "feature_names_in_") else values.copy()
        scaled = np.asarray(scaler.transform(given), float)
        if scaled.shape != values.shape:
            raise ValueError(f"it gives the shape {scaled.shape}")
    except Exception as error:  # The scaler is the user's.
        raise WhyboardError(f"`scaler` fails on the {values.shape[1]} features: {error}") from error
    return scaled
