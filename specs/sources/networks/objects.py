"""A network from a pgmpy model. pgmpy is not imported: whoever has a model has done so."""

from typing import Any

import numpy as np

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.networks.nodes import Node, assemble, refuse_kinds


def from_pgmpy(model: Any) -> Network:
    if not hasattr(model, "cpds"):
        raise WhyboardError(f"A {type(model).__name__} has no probabilities. Give a DiscreteBayesianNetwork.")
    tables = {table.variable: table for table in model.cpds}
    refuse_kinds(
        {str(name): "continuous" for name, table in tables.items() if not hasattr(table, "state_names")}
    )
    if bare := [name for name in model.nodes if name not in tables]:
        raise WhyboardError(f"The model has no table for {listing(bare)}. Fit it, or add one.")
    nodes = []
    for name in model.nodes:
        table = tables[name]
        parents, values = table.variables[1:], np.array(table.values, float)
        if set(parents) != set(model.predecessors(name)):
            raise WhyboardError(f"The table of {str(name)!r} and the model's edges differ in its parents.")
        for axis, parent in enumerate(parents, 1):
            own, listed = tables[parent].state_names[parent], table.state_names[parent]
            if set(own) != set(listed):
                raise WhyboardError(
                    f"The tables of {str(name)!r} and {str(parent)!r} name the latter's states differently."
                )
            values = values.take([listed.index(state) for state in own], axis)
        states = [cell_text(state) for state in table.state_names[name]]
        nodes.append(Node(str(name), states, list(map(str, parents)), np.moveaxis(values, 0, -1).ravel()))
    return assemble(nodes)
