"""Analyses that feed each other. Only this module knows more than one of them."""

from collections.abc import Callable
from dataclasses import dataclass

from whyboard.engines.common.job import Job
from whyboard.specs.base import Spec
from whyboard.specs.stages import Results


@dataclass(frozen=True)
class HandOver:
    label: str
    help: str
    function: Callable[..., Spec]
    targets: Callable[[Results, Job], list[str]] | None = None  # if the function takes a `target`


HANDOVERS: dict[str, HandOver] = {}
