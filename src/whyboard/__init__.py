"""whyboard answers "why?". Every public name loads on first use, so importing it costs nothing."""

import os
from pkgutil import resolve_name
from typing import Any

from whyboard.engines.common.errors import WhyboardError
from whyboard.registry import ANALYSES

# OpenMP's threads spin while they wait, which makes torch many times slower once two jobs share the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

_PUBLIC = {
    **{f"{each.stem}Spec": f"whyboard.specs.{kind}" for kind, each in ANALYSES.items()},
    "compare": "whyboard.specs.base",
    "dashboard": "whyboard.dashboards.common.board",
    "example": "whyboard.specs.base",
    "load": "whyboard.specs.files",
    "report": "whyboard.dashboards.report",
    "to_bayes": "whyboard.specs.handover",
    "to_classifier": "whyboard.specs.handover",
}
__all__ = ["WhyboardError"]
__all__ += sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'whyboard' has no attribute {name!r}")
    return resolve_name(f"{_PUBLIC[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
