"""Edges and their legend, the same in every graph of this dashboard."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.graph import Edge
from whyboard.dashboards.common.text import markup, swatch
from whyboard.specs.discovery.findings import DOUBT, is_doubtful, meaning
from whyboard.specs.wording import percent

ENDS = {"-": "none", ">": "arrow", "<": "arrow", "o": "circle"}
SYMBOLS = {"-->": "→", "---": "—", "o->": "○→", "o-o": "○—○", "<->": "↔"}
IN_WORDS = {
    "-->": "causes",
    "---": "direction not settled",
    "o->": "causes, or a hidden common cause",
    "o-o": "either direction, or a hidden common cause",
    "<->": "a hidden common cause",
}
VERDICT_COLOURS = {
    "correct": theme.GREEN,
    "semi-correct": theme.SKY,
    "incorrect": theme.RED,
    "indirect": theme.PURPLE,
    "not scored": theme.GREY,
}
VERDICT_WORDS = {
    "correct": "as in the reference",
    "semi-correct": "in the reference, direction open",
    "incorrect": "against the reference",
    "indirect": "only an indirect path in the reference",
    "not scored": "not scored",
}


def verdicts(edges: pd.DataFrame) -> list[str | None]:
    return (
        edges.verdict.mask(edges.indirect, "indirect").tolist() if "verdict" in edges else [None] * len(edges)
    )


def arrows(edges: pd.DataFrame, resampled: bool, widest: float = 4.0) -> list[Edge]:
    drawn = []
    for edge, verdict in zip(edges.itertuples(), verdicts(edges)):
        lines = [meaning(edge.source, edge.target, edge.mark)]
        lines += [f"Joined in {percent(edge.frequency)} of resamples"] * resampled
        if "mark_frequency" in edges and is_doubtful(edge):
            lines.append(f"But {DOUBT}: these marks in {percent(edge.mark_frequency)}")
        lines += [VERDICT_WORDS[verdict].capitalize()] if verdict else []
        colour, width = (
            VERDICT_COLOURS.get(verdict or "", theme.BLUE),
            0.8 + (widest - 0.8) * edge.frequency**3,
        )
        ends = ENDS[edge.mark[0]], ENDS[edge.mark[2]]
        drawn.append(Edge(edge.source, edge.target, "\n".join(lines), colour, width, *ends))
    return drawn


def mark_legend(marks: Iterable[str]) -> list[Any]:
    present = set(marks)
    return [
        markup("<b>A {} B</b> {}", SYMBOLS[mark], words)
        for mark, words in IN_WORDS.items()
        if mark in present
    ]


def verdict_legend(found: Iterable[str | None]) -> list[Any]:
    present = set(found)
    return [
        swatch(VERDICT_COLOURS[verdict], words)
        for verdict, words in VERDICT_WORDS.items()
        if verdict in present
    ]
