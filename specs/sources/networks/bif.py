"""The Bayesian Interchange Format, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from math import prod

import numpy as np

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.sources.networks.nodes import (
    Node,
    assemble,
    by_name,
    check_parts,
    check_size,
    numbers,
    refuse_kinds,
    shape_of,
)
from whyboard.specs.sources.networks.words import QUOTED, SLASH_COMMENT, line_at, quoted, unquoted

FLAGS = re.DOTALL | re.IGNORECASE
PLAIN = rf'(?:[^{{}}"]++|{QUOTED})'
BLOCK = re.compile(
    rf"[\s;]*+(network|variable|probability)\b({PLAIN}*+)\{{((?:{PLAIN}|\{{{PLAIN}*+\}})*+)\}}", FLAGS
)
STATEMENT = re.compile(rf'(?:[^;"]++|{QUOTED})++', FLAGS)
TYPE = re.compile(rf"type\s+(\w+)\s*(?:\[\s*(\d{{1,9}})\s*\])?\s*(?:\{{({PLAIN}*+)\}})?", FLAGS)


def read_bif(text: str) -> Network:
    check_parts(text.count("{"), "blocks")
    if "//" in text or "/*" in text:
        text = re.sub(
            f"({QUOTED})|{SLASH_COMMENT}", lambda m: m[1] or "\n" * m[0].count("\n"), text, flags=FLAGS
        )
    blocks = list(_blocks(text))
    kinds: dict[str, str] = {}
    nodes = [_variable(unquoted(head), body, kinds) for kind, head, body in blocks if kind == "variable"]
    refuse_kinds(kinds)
    named, bodies = by_name(nodes), {}
    for _, head, body in (block for block in blocks if block[0] == "probability"):
        name, *parents = _family(head, named) or [""]
        if name not in named:
            raise unknown("variable", name, named, "the network, though it has a table")
        if name in bodies:
            raise WhyboardError(f"{name!r} has two tables.")
        named[name].parents, bodies[name] = parents, body
    check_size(named)
    for name, body in bodies.items():
        named[name].table = _table(named[name], named, body)
    return assemble(nodes)


def bif_text(network: Network) -> str:
    """Names are quoted only where they must be, since some readers keep the quotes."""

    def word(name: str) -> str:
        return name if re.fullmatch(r'(?:[^\s,;|(){}"/]|/(?![/*]))+', name) else quoted(name)

    lines = ["network unknown {", "}"]
    for name, states in zip(network.names, network.states):
        lines += [
            f"variable {word(name)} {{",
            f"  type discrete [ {len(states)} ] {{ {', '.join(map(word, states))} }};",
        ]
        lines += [f"  property label = {quoted(network.labels.get(name, ''))};"] * (
            name in network.labels
        ) + ["}"]
    for name, parents, table in zip(network.names, network.parents, network.tables):
        given = " | " * bool(parents) + ", ".join(word(network.names[parent]) for parent in parents)
        lines.append(f"probability ( {word(name)}{given} ) {{")
        rows = product(*(list(map(word, network.states[parent])) for parent in parents))
        for row, values in zip(rows, table.reshape(-1, table.shape[-1]).tolist()):
            lines.append(
                f"  {'(' + ', '.join(row) + ')' if row else 'table'} {', '.join(map(repr, values))};"
            )
        lines.append("}")
    return "\n".join([*lines, ""])


def _blocks(text: str) -> Iterator[tuple[str, str, str]]:
    position = 0
    while block := BLOCK.match(text, position):
        yield block[1].lower(), block[2].strip(), block[3]
        position = block.end()
    if rest := text[position:].lstrip("; \t\n"):
        raise WhyboardError(
            f"Line {line_at(text, len(text) - len(rest))} does not begin a whole network, variable or "
            f"probability block: {rest[:40].splitlines()[0]!r}."
        )


def _names(text: str) -> list[str]:
    """Separated by commas if there are any, and then a name may hold spaces; else by spaces."""
    if '"' in text:
        return [unquoted(word) for word in re.findall(rf'{QUOTED}|[^\s,"]+', text, FLAGS)]
    return [name for word in text.split(",") if (name := word.strip())] if "," in text else text.split()


def _family(head: str, known: dict[str, Node]) -> list[str]:
    sides = re.findall(rf'(?:[^|"]++|{QUOTED})++', head.removeprefix("(").removesuffix(")"), FLAGS)
    return [name for side in sides for name in ([side.strip()] if side.strip() in known else _names(side))]


def _variable(name: str, body: str, kinds: dict[str, str]) -> Node:
    node = Node(name, [])
    for statement in map(str.strip, STATEMENT.findall(body)):
        if declared := TYPE.match(statement):
            node.states = _names(declared[3] or "")
            if declared[1].lower() != "discrete":
                kinds[name] = declared[1].lower()
            elif declared[2] and int(declared[2]) != len(node.states):
                raise WhyboardError(f"{name!r} declares {declared[2]} states, but lists {len(node.states)}.")
        elif label := re.fullmatch(rf"property\s+label\s*=\s*({QUOTED})", statement, FLAGS):
            node.label = unquoted(label[1])
    return node


def _table(node: Node, nodes: dict[str, Node], body: str) -> np.ndarray:
    *sizes, width = shape_of(node, nodes)
    table, default = np.full((prod(sizes), width), np.nan), None
    statements = list(
        filter(None, map(str.strip, STATEMENT.findall(body) if '"' in body else body.split(";")))
    )
    for statement in (statement for statement in statements if statement[0] != "("):
        keyword, text, *_ = *statement.replace(",", " ").split(maxsplit=1), "", ""
        if keyword.lower() == "property":
            continue
        wanted = {"table": table.size, "default": width}.get(keyword.lower())
        if wanted is None:
            raise WhyboardError(f"Cannot read {statement[:40]!r} in the table of {node.name!r}.")
        if len(values := numbers(text, node.name)) != wanted:
            raise WhyboardError(
                f"`{keyword}` of {node.name!r} has {len(values)} numbers, but needs {wanted}."
            )
        if keyword.lower() == "table":
            # Here, unlike in rows, the node's own state changes slowest.
            table[:] = values.reshape(width, -1).T
        else:
            default = values
    if default is not None:
        table[np.isnan(table[:, 0])] = default
    if rows := [statement[1:].rpartition(")") for statement in statements if statement[0] == "("]:
        heads = [row[0] for row in rows]
        places = _row_places(node, nodes, heads)
        table[places] = values = _row_values(node, heads, [row[2].replace(",", " ") for row in rows])
        if len(wrong := np.flatnonzero((table[places] > values) | (table[places] < values))):
            raise WhyboardError(
                f"The table of {node.name!r} has two differing rows for ({heads[wrong[0] // width]})."
            )
    return table.ravel()


def _row_values(node: Node, heads: list[str], texts: list[str]) -> np.ndarray:
    """All at once; or else row by row, which also takes line breaks in a row, and finds the one at fault."""
    shape = len(texts), len(node.states)
    with suppress(ValueError):
        if texts[0].strip() and (values := np.loadtxt(texts, comments=None, ndmin=2)).shape == shape:
            return values
    values = np.empty(shape)
    for place, text in enumerate(texts):
        if len(row := numbers(text, node.name)) != shape[1]:
            raise WhyboardError(
                f"In the table of {node.name!r}, the row ({heads[place][:60]}) needs {shape[1]} numbers."
            )
        values[place] = row
    return values


def _row_places(node: Node, nodes: dict[str, Node], heads: list[str]) -> np.ndarray:
    """The row that each head, such as `yes, low`, stands for."""
    orders = [nodes[parent].states for parent in node.parents]
    places = [{state: place for place, state in enumerate(states)} for states in orders]

    def parsed(head: str) -> int:
        row, states = 0, [head.strip()] if len(places) == 1 and head.strip() in places[0] else _names(head)
        if len(states) != len(places):
            raise WhyboardError(
                f"In the table of {node.name!r}, the row ({head[:60]}) needs {len(places)} states of parents."
            )
        for parent, place, state in zip(node.parents, places, states):
            if state not in place:
                raise unknown("state", state, place, f"{parent!r}, as the table of {node.name!r} has it")
            row = row * len(place) + place[state]
        return row

    # In a full table, looking up the usual spelling of each head is several times quicker than parsing it.
    spellings = map(", ".join, product(*orders)) if len(heads) >= prod(map(len, orders)) else ()
    usual = dict(zip(spellings, range(len(heads))))
    return np.array([usual[head] if head in usual else parsed(head) for head in heads])
