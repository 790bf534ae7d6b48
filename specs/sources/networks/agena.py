"""AgenaRisk's CMPX files, which are JSON."""

import json
from collections import Counter
from typing import Any

import numpy as np

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.networks.nodes import (
    MOST_ENTRIES,
    Node,
    assemble,
    check_parts,
    numbers,
    refuse_kinds,
)

NUMERIC = ("ContinuousInterval", "IntegerInterval")


def read_agena(text: str) -> Network:
    check_parts(text.count("{") + text.count("["), "objects and lists")
    if text.count(",") > MOST_ENTRIES:
        raise WhyboardError(f"It has more than the limit of {MOST_ENTRIES:,} entries.")
    try:
        return _network(json.loads(text)["model"])
    except WhyboardError:
        raise
    except (ValueError, RecursionError) as error:
        raise WhyboardError(f"It is not valid JSON: {error}.") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise WhyboardError(
            f"It is not laid out as an AgenaRisk model ({type(error).__name__}: {error})."
        ) from None


def _network(model: Any) -> Network:
    if model.get("links"):
        raise WhyboardError("It links several networks, which pass on only marginals. Merge them into one.")
    uses = Counter(node["id"] for network in model["networks"] for node in network["nodes"])
    nodes, continuous = [], {}
    for network in model["networks"]:
        # Networks that lie side by side in one file may use the same identifiers.
        names = {
            n["id"]: f"{network['id']}.{n['id']}" if uses[n["id"]] > 1 else str(n["id"])
            for n in network["nodes"]
        }
        parents: dict[str, list[str]] = {each: [] for each in names}
        for link in network.get("links", ()):
            parents[link["child"]].append(names[link["parent"]])
        for node in network["nodes"]:
            name, setup = names[node["id"]], node["configuration"]
            if setup.get("simulated") or (setup.get("type") in NUMERIC and not setup.get("states")):
                continuous[name] = "continuous"
                continue
            states = setup.get("states") or ["False", "True"] * (setup.get("type") == "Boolean")
            table = _table(name, setup.get("table", {}))
            nodes.append(
                Node(name, list(map(str, states)), parents[node["id"]], table, str(node.get("name", "")))
            )
    refuse_kinds(continuous)
    entered = any(scenario.get("observations") for scenario in model.get("dataSets", ()))
    return assemble(
        nodes, ["The findings in the file's own scenarios are not used; set `evidence`."] * entered
    )


def _table(name: str, table: Any) -> np.ndarray | None:
    """The file has a list for each of the node's states. Those of an expression count only once compiled."""
    stale = table.get("type", "Manual") != "Manual" and not table.get("nptCompiled", True)
    rows = [
        numbers(" ".join(map(str, row if isinstance(row, list) else [row])), name)
        for row in table.get("probabilities", ())
    ]
    if len({len(row) for row in rows}) > 1:
        raise WhyboardError(f"The rows of the table of {name!r} differ in length.")
    return np.array(rows).T.ravel() if rows and not stale else None
