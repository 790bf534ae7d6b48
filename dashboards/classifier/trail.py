"""The filters in force, as buttons to step back through, and the way from a selection to the cohort."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from whyboard.dashboards.classifier.marks import line, push
from whyboard.dashboards.classifier.selection import ITEM_STEPS
from whyboard.dashboards.common.text import shortened
from whyboard.dashboards.common.view import View


class Trail:
    def __init__(self, view: View) -> None:
        self._view, self._selection = view, view.selection
        self.actions: dict[str, Any] = {
            "back": self._back,
            "remove": self._remove,
            "cohort": self._make_cohort,
        }

    def markup(self, if_empty: str = "") -> Markup:
        trail = self._selection.trail
        if not trail:
            return line(if_empty)
        steps = [
            push(f"{shortened(step.words, 44)} ✕", "remove", place, on=True, tip="Remove this filter")
            for place, step in enumerate(trail)
        ]
        kinds = {step.kind for step in trail if step.kind in ITEM_STEPS}
        tip = (
            "Keep only these rows, and retrain"
            if kinds == {"slice"}
            else "Only a column's values can be a cohort"
        )
        cohort = push("Make these the cohort", "cohort", enabled=kinds == {"slice"}, tip=tip)
        return line(
            *steps, push("Step back", "back", len(trail) - 1), push("Clear selection", "back", 0), cohort
        )

    def _back(self, length: int) -> None:
        self._selection.retrace(self._selection.trail[:length])

    def _remove(self, place: int) -> None:
        trail = self._selection.trail
        self._selection.retrace(trail[:place] + trail[place + 1 :])

    def _make_cohort(self) -> None:
        column, condition = self._selection.step("slice")
        self._selection.drop("slice")
        narrow(self._view, column, condition)


def narrow(view: View, column: str, condition: Any) -> None:
    """Add a condition to the cohort, keeping whatever it already asks of that column."""
    table, where = view.results.get("data_table"), dict(view.board.spec.where)
    for name in [name for name in where if table.column(name) == column]:
        old = where.pop(name)
        if not isinstance(condition, Mapping) or set(condition) == {"missing"}:
            continue
        if isinstance(old, Mapping):
            condition = _both(old, condition)
        else:
            both = table.text(column)[table.mask({column: old}) & table.mask({column: condition})]
            condition = sorted(both.unique())
    view.board.edit(where=where | {column: condition})


def _both(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**old, **new, "missing": old.get("missing", False) and new.get("missing", False)}
    for key, tighter in (("min", max), ("max", min)):
        if isinstance(old.get(key), int | float) and key in new:
            merged[key] = tighter(old[key], new[key])
    if "not" in old and "not" in new:
        merged["not"] = list(
            dict.fromkeys([*(old["not"] if isinstance(old["not"], tuple) else [old["not"]]), *new["not"]])
        )
    return merged
