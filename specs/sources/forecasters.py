"""Model files to torch modules. Weights run no code; an import path or a whole pickled module needs trust."""

import io
import json
import pickle
import re
import runpy
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import nn

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.rnn.forecaster import Architecture, Forecaster
from whyboard.specs.sources.text import read_bytes
from whyboard.specs.writing import replacing

NEEDS_TRUST = "can run any code. If you trust it, pass --trust, or trust=True in Python."
USE_IMPORT = 'Give its class too: model = { path = "...", import = "package.module:Class" }, with --trust.'
GATES = {1: "rnn", 3: "gru", 4: "lstm"}
RECURRENT = re.compile(r"(?:(.*)\.)?((?:weight|bias)_(?:ih|hh)_l\d{1,3}(?:_reverse)?)")
Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Training:
    """What a model trained here needs beside its weights."""

    features: tuple[str, ...]
    target: str
    window: int
    horizon: int
    mean: tuple[float, ...]
    scale: tuple[float, ...]
    spread: tuple[float, ...]  # of the scaled training rows: 1, or 0 for a constant feature
    seen: tuple[float, float]  # windows that end within these times are no test of it
    errors: tuple[float, ...]  # on the validation windows, round by round


@dataclass(frozen=True)
class Loaded:
    module: nn.Module
    training: Training | None = None
    notes: tuple[str, ...] = ()
    layer_names: Mapping[str, str] = field(default_factory=dict)  # the file's names to the module's


def write_model(path: Path, model: Forecaster, training: Training) -> None:
    described = {"format": 1, "training": asdict(training)}
    weights = {name: tensor.detach().cpu().clone() for name, tensor in model.state_dict().items()}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(weights, {"whyboard": json.dumps(described)}))


def read_model(source: Any, trust: bool = False) -> Loaded:
    """A module, a path, or a mapping with `path`, `import` or both."""
    if isinstance(source, nn.Module):
        return Loaded(source)
    options = source if isinstance(source, Mapping) else {"path": source}
    module = _imported(options, trust) if "import" in options else None
    if "path" not in options:
        return Loaded(module)  # type: ignore[arg-type]
    path = Path(options["path"])
    content, described = _read(path, trust)
    if isinstance(content, nn.Module):
        return Loaded(content)
    weights = _weights(content, path.name)
    if module is not None:
        return Loaded(_filled(module, weights, path.name))
    return _own(described, weights, path.name) if described else _foreign(weights, options, path.name)


def _imported(options: Mapping[str, Any], trust: bool) -> nn.Module:
    name = options["import"]
    if not trust:
        raise WhyboardError(f"Importing the model {name!r} {NEEDS_TRUST}")
    try:
        found = runpy.run_path(options["file"])[name] if "file" in options else resolve_name(name)
        module = found if isinstance(found, nn.Module) else found(**options.get("arguments", {}))
    except Exception as error:  # The code is the user's.
        raise WhyboardError(f"Cannot make the model {name!r}: {type(error).__name__}: {error}") from error
    if not isinstance(module, nn.Module):
        raise WhyboardError(f"{name!r} gives a {type(module).__name__}, not a torch module.")
    if isinstance(found, type) and "path" not in options:
        raise WhyboardError(
            f"{name!r} is a class, so its weights are random. Give the trained ones as `path`."
        )
    return module


def _read(path: Path, trust: bool) -> tuple[Any, str | None]:
    """The file's content, and our own description of it if it has one."""
    content = read_bytes(path)
    try:
        if content[8:9] == b"{":
            header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
            return safetensors.torch.load(content), header.get("__metadata__", {}).get("whyboard")
        if b"/constants.pkl" in content[-100_000:] or b"/archive_format" in content[-100_000:]:
            raise ValueError("it is TorchScript or an exported program, whose layers cannot be watched")
        return torch.load(io.BytesIO(content), map_location="cpu", weights_only=not trust), None
    except Exception as error:  # Unpickling a damaged file may raise anything.
        if isinstance(error, pickle.UnpicklingError) and "Unsupported global" in str(error):
            raise WhyboardError(
                f"{path.name} holds pickled objects, not only weights, and loading it {NEEDS_TRUST} "
                "Or save model.state_dict() instead."
            ) from None
        reason = "" if isinstance(error, pickle.UnpicklingError) else f": {str(error)[:160].rstrip('.')}"
        raise WhyboardError(
            f"Cannot read {path.name} as safetensors or a torch state dict{reason}."
        ) from None


def _weights(content: Any, file: str) -> Weights:
    """Also from a training checkpoint, and without the prefixes that wrappers add."""
    for key in ("state_dict", "model_state_dict", "model"):
        if isinstance(content, Mapping) and isinstance(content.get(key), Mapping):
            content = content[key]
    if not isinstance(content, Mapping) or not content or not all(map(torch.is_tensor, content.values())):
        raise WhyboardError(
            f"{file} holds no state dict. Save one with torch.save(model.state_dict(), path)."
        )
    return {
        str(name).removeprefix("module.").removeprefix("_orig_mod."): each for name, each in content.items()
    }


def _filled(module: nn.Module, weights: Weights, file: str) -> Any:
    try:
        module.load_state_dict(weights)
    except RuntimeError as error:
        reason = " ".join(str(error).split("\n", 1)[-1].split())[:300]
        raise WhyboardError(f"The weights in {file} do not fit the model. {reason}") from None
    return module


