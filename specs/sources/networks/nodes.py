"""Nodes as a file states them, and the checks that make them a network."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from math import prod

import numpy as np

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, listing, unknown
from whyboard.specs.wording import count

MOST_VARIABLES, MOST_STATES, MOST_PARENTS, MOST_ENTRIES = 5_000, 10_000, 30, 50_000_000
MOST_PARTS = 1_000_000
# People round to two decimals: 0.33 three times is a row. Smaller slips than the second go without a note.
LARGEST_SLIP, QUIET_SLIP = 0.0201, 1e-4


@dataclass
class Node:
    name: str
    states: Sequence[str]
    parents: Sequence[str] = ()
    # Flat, with the first parent changing slowest and the node's own state fastest. NaN marks a missing row.
    table: np.ndarray | None = None
    label: str = ""


def numbers(text: str, name: str) -> np.ndarray:
    """From words with spaces between them, which are never all held at once."""
    try:
        return np.fromiter((float(word[0]) for word in re.finditer(r"\S+", text)), float)
    except ValueError as error:
        word = str(error).partition(": ")[2][:40]
        raise WhyboardError(f"The table of {name!r} holds {word}, which is not a number.") from None


def check_parts(number: int, parts: str) -> None:
    """Before parsing, which takes a few hundred bytes for each."""
    if number > MOST_PARTS:
        raise WhyboardError(f"It has more than the limit of {MOST_PARTS:,} {parts}.")


def certain(name: str, states: Sequence[str], outcomes: Iterable[str]) -> np.ndarray:
    """The table of a deterministic node, from its state in each row."""
    place, outcomes = {state: number for number, state in enumerate(states)}, list(outcomes)
    if strangers := [outcome for outcome in outcomes if outcome not in place]:
        raise unknown("state", strangers[0], states, repr(name))
    table = np.zeros((len(outcomes), checked_shape(name, [len(outcomes), len(states)])[1]))
    table[np.arange(len(outcomes)), [place[outcome] for outcome in outcomes]] = 1
    return table.ravel()


def refuse_kinds(kinds: Mapping[str, str]) -> None:
    """`kinds` maps the nodes that are not discrete chance nodes to what they are."""
    if kinds:
        named = [
            f"{kind} node{'s' * (number > 1)} {listing(name for name in kinds if kinds[name] == kind)}"
            for kind, number in Counter(kinds.values()).items()
        ]
        raise WhyboardError(
            f"Only discrete chance nodes can be explained, but it has the {' and the '.join(named)}. "
            "Remove them, or turn them into discrete chance nodes."
        )


def checked_shape(name: str, shape: list[int]) -> list[int]:
    if len(shape) > MOST_PARENTS + 1 or prod(shape) > MOST_ENTRIES:
        raise WhyboardError(
            f"The table of {name!r} is past the limit of {MOST_PARENTS} parents or {MOST_ENTRIES:,} entries."
        )
    return shape


def shape_of(node: Node, nodes: Mapping[str, Node]) -> list[int]:
    if not node.states:
        raise WhyboardError(f"{node.name!r} has no states.")
    for parent in node.parents:
        if parent not in nodes:
            raise unknown("variable", parent, nodes, f"the network, though {node.name!r} has it as a parent")
    return checked_shape(
        node.name, [len(nodes[parent].states) for parent in node.parents] + [len(node.states)]
    )


def by_name(nodes: Sequence[Node]) -> dict[str, Node]:
    if not nodes:
        raise WhyboardError("It holds no variables.")
    if len(nodes) > MOST_VARIABLES:
        raise WhyboardError(f"It has {len(nodes):,} variables, and the limit is {MOST_VARIABLES:,}.")
    _refuse_repeats([node.name for node in nodes], "the variables")
    for node in nodes:
        if not 0 < len(node.states) <= MOST_STATES:
            raise WhyboardError(
                f"{node.name!r} has {len(node.states):,} states, but needs 1 to {MOST_STATES:,}."
            )
        _refuse_repeats(node.states, f"the states of {node.name!r}")
    return {node.name: node for node in nodes}


def check_size(nodes: Mapping[str, Node]) -> None:
    if sum(prod(shape_of(node, nodes)) for node in nodes.values()) > MOST_ENTRIES:
        raise WhyboardError(f"Its tables have more than the limit of {MOST_ENTRIES:,} entries.")


def assemble(nodes: Sequence[Node], notes: Sequence[str] = ()) -> Network:
    named = by_name(nodes)
    check_size(named)
    try:
        TopologicalSorter({node.name: node.parents for node in nodes}).prepare()
    except CycleError as error:
        raise WhyboardError(
            f"The arcs form a cycle: {' → '.join(error.args[1])}. Remove one of them."
        ) from None
    tables, slipped = [], []
    for node in nodes:
        _refuse_repeats(node.parents, f"the parents of {node.name!r}")
        table = _checked_table(node, named)
        sums = table.sum(axis=-1, keepdims=True)
        slipped += [node.name] * bool(np.abs(sums - 1).max() > QUIET_SLIP)
        # Rows that are right already stay as written, so that a saved network reads back bit for bit.
        tables.append(table / np.where(np.abs(sums - 1) < 1e-14, 1, sums))
    if slipped:
        notes = [
            *notes,
            f"Rows that nearly sum to 1 were rescaled in {count(len(slipped), 'table')}: {listing(slipped)}.",
        ]
    place, shown = {name: number for number, name in enumerate(named)}, Counter(node.label for node in nodes)
    return Network(
        tuple(named),
        tuple(tuple(node.states) for node in nodes),
        tuple(tuple(place[parent] for parent in node.parents) for node in nodes),
        tuple(tables),
        {n.name: n.label for n in nodes if n.label.strip() and shown[n.label] == 1 and n.label not in named},
        tuple(notes),
    )


def _refuse_repeats(names: Sequence[str], among: str) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise WhyboardError(f"{listing(repeated)} occurs more than once among {among}.")
    if not all(name.strip() for name in names):
        raise WhyboardError(f"One of {among} has no name.")


def _checked_table(node: Node, nodes: Mapping[str, Node]) -> np.ndarray:
    shape = shape_of(node, nodes)
    if node.table is None:
        raise WhyboardError(
            f"{node.name!r} has no table of probabilities. Have your tool fill it in, and save again."
        )
    if node.table.size != prod(shape):
        raise WhyboardError(
            f"The table of {node.name!r} has {count(node.table.size, 'number')}, but needs "
            f"{count(prod(shape[:-1]), 'row')} of {shape[-1]}."
        )
    table = node.table.reshape(shape)
    with np.errstate(invalid="ignore", over="ignore"):
        sums, negative = table.sum(axis=-1), (table < 0).any(axis=-1)
    if (wrong := negative | ~(np.abs(sums - 1) <= LARGEST_SLIP)).any():
        row = tuple(map(int, np.unravel_index(np.argmax(wrong), shape[:-1])))
        given = ", ".join(
            f"{parent} = {nodes[parent].states[state]}" for parent, state in zip(node.parents, row)
        )
        fault = "is missing" if np.isnan(sums[row]) else f"sums to {sums[row]:.6g}, not to 1"
        raise WhyboardError(
            f"In the table of {node.name!r}, the row{f' for {given}' * bool(given)} "
            f"{'has a negative entry' if table[row].min() < 0 else fault}."
        )
    return table
