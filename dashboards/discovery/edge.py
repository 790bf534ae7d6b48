"""One pair: how the resamples joined it, and what the viewer knows about it."""

from functools import partial
from typing import Any

import numpy as np

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.text import Text, bar, bar_chart, markup, shortened
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, row
from whyboard.dashboards.discovery.buttons import Buttons
from whyboard.dashboards.discovery.drawing import SYMBOLS
from whyboard.dashboards.discovery.selection import pair_in_focus
from whyboard.engines.discovery.consensus import KINDS
from whyboard.specs.discovery.findings import meaning
from whyboard.specs.discovery.model import edge_frame
from whyboard.specs.pairs import Pair, without_pairs
from whyboard.specs.wording import percent


class EdgeView(View):
    title = "One pair, over the resamples"
    needs = ("edges", "tallied", "dataset", "prior")
    follows = ("edge",)
    narrowest = 400

    def build(self) -> list[Any]:
        self.ends = [Picker(label, lambda _: self._pick()) for label in ("From", "To")]
        # One pane, and buttons that are disabled rather than hidden: each pane that changes lays the page out anew.
        self.text = Text()
        self.buttons = Buttons()
        return [row(*(end.widget for end in self.ends)), self.text, self.buttons]

    def draw(self) -> None:
        names = self.results.get("dataset").names
        self._pair = source, target = pair_in_focus(self.results, self.selection)
        self.ends[0].offer(names, source)
        self.ends[1].offer([name for name in names if name != source], target)
        a, b = names.index(source), names.index(target)
        known = self.results.get("prior").knowledge
        later, closed = known.later(), bool(known.associated(a, b))
        judged = [pair for pairs in self._lists().values() for pair in pairs]
        edited = (
            without_pairs(judged, [self._pair, self._pair[::-1]], self.results.get("dataset").spellings)
            != judged
        )
        offered = {
            "Forbid": not (known.forbidden[a, b] or later[a, b] or closed),
            "Forbid both": not (known.forbidden[b, a] or later[b, a] or later[a, b] or closed),
            "Require": not (known.required[a, b] or later[a, b] or closed),
            "Reverse": not (known.required[b, a] or later[b, a] or closed),
            "Reset": edited,
        }
        self.buttons.show(
            {label: partial(self._judge, label) if on else None for label, on in offered.items()}, self.dark
        )
        facts = ["Their tier allows no edge between them, only an association."] * closed
        for cause, effect in ((a, b), (b, a)):
            arrow = f"{shortened(names[cause], 24)} → {shortened(names[effect], 24)}"
            facts += [f"{arrow} is required."] * int(known.required[cause, effect])
            facts += [f"{arrow} is forbidden."] * int(known.forbidden[cause, effect])
            facts += [f"{arrow} would point back to an earlier tier or visit."] * int(later[cause, effect])
        bars = self._orientations(names, *sorted((a, b)))
        self.text.say(markup('{}<div class="muted">{}</div>', bars, " ".join(facts)))

    def _orientations(self, names: list[str], a: int, b: int) -> Any:
        tallied = self.results.get("tallied")
        shares = tallied.shares[(tallied.edges[:, :2] == (a, b)).all(axis=1)].sum(axis=0)
        kinds = edge_frame(names, np.column_stack([np.full((len(KINDS), 2), (a, b)), KINDS]), share=shares)
        entries = [
            (meaning(s, t, mark), f"{shortened(s, 16)} {SYMBOLS[mark]} {shortened(t, 16)}", theme.BLUE, share)
            for s, t, mark, share in kinds[shares > 0]
            .sort_values("share", ascending=False)
            .itertuples(index=False)
        ]
        if self.results.get("prior").knowledge.associated(a, b):
            entries = [("The pair is dependent", "associated", theme.BLUE, shares.sum())]
        entries.append(("The pair is not joined", "no edge", theme.GREY, max(round(1 - shares.sum(), 9), 0)))
        bars = [
            (label, bar(share, colour, percent(round(share, 9)), tip))
            for tip, label, colour, share in entries
        ]
        return bar_chart(bars, 55)

    def _lists(self) -> dict[str, Any]:
        # From the spec, not the results, which lag behind it while a search runs.
        return {name: getattr(self.board.spec, name) for name in ("forbidden", "required")}

    def _pick(self) -> None:
        source, target = (end.value for end in self.ends)
        self.selection.param.update(edge=(source, self._pair[0] if target == source else target), node=None)

    def _judge(self, action: str) -> None:
        pair, back = self._pair, self._pair[::-1]
        # Per action: the pairs taken off `forbidden` and off `required`, and those put on each.
        changes: dict[str, tuple[list[Pair], ...]] = {
            "Forbid": ([pair], [pair], [pair], []),
            "Forbid both": ([pair, back], [pair, back], [pair, back], []),
            "Require": ([pair], [pair, back], [], [pair]),
            "Reverse": ([back], [pair, back], [], [back]),
            "Reset": ([pair, back], [pair, back], [], []),
        }
        lists = {
            name: without_pairs(pairs, removed, self.results.get("dataset").spellings) + added
            for (name, pairs), removed, added in zip(
                self._lists().items(), changes[action][:2], changes[action][2:]
            )
        }
        self.selection.param.update(edge=back if action == "Reverse" else pair)
        self.board.edit(**lists)
