"""A network from a list of edges and a table of cases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.bayes.learn import learn_table
from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, listing, unknown
from whyboard.specs.sources.columns import as_text, cell_text, without_markers
from whyboard.specs.sources.graphs import read_edges
from whyboard.specs.sources.networks.nodes import Node, assemble, by_name, check_size, shape_of
from whyboard.specs.sources.table import Table
from whyboard.specs.sources.tables import read_table
from whyboard.specs.wording import count

SMOOTHING = 1.0
MOST_VALUES, MOST_FRACTIONS = 200, 12


def learn_network(options: Mapping[str, Any]) -> Network:
    table = read_table(options["data"], "network.data")
    edges = read_edges(options["edges"], table.columns, "column")
    orders = {table.column(name): states for name, states in options.get("states", {}).items()}
    wanted = {*(name for edge in edges for name in edge), *map(table.column, options.get("variables", ()))}
    names = sorted(wanted or table.columns)
    cells = {name: _cells(table, name, name in orders) for name in names}
    nodes = [
        Node(name, _states(table, cells[name], orders.get(name)), sorted(a for a, b in edges if b == name))
        for name in names
    ]
    named = by_name(nodes)
    check_size(named)
    codes = {node.name: pd.Index(node.states).get_indexer(cells[node.name]) for node in nodes}
    smoothing, unseen = options.get("smoothing", SMOOTHING), 0
    for node in nodes:
        family = np.column_stack([codes[name] for name in (*node.parents, node.name)])
        learned, empty = learn_table(family, shape_of(node, named), smoothing)
        node.table, unseen = learned.ravel(), unseen + empty
    missing, unused = (
        sum(int((code < 0).sum()) for code in codes.values()),
        sorted(set(table.columns) - set(names)),
    )
    notes = [
        f"The probabilities were learned from {count(len(table), 'row')}, with a smoothing of {smoothing:g}."
    ]
    notes += [
        f"Each table passes over the rows that lack one of its variables ({count(missing, 'empty cell')})."
    ] * bool(missing)
    notes += [
        f"No data fell in {count(unseen, 'row')} of the tables, so all states are equally likely there."
    ] * bool(unseen)
    notes += [f"Columns of {table.name} that are not in the network: {listing(unused)}."] * bool(unused)
    return assemble(nodes, [*notes, *table.notes])


def _cells(table: Table, name: str, declared: bool) -> pd.Series:
    """Text; in a column of numbers, `1.0` is `1` and `NA` is missing."""
    if declared or table.kind(name) != "number":
        return table.text(name)
    values = pd.Series(table.numbers(name), name=name)
    if (values.dropna() % 1 != 0).any() and values.nunique() > MOST_FRACTIONS:
        raise WhyboardError(f"Column {name!r} of {table.name} is continuous. Cut it into a few ranges first.")
    return without_markers(as_text(values))


def _states(table: Table, cells: pd.Series, order: Any) -> list[str]:
    name, present = str(cells.name), set(cells.dropna())
    if len(present) > MOST_VALUES:
        raise WhyboardError(
            f"Column {name!r} of {table.name} has {len(present):,} values, and a variable can be learned with "
            f"up to {MOST_VALUES}. Group them first."
        )
    if order is not None:
        if strangers := sorted(present - set(order)):
            raise unknown("state", strangers[0], order, f"the `states` of {name!r}")
        return list(order)
    if isinstance(kind := table.cells[name].dtype, pd.CategoricalDtype):
        return [state for category in kind.categories if (state := cell_text(category).strip()) in present]
    return sorted(present, key=float if table.kind(name) == "number" else str)
