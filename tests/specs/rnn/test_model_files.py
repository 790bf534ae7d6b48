import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer
from torch import nn

import whyboard as wb
from tests.engines.rnn.models import CellLoop, Plain
from tests.shared import ROOT
from tests.specs.rnn.frames import NAMES, frame, made, spec_for
from whyboard.specs.sources.forecasters import read_model

SAVERS = {
    "net.pt": torch.save,
    "net.safetensors": safetensors.torch.save_file,
    "net.ckpt": lambda weights, path: torch.save(
        {"epoch": 3, "state_dict": {f"module.{name}": each for name, each in weights.items()}}, path
    ),
}


def assert_same(first, second):
    for name in ("importance", "response"):
        pd.testing.assert_frame_equal(first.results.table(name), second.results.table(name), rtol=1e-4)


@pytest.mark.parametrize("file", SAVERS)
@pytest.mark.parametrize(
    ("make", "description"),
    [
        (lambda: Plain(nn.LSTM, dense=(6, 6, 9, 6, 3, 3), num_layers=2), {}),
        (lambda: Plain(nn.RNN, nonlinearity="relu", bias=False), {"nonlinearity": "relu"}),
        (lambda: Plain(bidirectional=True, outputs=2), {"readout": "last"}),
    ],
)
def test_weights_alone_give_the_live_models_results(tmp_path, file, make, description):
    SAVERS[file](made(make).state_dict(), tmp_path / file)
    assert_same(spec_for({"path": tmp_path / file} | description), spec_for(made(make)))


def test_what_weights_cannot_say_is_stated_or_asked_for(tmp_path):
    def text(make, **values):
        torch.save(made(make).state_dict(), tmp_path / "net.pt")
        return spec_for(tmp_path / "net.pt", **values).results.text

    assert "ReLU lies between them" in text(lambda: Plain(dense=(3,)))
    for make, values, message in [
        (lambda: Plain(bidirectional=True), {}, "readout"),
        (CellLoop, {}, "Give its class too"),
        (lambda: nn.Sequential(nn.LayerNorm(4), Plain()), {}, "no place for '0.bias'"),
        (Plain, {"cell": "lstm"}, "the model's file has 'gru'"),
    ]:
        with pytest.raises(wb.WhyboardError, match=message):
            text(make, **values)


def test_code_runs_only_with_trust(tmp_path):
    (tmp_path / "net.py").write_text(
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\nfrom tests.engines.rnn.models import CellLoop as Net\n"
    )
    torch.save(made(CellLoop).state_dict(), tmp_path / "net.pt")
    spec_for({"path": tmp_path / "net.pt", "import": f"{tmp_path}/net.py:Net"}).save(tmp_path / "spec.toml")
    assert str(tmp_path) not in (tmp_path / "spec.toml").read_text()
    with pytest.raises(wb.WhyboardError, match="--trust"):
        wb.load(tmp_path / "spec.toml").results.table("importance")
    assert not (tmp_path / "ran").exists()
    assert_same(wb.load(tmp_path / "spec.toml", trust=True), spec_for(made(CellLoop)))
    with pytest.raises(wb.WhyboardError, match="its weights are random"):
        spec_for("tests.engines.rnn.models:Plain", trust=True).results.table("importance")
    with pytest.raises(wb.WhyboardError, match="do not fit the model"):
        read_model({"path": tmp_path / "net.pt", "import": "tests.engines.rnn.models:Plain"}, trust=True)


def test_a_module_and_a_scaler_in_memory_are_stored_beside_the_spec(tmp_path):
    spec = spec_for(made(), scaler=MinMaxScaler().fit(frame()[NAMES]))
    spec.save(tmp_path / "spec.toml")
    with pytest.raises(wb.WhyboardError, match=r"pickled objects.*--trust"):
        wb.load(tmp_path / "spec.toml").results.table("importance")
    assert_same(wb.load(tmp_path / "spec.toml", trust=True), spec)

    class Local(Plain):
        pass

    curved = QuantileTransformer(n_quantiles=9).fit(frame()[NAMES])
    for other in (spec_for(Local()), spec_for(made(), scaler=curved)):
        with pytest.raises(wb.WhyboardError, match="cannot be stored"):
            other.save(tmp_path / "other.toml")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file", [*SAVERS, "own.safetensors"])
def test_a_damaged_file_gives_a_model_or_an_explanation(tmp_path, file):
    path, rng, refused = tmp_path / file, np.random.default_rng(0), 0
    if file in SAVERS:
        SAVERS[file](made().state_dict(), path)
    else:
        wb.load(ROOT / "tests" / "fixtures" / "rnn.toml").save_model(path)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for trial in range(150):
        damaged = whole[: rng.integers(len(whole))].copy() if trial % 5 == 0 else whole.copy()
        if len(damaged):
            damaged[rng.integers(min(len(damaged), 1200))] = rng.choice(list(b'019[]{}",.azF\0\xff'))
        path.write_bytes(damaged)
        try:
            assert isinstance(read_model(path).module, nn.Module)
        except wb.WhyboardError:
            refused += 1
    assert refused > 30
