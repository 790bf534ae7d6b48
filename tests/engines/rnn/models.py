"""Models as people write them. Each keeps `seen`: the states of its layer `rnn`, as windows x steps x units."""

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

FEATURES, UNITS, STEPS = 4, 6, 5


class Plain(nn.Module):
    steps_first = False

    def __init__(self, kind=nn.GRU, dense=(), outputs=1, features=FEATURES, **options):
        super().__init__()
        self.rnn = kind(features, UNITS, **{"batch_first": True} | options)
        width, layers = options.get("proj_size", UNITS) * (1 + self.rnn.bidirectional), []
        for wide in dense:
            layers, width = [*layers, nn.Linear(width, wide), nn.ReLU()], wide
        self.head = nn.Sequential(*layers, nn.Linear(width, outputs))

    def forward(self, x):
        self.seen = self.rnn(x)[0]
        return self.head(self.seen[:, -1])


class StepsFirst(Plain):
    steps_first = True

    def __init__(self):
        super().__init__(nn.LSTM, batch_first=False)

    def forward(self, x):
        self.seen = self.rnn(x)[0].transpose(0, 1)
        return self.head(self.seen[:, -1])


class Transposes(StepsFirst):
    steps_first = False

    def forward(self, x):
        return super().forward(x.transpose(0, 1)).squeeze()


class CellLoop(Plain):
    def __init__(self, kind=nn.GRUCell):
        super().__init__()
        self.rnn = kind(FEATURES, UNITS)

    def forward(self, x):
        state, states = None, []
        for step in x.unbind(1):
            state = self.rnn(step, state)
            states.append(state[0] if isinstance(state, tuple) else state)
        self.seen = torch.stack(states, 1)
        return self.head(states[-1])


class Packs(Plain):
    def forward(self, x):
        packed = pack_padded_sequence(x, [x.shape[1]] * len(x), batch_first=True, enforce_sorted=False)
        self.seen = pad_packed_sequence(self.rnn(packed)[0], batch_first=True)[0]
        return self.head(self.seen[:, -1])


class CallsForward(Plain):
    def forward(self, x):
        self.seen, final = self.rnn.forward(x)
        return self.head(final[-1]), final


class InPlace(Plain):
    def forward(self, x):
        states = self.rnn(x)[0]
        self.seen = states.clone()
        return self.head(states.relu_()[:, -1])


class NoDense(Plain):
    def forward(self, x):
        self.seen = self.rnn(x)[0]
        return self.seen[:, -1]


class EveryStep(Plain):
    def forward(self, x):
        return self.head(self.rnn(x)[0])


ARCHITECTURES = {
    "gru": Plain,
    "lstm with dense layers": lambda: Plain(nn.LSTM, dense=(7, 3)),
    "relu rnn": lambda: Plain(nn.RNN, nonlinearity="relu"),
    "stacked with dropout": lambda: Plain(nn.LSTM, num_layers=3, dropout=0.5),
    "bidirectional": lambda: Plain(bidirectional=True, num_layers=2),
    "several outputs": lambda: Plain(outputs=3),
    "double": lambda: Plain().double(),
    "steps first": StepsFirst,
    "transposes and squeezes": Transposes,
    "gru cell": CellLoop,
    "lstm cell": lambda: CellLoop(nn.LSTMCell),
    "packed": Packs,
    "calls forward": CallsForward,
    "in place": InPlace,
    "no dense layer": NoDense,
}
