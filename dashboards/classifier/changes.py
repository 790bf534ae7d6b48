"""Two analyses compared: their measures, and the groups that were mended or broken."""

from typing import Any

import pandas as pd

from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, markup
from whyboard.dashboards.common.view import ComparisonView
from whyboard.specs.classifier.comparison import name_of

MEASURES = {
    **{
        "auc": "AUC",
        "accuracy": "Accuracy",
        "precision": "Precision",
        "recall": "Recall",
        "brier": "Brier score",
    },
    **{"fp": "False positives", "fn": "False negatives", "threshold": "Threshold"},
}
MOST_GROUPS = 200


class ChangesView(ComparisonView):
    title = "What changed"
    help = "Save an analysis, change the features, the rows or the model, and compare the two."
    needs = ("headline", "metrics", "groups")
    narrowest = 520

    def build(self) -> list[Any]:
        self.sentence, self.heading = Text(), Text()
        self.metrics, self.groups = DataTable(), DataTable(rows=8)
        return [self.sentence, self.metrics, self.heading, self.groups]

    def draw(self) -> None:
        self.metrics.visible = self.groups.visible = self.heading.visible = self.results is not None
        if self.results is None:
            return self.sentence.say("Pick two analyses and press Compare.")
        self.sentence.say(self.results.get("headline"))
        metrics = self.results.metrics.set_index("measure").loc[list(MEASURES)].rename(index=MEASURES)
        self.metrics.show(metrics.round(4).reset_index().rename(columns=str.capitalize))
        groups = self.results.groups
        groups = groups[groups.mended + groups.broken > 0].head(MOST_GROUPS)
        self.groups.visible = len(groups) > 0
        self.heading.say(
            markup(
                "<h2>{}</h2>", "Groups, by the change in their errors" if len(groups) else "No group changed"
            )
        )
        shown = {
            "Group": [name_of(group) for _, group in groups.iterrows()],
            "Predicted": groups.prediction.map({True: "positive", False: "negative"}).tolist(),
            "In the": groups.side.tolist(),
            "Items": groups["count"].tolist(),
            "Errors, first": groups.errors_first.tolist(),
            "Second": groups.errors_second.tolist(),
            "Verdict": groups.verdict.tolist(),
        }
        self.groups.show(pd.DataFrame(shown))
