"""A viewer's changes, packed for the fragment of a link."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.base import Spec
from whyboard.specs.files import FORMAT
from whyboard.specs.gate import LARGEST_CHANGE, apply_from_browser, sources, without_sources

DAMAGED = "This link is damaged or cut short. Ask for it again, whole."


def describe(spec: Spec, served: Mapping[str, Any]) -> dict[str, Any]:
    """How a spec differs from the values that it was served with.

    No link names a file. Where an analysis reads those of a served, saved one, the link has that one's name.
    """

    def origin(values: Mapping[str, Any]) -> str | None:
        own = sources(spec, spec.with_defaults(values))
        known = {None: served, **served["saved"]}
        return next(
            (name for name, each in known.items() if sources(spec, spec.with_defaults(each)) == own), None
        )

    changes = {name: value for name, value in spec.values().items() if value != served[name]}
    state = {
        "changes": without_sources(spec, changes),
        "origin": origin(spec.values()),
        "origins": {name: origin(values) for name, values in changes.get("saved", {}).items()},
    }
    return {key: part for key, part in state.items() if part}


def restore(spec: Spec, served: Mapping[str, Any], state: Any) -> None:
    """Bring a spec to a described state, as one step."""
    if not isinstance(state, dict) or not all(
        isinstance(state.get(key, {}), dict) for key in ("changes", "origins")
    ):
        raise WhyboardError(DAMAGED)

    def sources_of(origin: Any) -> dict[str, Any]:
        if origin is not None and (not isinstance(origin, str) or origin not in served["saved"]):
            raise WhyboardError(
                f"This link builds on the saved analysis {origin!r}, which is no longer here."
            )
        return sources(spec, spec.with_defaults(served if origin is None else served["saved"][origin]))

    trial = spec.clone(**served)
    apply_from_browser(trial, state.get("changes", {}))
    saved = dict(trial.saved)
    for name, origin in state.get("origins", {}).items():
        if name in saved:
            saved[name] = saved[name] | sources_of(origin)
    spec.update(**trial.values() | sources_of(state.get("origin")) | {"saved": saved})


def pack(state: Mapping[str, Any]) -> str:
    text = json.dumps({"format": FORMAT, **state}, separators=(",", ":"), default=str)
    return base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=") if state else ""


def unpack(fragment: str) -> dict[str, Any]:
    if not fragment:
        return {}
    stream = zlib.decompressobj()
    try:
        text = stream.decompress(base64.urlsafe_b64decode(fragment + "=="), LARGEST_CHANGE)
        if stream.unconsumed_tail:
            raise WhyboardError(f"This link holds more than the limit of {LARGEST_CHANGE:,} characters.")
        state = json.loads(text) if stream.eof else None
    except WhyboardError:
        raise
    except (ValueError, zlib.error, RecursionError):
        state = None
    if not isinstance(state, dict) or not isinstance(state.get("format"), int):
        raise WhyboardError(DAMAGED)
    if state.pop("format") > FORMAT:
        raise WhyboardError("This link was made by a newer whyboard than this server runs.")
    return state
