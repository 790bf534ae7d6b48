"""What a viewer of the discovery dashboard has picked."""

import param

from whyboard.dashboards.common.view import Selection
from whyboard.specs.discovery.findings import clearest
from whyboard.specs.pairs import Pair
from whyboard.specs.stages import Results


class DiscoverySelection(Selection):
    edge = param.Parameter(None, doc="The two variables being inspected, whether or not they are joined.")
    node = param.Parameter(None, doc="The variable last clicked.")
    people = param.Parameter(None, doc="The brushed people's positions in the cohort.")


def pair_in_focus(results: Results, selection: DiscoverySelection) -> Pair:
    """The selected pair, or else the edge that the headline names."""
    if selection.edge:
        return selection.edge
    dataset, edges = results.get("dataset"), results.edges
    return tuple(clearest(dataset, edges)[:2] if len(edges) else dataset.names[:2])  # type: ignore[return-value]
