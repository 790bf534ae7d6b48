"""A table of edges in the formats of other tools."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

DOT_ENDS = {"-": "none", ">": "normal", "<": "normal", "o": "odot"}
DAGITTY_MARKS = {"-->": "->", "---": "--", "<->": "<->", "o->": "@->", "o-o": "@-@"}


def _quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _rows(edges: pd.DataFrame, spell: Callable[[str], str]) -> list[tuple[str, str, str]]:
    return [(spell(a), mark, spell(b)) for a, mark, b in zip(edges.source, edges.mark, edges.target)]


def tetrad(names: Sequence[str], edges: pd.DataFrame) -> str:
    def spell(name: str) -> str:
        return f'"{name}"' if len(name.split()) > 1 or ";" in name else name

    lines = [f"{number}. {' '.join(row)}" for number, row in enumerate(_rows(edges, spell), 1)]
    return "\n".join(["Graph Nodes:", ";".join(map(spell, names)), "", "Graph Edges:", *lines, ""])


def dot(names: Sequence[str], edges: pd.DataFrame) -> str:
    lines = [f"  {_quoted(name)};" for name in names]
    for a, mark, b in _rows(edges, _quoted):
        lines.append(
            f"  {a} -> {b} [dir=both, arrowtail={DOT_ENDS[mark[0]]}, arrowhead={DOT_ENDS[mark[2]]}];"
        )
    return "\n".join(["digraph {", *lines, "}", ""])


def dagitty(names: Sequence[str], edges: pd.DataFrame) -> str:
    marks = set(edges.mark)
    kind = "pag" if marks - {"-->", "---"} else "pdag" if "---" in marks else "dag"
    lines = [
        *map(_quoted, names),
        *(f"{a} {DAGITTY_MARKS[mark]} {b}" for a, mark, b in _rows(edges, _quoted)),
    ]
    return "\n".join([f"{kind} {{", *lines, "}", ""])


def networkx(names: Sequence[str], edges: pd.DataFrame) -> Any:
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(names)
    for edge in edges.to_dict("records"):
        ends = edge.pop("source"), edge.pop("target")
        graph.add_edges_from([ends] if edge["mark"] in ("-->", "o->") else [ends, ends[::-1]], **edge)
    return graph


FORMATS: dict[str, Callable[[Sequence[str], pd.DataFrame], Any]] = {
    "tetrad": tetrad,
    "dot": dot,
    "dagitty": dagitty,
    "networkx": networkx,
}
