"""What a dashboard needs in order to draw in a notebook without a network."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import panel as pn
from panel.custom import JSComponent


def in_kernel() -> bool:
    kernels = sys.modules.get("ipykernel.kernelbase")
    return bool(kernels and kernels.Kernel.initialized())


@cache
def load_extensions() -> None:
    pn.extension(inline=True)


class Beacon(JSComponent):
    """Shows nothing, and calls back once a browser has drawn it."""

    _esm = "export function render({model}) { model.send_msg('drawn') }"

    def __init__(self, on_drawn: Callable[[], None]) -> None:
        super().__init__(margin=0)
        self._on_drawn = on_drawn

    def _handle_msg(self, _: Any) -> None:
        self._on_drawn()
