"""Two analyses compared: their measures, and the groups that were mended or broken."""

from typing import Any

import pandas as pd

from whyboard.dashboards.common.comparison import DifferencesView
from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, markup
from whyboard.specs.classifier.comparison import name_of

MEASURES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "brier": "Brier score",
    "fp": "False positives",
    "fn": "False negatives",
    "threshold": "Threshold",
}
MOST_GROUPS = 200


class ChangesView(DifferencesView):
    needs = ("headline", "metrics", "groups")

    def build_details(self) -> list[Any]:
        self.metrics, self.heading, self.groups = DataTable(), Text(), DataTable(rows=8)
        return [self.metrics, self.heading, self.groups]

    def draw_details(self) -> None:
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
            "Group of the": groups.side.tolist(),
            "Items": groups["count"].tolist(),
            "Errors: first": groups.errors_first.tolist(),
            "second": groups.errors_second.tolist(),
            "Verdict": groups.verdict.tolist(),
        }
        self.groups.show(pd.DataFrame(shown))
