"""Getting analyses ready before anybody opens them.

Compiling holds the GIL, so another process does it, into the cache on disk. Run as a module, this is that process.
"""

import os
import subprocess
import sys
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from whyboard.engines.common.errors import WhyboardError
from whyboard.registry import ANALYSES


@contextmanager
def warming(specs: dict[str, Callable[[], Any]]) -> Iterator[threading.Event]:
    """Once the event is set, compile each kind of analysis and then compute the first page of its spec here."""
    begin, processes = threading.Event(), []

    def warm() -> None:
        begin.wait()
        command = [sys.executable, "-P", "-m", __name__, *specs]
        processes.append(
            process := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        )
        for line in process.stdout or ():
            with suppress(WhyboardError, KeyError):
                ANALYSES[line.strip()].board_class()(specs[line.strip()](), live=False).refresh()

    threading.Thread(target=warm, name="whyboard-warming", daemon=True).start()
    try:
        yield begin
    finally:
        for process in processes:
            process.terminate()


def compile_examples(kinds: Sequence[str]) -> None:
    """Name each kind on standard output as soon as its kernels are on disk."""
    from whyboard.engines.common.kernel import engine_cache

    if hasattr(os, "nice"):
        os.nice(10)
    # Numba compiles anew for each installation and each release of its own.
    marker = f"warm-{zlib.crc32(repr((__file__, sys.version, version('numba'))).encode()):x}"
    for kind in kinds:
        folder = engine_cache(kind)
        if folder and not (folder / marker).exists():
            results = ANALYSES[kind].spec_class().example().results
            for name in results.tables:
                results.table(name)
            (folder / marker).touch()
        print(kind, flush=True)


if __name__ == "__main__":
    compile_examples(sys.argv[1:])
