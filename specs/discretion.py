"""A spec's parameters without the values that could name individuals."""

from collections.abc import Collection, Mapping
from typing import Any

from whyboard.engines.common.job import Job
from whyboard.specs.base import Spec
from whyboard.specs.settings import Filter, Source
from whyboard.specs.sources.identifiers import IDENTIFIER
from whyboard.specs.sources.profiles import Profile
from whyboard.specs.sources.table import folded
from whyboard.specs.stages import Results

WITHHELD = "(withheld)"
MOST_GROUPS = 20
# The parameters that name a column of identifiers.
IDENTIFYING = ("sequence", "subject", "group")


def discreet(spec: Spec, results: Results, job: Job | None = None) -> dict[str, Any]:
    """A filter's list of values is shown only where its column is known to hold a few groups."""
    values = spec.values()
    identifiers = {folded(values[name]) for name in IDENTIFYING if isinstance(values.get(name), str)}
    for name, setting in spec.settings().items():
        if isinstance(setting, Filter) and values[name]:
            profiles = results.get(setting.choices, job) if setting.choices else {}
            groups = {
                folded(column) for column, profile in profiles.items() if _holds_groups(column, profile)
            }
            values[name] = _conditions(values[name], groups - identifiers)
        elif isinstance(setting, Source):
            values[name] = _source(values[name])
    return values


def _holds_groups(column: str, profile: Profile) -> bool:
    variety = profile.bounds[1] - profile.bounds[0] if profile.bounds else len(profile.values)
    return (
        variety <= MOST_GROUPS
        and not IDENTIFIER.search(column)
        and not folded(column).endswith(("name", "(row)"))
    )


def _conditions(conditions: Mapping[str, Any], groups: Collection[str] = ()) -> dict[str, Any]:
    return {
        column: condition if folded(column) in groups or _is_range(condition) else WITHHELD
        for column, condition in conditions.items()
    }


def _is_range(condition: Any) -> bool:
    return isinstance(condition, Mapping) and "not" not in condition


def _source(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_source(part) for part in value]
    if not isinstance(value, Mapping):
        return value
    shown = {key: _source(part) for key, part in value.items()}
    if isinstance(value.get("rows"), Mapping):
        shown["rows"] = _conditions(value["rows"])
    if isinstance(value.get("recode"), Mapping):
        shown["recode"] = dict.fromkeys(value["recode"], WITHHELD)
    return shown
