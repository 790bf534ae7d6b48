"""What a viewer of the Hawkes dashboard has picked."""

import param

from whyboard.dashboards.common.view import Selection


class HawkesSelection(Selection):
    edge = param.Parameter(None, doc="The (cause, effect) being inspected, whether or not it is an edge.")
    node = param.Parameter(None, doc="The event type last tapped.")
    unfolded = param.Parameter((), doc="The outcome, then each type whose causes were unfolded after it.")
    pending = param.Parameter({}, doc="Pairs to 'confirmed' or 'deleted', waiting to be applied together.")
    sequences = param.Parameter(None, doc="The identifiers of the brushed sequences.")
