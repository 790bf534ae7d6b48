"""What removing a feature sets it to, shown and editable."""

from typing import Any

import pandas as pd
import panel_material_ui as mui

from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import FIELD, Input, Picker, button, row
from whyboard.specs.classifier.findings import class_name
from whyboard.specs.classifier.spec import MOST_OFFERED
from whyboard.specs.sources.table import folded


class BaselineView(View):
    title = "Baseline"
    help = "Removing a feature sets it to this value, so every explanation depends on it. Removing a word drops it."
    needs = ("baseline_table", "baseline_score", "cut", "labels")
    reads = ("baseline",)

    def build(self) -> list[Any]:
        self.sentence, self.table = (
            Text(),
            DataTable(lambda place: self._show(self.frame.feature.iloc[place]), rows=12),
        )
        self.feature = Picker("Feature", self._show, sizing_mode=None, width=220)
        field = FIELD | {"sizing_mode": None, "width": 220}
        self.value = Input(mui.TextInput(label="New baseline", placeholder="missing", **field), self._set)
        self.reset = button("Reset all", lambda: self.board.edit(baseline=None))
        self.form = row(self.feature.widget, self.value.widget, self.reset)
        return [self.sentence, self.form, self.table]

    def draw(self) -> None:
        self.frame = frame = self.results.get("baseline_table")
        score, cut = self.results.get("baseline_score"), self.results.get("cut").value
        name = class_name(self.results.get("labels"), score >= cut)
        self.sentence.say(
            f"With every feature removed, an item scores {score:.3f} and is predicted {name}. Only items with "
            "that prediction can be unflippable."
        )
        shown = frame.assign(
            baseline=frame.baseline.replace("", "(missing)"), present=(100 * frame.present).round(2)
        )
        self.table.show(shown.set_axis(["Feature", "Kind", "Baseline", "Items off it, %"], axis=1))
        self.form.visible = self.table.visible = len(frame) > 0
        self.reset.visible = bool(self.results.values["baseline"])
        if len(frame):
            self._show(self.feature.value)

    def _show(self, feature: str | None) -> None:
        names = self.frame.feature.tolist()
        feature = feature if feature in names else names[0]
        self.feature.offer(list(dict.fromkeys([*names[:MOST_OFFERED], feature])), feature)
        self.value.show(self.frame.baseline.iloc[names.index(feature)])

    def _set(self, typed: str) -> None:
        name, kinds = self.feature.value, self.frame.set_index("feature").kind
        others = {
            key: value for key, value in self.board.spec.baseline.items() if folded(key) != folded(name)
        }
        value = typed.strip() if kinds[name] == "category" else pd.to_numeric(typed, errors="coerce")
        self.board.edit(baseline=others | {name: typed.strip() if pd.isna(value) else value})
