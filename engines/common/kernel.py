"""The one way to compile a function with Numba."""

import hashlib
import inspect
import os
import tempfile
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from platformdirs import user_cache_path

from whyboard.engines.common.job import announce_compilation

_setting_folder = threading.Lock()


class _Announcer(event.Listener):
    def on_start(self, _: Any) -> None:
        announce_compilation()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def engine_cache(name: str) -> Path | None:
    return _cache_folder(Path(__file__).resolve().parent.parent / name)


@cache
def _cache_folder(engine: Path) -> Path | None:
    """A folder named after the engine's sources: Numba alone misses an edit to a kernel in another file."""
    shared = [path for path in Path(__file__).parent.glob("*.py") if b"\n@kernel" in path.read_bytes()]
    sources = b"".join(path.read_bytes() for path in sorted([*engine.glob("*.py"), *shared]))
    root = Path(os.environ.get("WHYBOARD_CACHE") or user_cache_path("whyboard"))
    folder = root / f"{engine.name}-{hashlib.sha256(sources).hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def kernel(function: Callable[..., Any] | None = None, *, reorder: bool = False, inline: bool = False) -> Any:
    """Use as `@kernel`: no GIL, cached on disk, and NumPy's rules for division by zero.

    `reorder` lets sums be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    if function is None:
        return partial(kernel, reorder=reorder, inline=inline)
    folder = _cache_folder(Path(inspect.getfile(function)).resolve().parent)
    with _setting_folder:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
        try:
            return numba.njit(
                nogil=True,
                cache=folder is not None,
                error_model="numpy",
                fastmath={"reassoc", "contract", "nsz"} if reorder else False,
                inline="always" if inline else "never",
            )(function)
        finally:
            numba.config.CACHE_DIR = users_folder
