"""Netica's DNET text files."""

import re
from itertools import pairwise

import numpy as np

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.networks.blocks import Block, read_blocks
from whyboard.specs.sources.networks.nodes import (
    MOST_STATES,
    Node,
    assemble,
    by_name,
    certain,
    check_size,
    numbers,
    refuse_kinds,
)
from whyboard.specs.sources.networks.words import SLASH_COMMENT


def read_netica(text: str) -> Network:
    nets = [block for block in read_blocks(text, SLASH_COMMENT, "probs") if block.head[:1] == ["bnet"]]
    if len(nets) != 1:
        raise WhyboardError(f"It must hold one `bnet`, but holds {len(nets)}.")
    blocks = [block for block in nets[0].blocks if block.head[:1] == ["node"] and len(block.head) > 1]
    for block in nets[0].blocks:
        if block.head[:1] not in (["node"], ["define"]) and block.values.keys() & {"parents", "probs"}:
            raise WhyboardError(
                f"Cannot read {' '.join(block.head)[:60]!r}, which should be `node` and a name."
            )
    used = {parent for block in blocks for parent in block.values.get("parents", ())}
    # Titles, comments and the constants of equations are stored as nodes, but are no variables.
    constants = [b.head[1] for b in blocks if b.word("kind").upper() == "CONSTANT" and b.head[1] not in used]
    blocks = [block for block in blocks if block.head[1] not in constants]
    refuse_kinds({block.head[1]: kind for block in blocks if (kind := _other_kind(block))})
    entered = [block.head[1] for block in blocks if block.values.keys() & {"evidence", "likelihood", "value"}]
    notes = [f"The constants and captions {listing(constants)} are not variables, and were left out."] * bool(
        constants
    )
    notes += [f"The file's own findings on {listing(entered)} are not used; set `evidence`."] * bool(entered)
    nodes = [Node(b.head[1], _states(b), b.values.get("parents", []), label=b.word("title")) for b in blocks]
    check_size(by_name(nodes))
    for node, block in zip(nodes, blocks):
        node.table = _table(node, block)
    return assemble(nodes, notes)


def _other_kind(node: Block) -> str:
    """A continuous node that has been cut into ranges is a discrete one."""
    if (kind := node.word("kind").lower()) not in ("nature", ""):
        return kind
    return "continuous" if node.word("discrete").upper() == "FALSE" and not node.values.get("levels") else ""


def _states(node: Block) -> list[str]:
    for key in ("states", "statetitles"):
        if node.values.get(key) and all(node.values[key]):
            return node.values[key]
    levels, number = node.values.get("levels", []), node.word("numstates")
    if node.word("discrete").upper() == "FALSE":
        return [f"{low} to {high}" for low, high in pairwise(levels)]
    return levels or [
        str(place) for place in range(min(int(number[:9]), MOST_STATES + 1) if number.isdecimal() else 0)
    ]


def _table(node: Node, block: Block) -> np.ndarray | None:
    if text := block.text("probs"):
        return numbers(re.sub(r"\*|@undef|@imposs", "nan", text), node.name)
    if words := block.values.get("functable"):
        numbered = {f"#{place}": state for place, state in enumerate(node.states)}
        if block.word("discrete").upper() == "FALSE" and not set(words) <= {*node.states, *numbered}:
            words = _ranges_of(words, block.values["levels"], node.name)
        return certain(node.name, node.states, [numbered.get(word, word) for word in words])
    return None


def _ranges_of(values: list[str], levels: list[str], name: str) -> list[str]:
    """The numbered range that holds each value."""
    bounds, points = numbers(" ".join(levels), name), numbers(" ".join(values), name)
    bounds, points = (-bounds, -points) if bounds[0] > bounds[-1] else (bounds, points)
    places = np.searchsorted(bounds[:-1], points, "right") - 1
    inside = (places >= 0) & (points <= bounds[-1])
    return [f"#{place}" if within else value for place, within, value in zip(places, inside, values)]
