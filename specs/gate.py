"""The one way in for changes from a browser: controls, links and the spec editor all pass here."""

from collections.abc import Mapping
from typing import Any

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.base import Spec
from whyboard.specs.settings import Source

LARGEST_CHANGE = 1_000_000  # characters
MOST_SAVED = 100


def apply_from_browser(spec: Spec, changes: Mapping[str, Any]) -> None:
    """Set parameters as one step, unless one names a file, a model or a device, or is out of bounds.

    A saved analysis takes its sources from the one on the server that it was, or else from the spec.
    """
    if len(repr(changes)) > LARGEST_CHANGE:
        raise WhyboardError(f"A change from a browser can be at most {LARGEST_CHANGE:,} characters long.")
    accepted = _checked(
        spec, {name: value for name, value in changes.items() if name != "saved"}, spec.values()
    )
    if "saved" in changes:
        saved = changes["saved"] or {}
        if not isinstance(saved, Mapping) or not all(isinstance(each, Mapping) for each in saved.values()):
            raise WhyboardError("`saved` must map names to parameter values.")
        check_room(spec, len(saved))
        accepted["saved"] = {}
        gone = [values for name, values in spec.saved.items() if name not in saved]
        for name, values in saved.items():
            renamed = (old for old in gone if without_sources(spec, old) == values)
            known = spec.saved[name] if name in spec.saved else next(renamed, spec.values())
            accepted["saved"][name] = sources(spec, known) | _checked(spec, values, known)
    spec.update(**accepted)


def check_room(spec: Spec, saved_analyses: int) -> None:
    if saved_analyses > max(MOST_SAVED, len(spec.saved)):
        raise WhyboardError(f"A browser can keep at most {MOST_SAVED} saved analyses. Remove one first.")


def sources(spec: Spec, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if isinstance(spec.setting(name), Source)}


def without_sources(spec: Spec, values: Mapping[str, Any]) -> dict[str, Any]:
    """What of these values a browser may see and send back."""
    public = {name: value for name, value in values.items() if not isinstance(spec.setting(name), Source)}
    if "saved" in public:
        public["saved"] = {name: without_sources(spec, each) for name, each in public["saved"].items()}
    return public


def _checked(spec: Spec, values: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    # Sources are refused before they are even read as paths.
    for name, value in sources(spec, values).items():
        spec.setting(name).check_from_browser(value)
    accepted = spec.accept(values)
    for name, value in accepted.items():
        # What the spec's author set may lie beyond a viewer's bounds.
        if value != known.get(name):
            spec.setting(name).check_from_browser(value)
    return accepted
