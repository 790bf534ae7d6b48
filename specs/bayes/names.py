"""Variables and states as people spell them."""

from collections import Counter
from functools import lru_cache

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import unknown
from whyboard.specs.sources.networks.states import match_state
from whyboard.specs.sources.table import folded


def find_variable(network: Network, name: str) -> int | None:
    """By name or else by label. Case and spaces are forgiven where only one fits."""
    exact, forgiving = _spellings(network)
    return exact[name] if name in exact else forgiving.get(folded(name))


@lru_cache(maxsize=4)
def _spellings(network: Network) -> tuple[dict[str, int], dict[str, int | None]]:
    exact: dict[str, int] = {}
    forgiving: dict[str, int | None] = {}
    for names in ([network.title(variable) for variable in range(len(network))], network.names):
        uses = Counter(map(folded, names))
        exact |= {name: variable for variable, name in enumerate(names)}
        forgiving |= {folded(name): v if uses[folded(name)] == 1 else None for v, name in enumerate(names)}
    return exact, forgiving


def variable_named(network: Network, name: str, parameter: str) -> int:
    variable = find_variable(network, name)
    if variable is None:
        raise unknown("variable", name, network.names, f"the network, for `{parameter}`")
    return variable


def state_named(network: Network, variable: int, name: str) -> int:
    return match_state(name, network.states[variable], repr(network.names[variable]))
