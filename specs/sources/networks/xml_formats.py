"""XMLBIF, and GeNIe's XDSL."""

from typing import Any

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.sources.networks.nodes import (
    LARGEST_SLIP,
    Node,
    assemble,
    by_name,
    certain,
    check_parts,
    check_size,
    numbers,
    refuse_kinds,
    shape_of,
)

GENIE_KINDS = {"equation": "continuous", "mau": "utility", "noisyadder": "noisy-adder"}


def read_xml(text: str) -> Network:
    check_parts(text.count("<"), "tags")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise WhyboardError(
            "It declares XML entities, which are not expanded. Write their text out."
        ) from None
    except (ElementTree.ParseError, ValueError) as error:
        raise WhyboardError(f"It is not well-formed XML: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
        element.attrib = {key.lower(): value for key, value in element.attrib.items()}
    if root.tag not in ("bif", "smile"):
        raise WhyboardError(f"It begins with <{root.tag[:30]}>, so it is neither XMLBIF nor GeNIe's XDSL.")
    return _xmlbif(root) if root.tag == "bif" else _xdsl(root)


def _texts(element: Any, *tags: str) -> list[str]:
    return [(child.text or "").strip() for child in element if child.tag in tags]


def _text(element: Any, tag: str) -> str:
    return " ".join(_texts(element, tag))


def _xmlbif(root: Any) -> Network:
    if len(root.findall("network")) != 1:
        raise WhyboardError(f"It must hold one <NETWORK>, but holds {len(root.findall('network'))}.")
    variables = root.findall("network/variable")
    nodes = [Node(_text(each, "name"), _texts(each, "outcome", "value")) for each in variables]
    kinds = {node.name: each.get("type", "nature").lower() for node, each in zip(nodes, variables)}
    refuse_kinds({name: kind for name, kind in kinds.items() if kind not in ("nature", "chance", "discrete")})
    named, tables = by_name(nodes), {}
    for definition in root.findall("network/definition") + root.findall("network/probability"):
        name = _text(definition, "for")
        if name not in named:
            raise unknown("variable", name, named, "the network, though it has a table")
        if name in tables:
            raise WhyboardError(f"{name!r} has two tables.")
        named[name].parents, tables[name] = _texts(definition, "given"), _text(definition, "table")
    check_size(named)
    for name, text in tables.items():
        named[name].table = numbers(text, name)
    return assemble(nodes)


def _xdsl(root: Any) -> Network:
    elements = root.findall("nodes/*")
    kinds = {each.get("id", ""): "temporal" if each.get("dynamic") else each.tag for each in elements}
    refuse_kinds(
        {
            n: GENIE_KINDS.get(kind, kind)
            for n, kind in kinds.items()
            if kind not in ("cpt", "deterministic", "noisymax")
        }
    )
    labels = {each.get("id"): _text(each, "name") for each in root.findall("extensions//node")}
    nodes = [
        Node(
            each.get("id", ""),
            [state.get("id", "") for state in each.findall("state")],
            _text(each, "parents").split(),
            label=labels.get(each.get("id"), ""),
        )
        for each in elements
    ]
    named = by_name(nodes)
    check_size(named)
    for node, element in zip(nodes, elements):
        if element.tag == "deterministic":
            node.table = certain(node.name, node.states, _text(element, "resultingstates").split())
        elif element.tag == "noisymax":
            node.table = _noisy_max(node.name, shape_of(node, named), element)
        else:
            node.table = numbers(_text(element, "probabilities"), node.name)
    return assemble(nodes)


def _noisy_max(name: str, shape: list[int], element: Any) -> np.ndarray:
    """Each parent, and a leak, draws a state by itself, and the node takes the earliest of them (Díez 1993).

    `strengths` lists each parent's states in the order in which their rows of `parameters` come.
    """
    *sizes, width = shape
    parameters = numbers(_text(element, "parameters"), name)
    strengths = numbers(
        _text(element, "strengths") or " ".join(str(state) for size in sizes for state in range(size)), name
    )
    ends = np.cumsum(sizes, dtype=int)
    orders = np.split(strengths, ends)[:-1]
    if (parameters.size, strengths.size) != ((sum(sizes) + 1) * width, sum(sizes)) or any(
        sorted(order) != list(range(size)) for order, size in zip(orders, sizes)
    ):
        raise WhyboardError(f"The strengths or parameters of {name!r} do not fit the states of its parents.")
    rows = parameters.reshape(-1, width)
    if not (((rows >= 0) & (rows < 2)).all() and (np.abs(rows.sum(axis=1) - 1) <= LARGEST_SLIP).all()):
        raise WhyboardError(f"A row of the noisy-MAX parameters of {name!r} does not sum to 1.")
    *parents, leak = np.split(np.cumsum(rows[:, ::-1], axis=1) / rows.sum(axis=1, keepdims=True), ends)
    at_most = leak[0]
    for parent, order in zip(parents, orders):
        at_most = at_most[..., None, :] * parent[np.argsort(order)]
    return np.diff(at_most, axis=-1, prepend=0)[..., ::-1].ravel()
