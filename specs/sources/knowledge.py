"""Tetrad's knowledge files: tiers, and forbidden and required edges."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.pairs import Pair
from whyboard.specs.sources.table import folded
from whyboard.specs.sources.text import read_text

LARGEST_FILE = 5_000_000
MOST_PAIRS = 2_000_000
MOST_TIERS = 1_000
MOST_WORDS = 8  # in a name without quotes
SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
WORD = re.compile(r'"([^"]+)"|“([^”]+)”|([^\s,;"]+)')
# After a tier's number, * allows no edges within it, and - lets it cause the next tier only.
TIER = re.compile(r"([0-9]{1,6})([*-]*)[.:]?")
ARROW = re.compile("-{1,2}>|→")


@dataclass(frozen=True)
class KnowledgeFile:
    tiers: tuple[tuple[str, ...], ...] = ()
    no_edges_within: tuple[int, ...] = ()  # from 0
    forbidden: tuple[Pair, ...] = ()
    required: tuple[Pair, ...] = ()


def words(line: str) -> list[str]:
    """Parted by spaces, commas or semicolons, unless in quotes."""
    return ["".join(parts) for parts in WORD.findall(line)]


def read_knowledge(path: Path, columns: Iterable[str] = ()) -> KnowledgeFile:
    """`columns` tell a name with spaces from two names, and one such as `%fat` from a comment."""
    sections = _sections(path, set(map(folded, columns)))
    tiers: dict[int, list[str]] = {}
    flags: dict[int, str] = {}
    for number, (first, *names) in sections["addtemporal"]:
        if not (tier := TIER.fullmatch(first)):
            raise WhyboardError(
                f"Line {number} of {path.name} must begin with a tier's number, such as 1 or 1*."
            )
        tiers.setdefault(int(tier[1]), []).extend(names)
        flags[int(tier[1])] = flags.get(int(tier[1]), "") + tier[2]
    if len(tiers) > MOST_TIERS:
        raise WhyboardError(f"{path.name} has {len(tiers):,} tiers, and the limit is {MOST_TIERS:,}.")
    numbers = sorted(tiers)
    ordered = tuple(tuple(tiers[number]) for number in numbers)
    forbidden = _groups(sections, "forbiddirect", "forbiddengroup", path.name)
    for place, number in enumerate(numbers):
        if "-" in flags[number]:
            forbidden += [(tiers[number], tiers[far]) for far in numbers[place + 2 :]]
    required = _groups(sections, "requiredirect", "requiredgroup", path.name)
    if (edges := sum(len(causes) * len(effects) for causes, effects in forbidden + required)) > MOST_PAIRS:
        raise WhyboardError(
            f"{path.name} has {edges:,} edges, and the limit is {MOST_PAIRS:,}. Use tiers instead."
        )
    closed = tuple(place for place, number in enumerate(numbers) if "*" in flags[number])
    pairs = (tuple(pair for group in groups for pair in product(*group)) for groups in (forbidden, required))
    return KnowledgeFile(ordered, closed, *pairs)


def _names(line: str, columns: set[str]) -> list[str]:
    """The words before any comment, less arrows, and joined where only together they name a column."""
    parts, names, at = words(line), [], 0
    while at < len(parts):
        runs = (" ".join(parts[at:end]) for end in range(at + 1, min(at + MOST_WORDS, len(parts)) + 1))
        fitting = [(size, run) for size, run in enumerate(runs, 1) if folded(run) in columns]
        apart = all(folded(part) in columns for part in parts[at : at + fitting[-1][0]]) if fitting else True
        size, name = (1, parts[at]) if apart else fitting[-1]
        if not fitting and name.startswith(("#", "//", "%")):
            break
        names += [name] * (not ARROW.fullmatch(name))
        at += size
    return names


def _sections(path: Path, columns: set[str]) -> dict[str, list[tuple[int, list[str]]]]:
    sections: dict[str, list[tuple[int, list[str]]]] = {name: [] for name in SECTIONS}
    current, before = None, []
    for number, line in enumerate(read_text(path, limit=LARGEST_FILE).splitlines(), 1):
        parts = _names(line, columns)
        if not parts or parts[0].lower() == "/knowledge":
            continue
        if len(parts) == 1 and parts[0].lower() in sections:
            current = sections[parts[0].lower()]
        elif current is not None:
            current.append((number, parts))
        else:
            before.append((number, parts))
    if current is None:
        raise WhyboardError(
            f"{path.name} is not a Tetrad knowledge file: it has no line addtemporal, forbiddirect or requiredirect."
        )
    # A title is harmless, but tiers under a misspelt heading must not be lost.
    if stray := [number for number, parts in before if TIER.fullmatch(parts[0]) or len(parts) == 2]:
        raise WhyboardError(f"Line {stray[0]} of {path.name} comes before any of {', '.join(SECTIONS[:3])}.")
    return sections


def _groups(sections: dict, direct: str, grouped: str, file: str) -> list[tuple[list[str], list[str]]]:
    """Causes and effects: a line for each edge, or a line of causes and then one of effects."""
    for number, names in sections[direct]:
        if len(names) != 2:
            raise WhyboardError(
                f"Line {number} of {file} must name a cause and an effect. Put a name that has spaces in quotes."
            )
    lines = [names for _, names in sections[grouped]]
    if len(lines) % 2:
        raise WhyboardError(
            f"Line {sections[grouped][-1][0]} of {file} lists causes, but no line of effects follows."
        )
    return [(names[:1], names[1:]) for _, names in sections[direct]] + list(zip(lines[::2], lines[1::2]))
