import numpy as np
import pandas as pd
import torch

import whyboard as wb
from tests.engines.rnn.models import STEPS, Plain

NAMES = ["d", "a", "c", "b"]


def frame(rows=60, seed=0):
    """Hourly, with features of unlike sizes."""
    values = np.random.default_rng(seed).normal(size=(rows, 4)) * [1, 0.1, 2, 0.5]
    table = pd.DataFrame(values, columns=NAMES)[sorted(NAMES)]
    return table.assign(time=pd.date_range("2024", periods=rows, freq="h"))


def made(make=Plain):
    torch.manual_seed(0)
    return make()


def spec_for(model, data=None, **values):
    given = {"time": "time", "target": "a", "features": NAMES, "window": STEPS, "model": model}
    return wb.RNNSpec(data=frame() if data is None else data, **given | values)


def windows_of(table):
    return (
        np.lib.stride_tricks.sliding_window_view(np.asarray(table), STEPS, axis=0).transpose(0, 2, 1).copy()
    )


def by_step(table, column="importance"):
    """Steps x features, oldest step first."""
    return table.pivot(index="lag", columns="feature", values=column)[NAMES].to_numpy()[::-1]
