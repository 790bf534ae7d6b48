"""Variables and states as people spell them."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.sources.table import folded, match_name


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
    """As `find_variable`; and `1.0`, as tables with empty cells are often written, is the state `1`."""
    states = network.states[variable]
    try:
        return states.index(match_name("state", name, states, repr(network.names[variable])))
    except WhyboardError:
        number = _number(name)
        equal = [
            place for place, state in enumerate(states) if number is not None and _number(state) == number
        ]
        if len(equal) != 1:
            raise
        return equal[0]


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text.replace(",", "."))
    return None
