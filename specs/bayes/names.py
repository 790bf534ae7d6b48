"""Variables and states as people spell them."""

from contextlib import suppress

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.sources.table import folded, match_name


def find_variable(network: Network, name: str) -> int | None:
    """By name or else by label. Case and spaces are forgiven where only one fits."""
    if name in network.names:
        return network.names.index(name)
    titles, wanted = [network.title(variable) for variable in range(len(network))], folded(name)
    if name in titles:
        return titles.index(name)
    for spellings in (network.names, titles):
        if alike := [variable for variable, spelling in enumerate(spellings) if folded(spelling) == wanted]:
            return alike[0] if len(alike) == 1 else None
    return None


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
