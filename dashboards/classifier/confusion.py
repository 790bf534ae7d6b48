"""The confusion matrix."""

from typing import Any

import numpy as np
from markupsafe import Markup

from whyboard.dashboards.classifier.marks import NAMES, Clickable, MarkedView, act, cell, header, table
from whyboard.dashboards.classifier.selection import NEEDS, Step
from whyboard.dashboards.common.text import joined, markup, shortened
from whyboard.engines.classifier.outcomes import FN, FP, TN, TP, ratio
from whyboard.specs.classifier.findings import class_name
from whyboard.specs.wording import percent

CELL = """<td {} class="{}" title="{}"><b style="font-size: 18px">{}</b>
<div class="muted"><span class="swatch c-{}"></span>{}</div></td>"""


class ConfusionView(MarkedView):
    title = "Right and wrong"
    help = "Click a cell to filter the other views."
    needs = (*NEEDS, "beside")
    follows = ("trail", "threshold")
    narrowest = 340

    def build(self) -> list[Any]:
        self.matrix = Clickable("classifier_confusion", pick=self._pick)
        return [self.matrix]

    def draw(self) -> None:
        selection, results = self.selection, self.results
        chosen, other = selection.chosen(results, but="outcome"), results.get("beside")
        counts = np.bincount(selection.outcome(results)[chosen], minlength=4)
        names = [shortened(class_name(results.get("labels"), side), 24) for side in (True, False)]

        def square(kind: int) -> Markup:
            look, tip = (
                "c-picked" * (selection.step("outcome") == kind),
                f"{percent(float(ratio(counts[kind], counts.sum())))} of the items",
            )
            return markup(CELL, act("pick", kind), look, tip, f"{counts[kind]:,}", kind, NAMES[kind])

        rows = [
            markup("<tr>{}{}</tr>", header(f"Truly {name}"), joined(map(square, kinds)))
            for name, kinds in zip(names, ((TP, FN), (FP, TN)))
        ]
        matrix = table(
            ["26%", "37%", "37%"], [header(""), *(header(f"Predicted {name}") for name in names)], rows
        )
        sides = {results.get("diagnosed").name.capitalize() if other else "All rows": counts}
        sides = sides if chosen.all() else {"Selected": counts}
        sides |= (
            {other.name.capitalize(): np.array(other.ranking.counts(selection.cut(results)))} if other else {}
        )
        tips = {
            "Accuracy": "Right, of all items",
            "Precision": "Right, of those predicted positive",
            "Recall": "Found, of the truly positive",
        }
        headers = [header(""), *(header(name, True, tip) for name, tip in tips.items())]
        measures = table(["26%"], headers, [_measures(name, each) for name, each in sides.items()])
        self.matrix.say(markup('{}<div style="height: 8px"></div>{}', matrix, measures))

    def _pick(self, kind: int) -> None:
        self.selection.toggle(Step("outcome", kind, f"{NAMES[kind]}s"))


def _measures(name: str, counts: np.ndarray) -> Markup:
    tp, fp, tn, fn = counts
    shares = ratio(np.array([tp + tn, tp, tp]), np.array([counts.sum(), tp + fp, tp + fn]))
    cells = (cell("–" if np.isnan(share) else f"{share:.1%}", True) for share in shares)
    return markup("<tr>{}{}</tr>", header(name), joined(cells))
