"""Tetrad's knowledge files: tiers, and forbidden and required edges."""

import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.text import read_text

LARGEST_FILE = 5_000_000
MOST_PAIRS = 2_000_000
SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
WORD = re.compile(r'"([^"]+)"|“([^”]+)”|([^\s,;"]+)')
# After a tier's number, * allows no edges within it, and - lets it cause the next tier only.
TIER = re.compile(r"([0-9]{1,6})([*-]*)[.:]?")

Pair = tuple[str, str]


@dataclass(frozen=True)
class KnowledgeFile:
    tiers: tuple[tuple[str, ...], ...] = ()
    no_edges_within: tuple[int, ...] = ()  # from 0
    forbidden: tuple[Pair, ...] = ()
    required: tuple[Pair, ...] = ()


def words(line: str) -> list[str]:
    """Parted by spaces, commas or semicolons, unless in quotes."""
    return ["".join(parts) for parts in WORD.findall(line)]


def read_knowledge(path: Path) -> KnowledgeFile:
    sections = _sections(path)
    tiers: dict[int, list[str]] = {}
    flags: dict[int, str] = {}
    for number, (first, *names) in sections["addtemporal"]:
        if not (tier := TIER.fullmatch(first)):
            raise WhyboardError(
                f"Line {number} of {path.name} must begin with a tier's number, such as 1 or 1*."
            )
        tiers.setdefault(int(tier[1]), []).extend(names)
        flags[int(tier[1])] = flags.get(int(tier[1]), "") + tier[2]
    numbers = sorted(tiers)
    ordered = tuple(tuple(tiers[number]) for number in numbers)
    forbidden = _groups(sections, "forbiddirect", "forbiddengroup", path.name)
    for place, number in enumerate(numbers):
        if "-" in flags[number]:
            forbidden += [(tiers[number], list(far)) for far in ordered[place + 2 :]]
    required = _groups(sections, "requiredirect", "requiredgroup", path.name)
    if sum(len(causes) * len(effects) for causes, effects in forbidden + required) > MOST_PAIRS:
        raise WhyboardError(f"{path.name} names more than {MOST_PAIRS:,} edges. Use tiers instead.")
    closed = tuple(place for place, number in enumerate(numbers) if "*" in flags[number])
    pairs = (tuple(pair for group in groups for pair in product(*group)) for groups in (forbidden, required))
    return KnowledgeFile(ordered, closed, *pairs)


def _sections(path: Path) -> dict[str, list[tuple[int, list[str]]]]:
    sections: dict[str, list[tuple[int, list[str]]]] = {name: [] for name in SECTIONS}
    current, before = None, []
    for number, line in enumerate(read_text(path, limit=LARGEST_FILE).splitlines(), 1):
        parts = words(line)
        if not parts or parts[0].startswith(("#", "//", "%")) or parts[0].lower() == "/knowledge":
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