def _own(description: str, weights: Weights, file: str) -> Loaded:
    try:
        described = json.loads(description)
        if described["format"] != 1:
            raise ValueError("it is of a newer format, so upgrade whyboard")
        # Sizes come from the weights, so that a description cannot ask for more memory than the file holds.
        extras = {name: weights.pop(name) for name in ("skip", "shift", "scale")}
        model = _foreign(weights, {}, file).module
        _filled(model, model.state_dict() | extras, file)
        fields: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in described["training"].items()}
        training = Training(**fields)
        scaler = np.array([training.mean, training.scale, training.spread], float)
        sound = (
            scaler.shape == (3, len(training.features)) == (3, len(extras["skip"]))
            and np.isfinite(scaler).all()
            and np.array(training.seen, float).shape == (2,)
            and np.array(training.errors, float).ndim == 1
            and all(isinstance(name, str) for name in (*training.features, training.target))
            and all(
                isinstance(steps, int) and 0 < steps < 1e6 for steps in (training.window, training.horizon)
            )
        )
        if not sound:
            raise ValueError("its description does not fit its weights")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise WhyboardError(f"Cannot read {file} as a model saved by whyboard: {error}.") from None
    return Loaded(model, training)


def _foreign(weights: Weights, options: Mapping[str, Any], file: str) -> Loaded:
    """One recurrent module followed by dense layers. Shapes tell all but the activations."""
    matches = {name: match for name in weights if (match := RECURRENT.fullmatch(name))}
    owners = {match[1] or "" for match in matches.values()}
    recurrent = {match[2]: weights[name] for name, match in matches.items()}
    first, loop = recurrent.get("weight_ih_l0"), recurrent.get("weight_hh_l0")
    if len(owners) != 1 or first is None or loop is None or not (first.ndim == loop.ndim == 2):
        raise WhyboardError(f"{file} does not hold exactly one RNN, LSTM or GRU module. {USE_IMPORT}")
    if 0 in (*first.shape, *loop.shape) or len(first) != len(loop) or len(loop) / loop.shape[1] not in GATES:
        raise WhyboardError(f"The recurrent weights in {file} have shapes of no plain cell. {USE_IMPORT}")
    units, two_way = loop.shape[1], "weight_ih_l0_reverse" in recurrent
    rest = {name: tensor for name, tensor in weights.items() if name not in matches}
    chain = _dense_chain(rest, units * (1 + two_way), file)
    if two_way and "readout" not in options:
        raise WhyboardError(
            f'{file} is bidirectional. Say what its dense layer reads: model = {{ path = "...", readout = "last" }} '
            'for output[:, -1], or "final" for each direction\'s final state.'
        )
    widths = [len(rest[f"{name}weight"]) for name in chain]
    plan = Architecture(
        first.shape[1],
        GATES[len(loop) // units],
        units,
        sum(name.startswith("weight_hh") for name in recurrent) // (1 + two_way) or 1,
        tuple(widths[:-1]),
        widths[-1],
        two_way,
        **{key: options[key] for key in ("activation", "nonlinearity", "readout") if key in options},
    )
    model = Forecaster(plan)
    # A layer that was made without a bias has one of zero.
    renamed = {name: each * 0 if "bias" in name else each for name, each in model.state_dict().items()}
    renamed = {name: each for name, each in renamed.items() if "weight" not in name}
    renamed |= {f"rnn.{name}": tensor for name, tensor in recurrent.items()}
    for place, name in enumerate(chain):
        renamed |= {
            f"dense.{place}.{part}": rest[name + part] for part in ("weight", "bias") if name + part in rest
        }
    assumed = ["the dense layers read the last step"] * ("readout" not in options)
    assumed += ["ReLU lies between them"] * (len(chain) > 1 and "activation" not in options)
    assumed += ["the cell uses tanh"] * (plan.cell == "rnn" and "nonlinearity" not in options)
    notes = [f"{file} holds only weights, so it is assumed that {' and '.join(assumed)}."] * bool(assumed)
    return Loaded(_filled(model, renamed, file), None, tuple(notes), {owners.pop(): "rnn"})


def _dense_chain(weights: Weights, width: int, file: str) -> list[str]:
    """The dense layers' prefixes from input to output. safetensors keeps no order, so widths and names give it."""
    shapes = {
        n.removesuffix("weight"): w.shape for n, w in weights.items() if n.endswith("weight") and w.ndim == 2
    }
    waiting = sorted(shapes, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(9), name))
    chain = []
    while fitting := [name for name in waiting if shapes[name][1] == width and shapes[name][0]]:
        chain.append(next((name for name in fitting if shapes[name][0] == width), fitting[0]))
        waiting.remove(chain[-1])
        width = shapes[chain[-1]][0]
    unplaced = set(weights) - {name + part for name in chain for part in ("weight", "bias")}
    if unplaced or not chain:
        fault = f"has no place for {listing(sorted(unplaced), 4)}" if unplaced else "needs a dense layer"
        raise WhyboardError(f"The built-in architecture {fault}, so it cannot take {file}. {USE_IMPORT}")
    return chain


def write_module(path: Path, module: nn.Module) -> None:
    """A whole module as a pickle, which another process can open only if it can import the module's classes."""
    for kind in {type(layer) for layer in module.modules()}:
        if (
            kind.__module__ == "__main__"
            or getattr(sys.modules.get(kind.__module__), kind.__name__, 0) is not kind
        ):
            raise WhyboardError(
                f"The model cannot be stored beside a spec file, since its class {kind.__name__} cannot be imported. "
                "Save it with torch.save(model.state_dict(), path), and set `model` to that path."
            )
    with replacing(path) as temporary:
        try:
            torch.save(module, temporary)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise WhyboardError(f"The model cannot be stored beside a spec file: {error}") from None
