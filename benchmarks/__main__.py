"""Run benchmarks and print each as a Markdown table."""

import argparse
import importlib
import secrets

from benchmarks.harness import Row
from whyboard.registry import ANALYSES
from whyboard.specs.wording import digits

SUITES = [*ANALYSES, "interfaces", "sharing"]
HEADER = "| What | Ours | Peer | Peer's time | Ratio | Target | Peak memory | Notes |\n" + "|---" * 8 + "|"


def duration(seconds: float | None) -> str:
    return (
        "" if seconds is None else f"{digits(seconds * 1000)} ms" if seconds < 1 else f"{digits(seconds)} s"
    )


def line(row: Row) -> str:
    bound = "over " * row.capped
    ratio = f"{bound}{digits(row.peer_seconds / row.seconds)}x" if row.seconds and row.peer_seconds else ""
    memory = f"{row.megabytes:,.0f} MB" if row.megabytes else ""
    cells = [row.what, duration(row.seconds), row.peer, bound + duration(row.peer_seconds), ratio, row.target]
    return "| " + " | ".join([*cells, memory, row.note]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"by default all: {', '.join(SUITES)}")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000), help="by default a fresh one")
    parser.add_argument("--only", default="", help="run only the parts whose function name holds this")
    options = parser.parse_args()
    for suite in options.suites or SUITES:
        print(f"\n### {suite} (seed {options.seed})\n\n{HEADER}", flush=True)
        for part in importlib.import_module(f"benchmarks.{suite}").PARTS:
            for row in part(options.seed) if options.only in part.__name__ else ():
                print(line(row), flush=True)


if __name__ == "__main__":
    main()
