"""What a viewer of the Hawkes dashboard has picked."""

import param

from whyboard.dashboards.common.view import Selection
from whyboard.specs.hawkes.findings import links
from whyboard.specs.pairs import Pair
from whyboard.specs.stages import Results


class HawkesSelection(Selection):
    edge = param.Parameter(None, doc="The (cause, effect) being inspected, whether or not it is an edge.")
    node = param.Parameter(None, doc="The event type last clicked.")
    unfolded = param.Parameter((), doc="The outcome, then each type whose causes were unfolded after it.")
    pending = param.Parameter({}, doc="Pairs to 'confirmed' or 'deleted', waiting to be applied together.")
    sequences = param.Parameter(None, doc="The identifiers of the brushed sequences.")
    band = param.Parameter(None, doc="The band of `edge` that those sequences make up, if they do.")
    cell = param.Parameter(None, doc="The (cause, effect) opened in the comparison.")

    def focus(self, results: Results) -> Pair:
        """The selected pair, or else the best supported link, or else the likeliest pair."""
        if self.edge:
            return self.edge
        if (best := links(results.edges)).empty:
            pairs = results.pairs
            best = pairs[pairs.cause != pairs.effect] if len(pairs) > 1 else pairs
        return best.cause.iloc[0], best.effect.iloc[0]

    def inspect(self, pair: Pair) -> None:
        """A selected band belongs to the edge that was in focus, and goes with it."""
        stale = {"band": None, "sequences": None} if self.band and pair != self.edge else {}
        self.param.update(edge=pair, node=None, **stale)
