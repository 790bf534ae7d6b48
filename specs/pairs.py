"""Directed pairs of names, as a spec lists its edges."""

from collections.abc import Collection, Iterable

from whyboard.specs.sources.table import folded

Pair = tuple[str, str]


def without_pairs(pairs: Iterable[Pair], removed: Collection[Pair], known: Collection[str]) -> list[Pair]:
    """A spec may spell a name with other letter case or spacing than the data, whose names are `known`."""

    def stands_for(written: str, name: str) -> bool:
        return written == name or (written not in known and folded(written) == folded(name))

    return [pair for pair in pairs if not any(all(map(stands_for, pair, other)) for other in removed)]
