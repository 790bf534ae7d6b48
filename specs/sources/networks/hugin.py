"""Hugin's NET language, which SamIam, gRain and bnlearn also write."""

from itertools import pairwise

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.sources.networks.blocks import Block, read_blocks
from whyboard.specs.sources.networks.nodes import Node, assemble, by_name, check_size, numbers, refuse_kinds

OTHER_KINDS = ("continuous", "decision", "utility", "function", "instance", "temporal")


def read_hugin(text: str) -> Network:
    blocks = read_blocks(text, r"%[^\n]*", "data")
    blocks = [
        each for b in blocks for each in (b.blocks if b.head[:1] == ["class"] else [b]) if len(each.head) > 1
    ]
    declared = [block for block in blocks if block.head[0] != "potential"]
    refuse_kinds(
        {
            block.head[1 if kind == "instance" else -1].rstrip(":"): kind
            for block in declared
            for kind in OTHER_KINDS
            if kind in block.head[:-1]
        }
    )
    nodes = [Node(b.head[-1], _states(b), label=b.word("label")) for b in declared if b.head[-2] == "node"]
    named, potentials = by_name(nodes), {}
    for block in (block for block in blocks if block.head[0] == "potential"):
        _, name, *parents = block.head
        if name not in named:
            raise unknown("variable", name, named, "the network, though it has a potential")
        if name in potentials:
            raise WhyboardError(f"{name!r} has two tables.")
        named[name].parents, potentials[name] = parents, block
    check_size(named)
    for name, block in potentials.items():
        if data := block.text("data"):
            named[name].table = numbers(data, name)
    return assemble(nodes)


def _states(node: Block) -> list[str]:
    """Numbered, interval and boolean nodes may leave their states' labels empty."""
    labels, values, subtype = (
        node.values.get("states", []),
        node.values.get("state_values", []),
        node.word("subtype"),
    )
    if labels and all(labels):
        return labels
    if subtype == "interval":
        return [f"{low} to {high}" for low, high in pairwise(values)]
    if subtype == "boolean":
        return ["false", "true"]
    return values or [label or str(place) for place, label in enumerate(labels)]
