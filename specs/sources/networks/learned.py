"""A network from a list of edges and a table of cases."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.bayes.learn import learn_table
from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.columns import as_text, cell_text, without_markers
from whyboard.specs.sources.graphs import read_edges
from whyboard.specs.sources.networks.nodes import Node, assemble, by_name, check_size, shape_of
from whyboard.specs.sources.networks.states import MARKERS, match_state
from whyboard.specs.sources.table import Table, folded
from whyboard.specs.sources.tables import read_table
from whyboard.specs.wording import count

SMOOTHING = 1.0
MOST_VALUES, MOST_FRACTIONS = 200, 12
FEWEST_FOR_SLIPS = 20  # among fewer cells, a state that occurs once is no surprise


def learn_network(options: Mapping[str, Any]) -> Network:
    table = read_table(options["data"], "network.data")
    edges = read_edges(options["edges"], table.columns, "column")
    orders = {table.column(name): states for name, states in options.get("states", {}).items()}
    wanted = {*(name for edge in edges for name in edge), *map(table.column, options.get("variables", ()))}
    names = sorted(wanted or table.columns, key=lambda name: (name.casefold(), name))
    cells = {name: _cells(table, name, orders.get(name)) for name in names}
    parents: dict[str, list[str]] = {name: [] for name in names}
    for parent, child in sorted(edges, key=lambda edge: (edge[0].casefold(), edge[0])):
        parents[child].append(parent)
    nodes = [Node(name, _states(table, cells[name], orders.get(name)), parents[name]) for name in names]
    named = by_name(nodes)
    check_size(named)
    codes = {node.name: pd.Index(node.states).get_indexer(cells[node.name]) for node in nodes}
    smoothing, unseen = options.get("smoothing", SMOOTHING), 0
    for node in nodes:
        family = np.column_stack([codes[name] for name in (*node.parents, node.name)])
        learned, empty = learn_table(family, shape_of(node, named), smoothing)
        node.table, unseen = learned.ravel(), unseen + empty
    notes = _notes(table, cells, orders, smoothing, unseen)
    return assemble(nodes, [*notes, *table.notes])


def _notes(
    table: Table, cells: dict[str, pd.Series], declared: Collection[str], smoothing: float, unseen: int
) -> Iterator[str]:
    yield f"The probabilities were learned from {count(len(table), 'row')}, with a smoothing of {smoothing:g}."
    if missing := sum(int(column.isna().sum()) for column in cells.values()):
        yield f"Each table passes over the rows that lack one of its variables ({count(missing, 'empty cell')})."
    if unseen:
        yield f"No data fell in {count(unseen, 'row')} of the tables, so all states are equally likely there."
    if unused := sorted(set(table.columns) - set(cells)):
        yield f"Columns of {table.name} that are not in the network: {listing(unused)}."
    uses = {name: column.value_counts() for name, column in cells.items() if name not in declared}
    if doubtful := [name for name, counts in uses.items() if counts.index.str.lower().isin(MARKERS).any()]:
        yield f"A label such as NA is a state of {listing(doubtful)}. If it means unknown, list it under `missing`."
    if rare := [
        name for name, counts in uses.items() if counts.min() == 1 and counts.sum() >= FEWEST_FOR_SLIPS
    ]:
        yield f"A state that occurs only once, and may be a slip, is in {listing(rare)}."


def _cells(table: Table, name: str, order: Any) -> pd.Series:
    """Text, spelt as in `order` if that is given. In a column of numbers, `1.0` is `1` and `NA` is missing."""
    text, place = table.text(name), f"the `states` of {name!r}"
    if order is not None:
        spellings = text.dropna().drop_duplicates()
        _check_values(table, name, len(spellings))
        states = {
            spelling: order[match_state(spelling, order, place)]
            for spelling in spellings
            if spelling.lower() not in MARKERS - set(map(folded, order))
        }
        return text.map(states).astype("str")
    if table.kind(name) != "number":
        return text
    values = pd.Series(table.numbers(name), name=name)
    if (values.dropna() % 1 != 0).any() and values.nunique() > MOST_FRACTIONS:
        raise WhyboardError(f"Column {name!r} of {table.name} is continuous. Cut it into a few ranges first.")
    return without_markers(as_text(values))


def _check_values(table: Table, name: str, number: int) -> None:
    if number > MOST_VALUES:
        raise WhyboardError(
            f"Column {name!r} of {table.name} has {number:,} values, and the limit for learning is "
            f"{MOST_VALUES}. Group them first."
        )


def _states(table: Table, cells: pd.Series, order: Any) -> list[str]:
    name, present = str(cells.name), set(cells.dropna())
    _check_values(table, name, len(present))
    if order is not None:
        return list(order)
    if stopped := sorted(state for state in present if state.endswith(".") and state[:-1] in present):
        raise WhyboardError(
            f"Column {name!r} of {table.name} has both {stopped[0]!r} and {stopped[0][:-1]!r}. `recode` one "
            "as the other, or list both under `states`."
        )
    if isinstance(kind := table.cells[name].dtype, pd.CategoricalDtype):
        return [state for category in kind.categories if (state := cell_text(category).strip()) in present]
    return sorted(present, key=float if table.kind(name) == "number" else str)
