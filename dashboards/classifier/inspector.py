"""Inside one group: its patterns of present features."""

from typing import Any

import numpy as np
from markupsafe import Markup

from whyboard.dashboards.classifier import marks
from whyboard.dashboards.classifier.listing import Listing
from whyboard.dashboards.classifier.marks import Clickable, MarkedView, act, cell, header, line, push
from whyboard.dashboards.classifier.selection import NEEDS, ClassifierSelection
from whyboard.dashboards.classifier.trail import narrow
from whyboard.dashboards.common.text import markup, shortened
from whyboard.engines.classifier.patterns import Patterns, find_patterns
from whyboard.specs.classifier.findings import class_name
from whyboard.specs.classifier.schema import CATEGORY, NUMBER
from whyboard.specs.settings import listed
from whyboard.specs.stages import Results
from whyboard.specs.wording import count, percent

PER_PAGE = 8
COLUMNS, COLUMN_STEP, MOST_COLUMNS = 8, 4, 16
UPRIGHT = '<div style="writing-mode: vertical-rl; rotate: 180deg; white-space: nowrap; margin: auto auto 0">{}</div>'


def group_in_focus(results: Results, selection: ClassifierSelection) -> tuple[int | None, np.ndarray]:
    """The picked group, or else the largest that passes the filters, with its items that pass them."""
    groups = selection.groups(results)
    place = groups.keys.get(selection.group)
    if place is None:
        place = next(iter(Listing(results, selection, groups).ordered([("items", True)]).tolist()), None)
    members = np.empty(0, int) if place is None else groups.members(place)
    return place, members[selection.chosen(results)[members]]


class InspectorView(MarkedView):
    title = "Inside the group"
    help = "Rows are patterns of present features. The leftmost columns best separate right from wrong."
    needs = (*NEEDS, "diagnosis", "by_explanation", "by_feature")
    follows = ("trail", "group", "rolled_up", "members")
    slow = True
    individual = True
    narrowest = 470

    def build(self) -> list[Any]:
        self.columns, self.first, self.by_errors = COLUMNS, 0, False
        self.subject: Any = None
        actions: dict[str, Any] = {
            "pick": self._pick,
            "turn": self._turn,
            "widen": self._widen,
            "sort": self._sort,
        }
        self.table = Clickable(
            "classifier_patterns", **actions, features=self._exclude_features, rows=self._exclude_rows
        )
        return [self.table]

    def draw(self) -> None:
        selection, diagnosis = self.selection, self.results.get("diagnosis")
        place, self.members = group_in_focus(self.results, selection)
        if place is None or not len(self.members):
            return self.table.say(Markup("<p>No item of the group passes the filters.</p>"))
        groups = selection.groups(self.results)
        self.tags = groups.grouping.tags[place]
        if self.subject != (subject := (groups.key(place), selection.trail, self.columns, len(self.members))):
            self.subject, self.first = subject, 0
        self.found = found = find_patterns(
            diagnosis.items, diagnosis.tag, diagnosis.outcome, self.members, self.columns
        )
        predicted = class_name(self.results.get("labels"), groups.grouping.prediction[place])
        errors = count(int(found.counts[:, 1::2].sum()), "error")
        heading = markup(
            "<p><b>{}</b>, predicted {}: {}, {}</p>",
            shortened(groups.describe(place), 120),
            predicted,
            count(len(self.members), "item"),
            errors,
        )
        static = heading + self._matrix(found) + marks.outcome_legend("■ present")
        self.table.say(static + self._controls(found), static)

    def _matrix(self, found: Patterns) -> Markup:
        names = [self.results.get("diagnosis").schema.tags[tag] for tag in found.tags]
        sizes, errors = found.counts.sum(axis=1), found.counts[:, 1::2].sum(axis=1)
        order = np.lexsort((-sizes, -errors * self.by_errors))[self.first : self.first + PER_PAGE]
        headers = [
            header(
                markup(UPRIGHT, markup("<b>{}</b>" if tag in self.tags else "{}", shortened(name, 42))),
                tip=f"{name}\n{percent(wrong / having)} wrong among the {having:,} that have it",
                extra=Markup('style="vertical-align: bottom; padding: 3px 0"'),
            )
            for name, tag, having, wrong in zip(names, found.tags, found.having, found.wrong)
        ]
        low, picked = Markup('style="vertical-align: bottom"'), self.selection.members
        headers += [header(name, name != "Outcomes", extra=low) for name in ("Items", "Outcomes", "Errors")]
        centred = Markup('style="text-align: center; padding: 3px 0"')
        rows = [
            marks.table_row(
                act("pick", n),
                picked is not None and bool(np.array_equal(picked, self.members[found.pattern == n])),
                *(
                    cell("■" if has else "·", tip=name if has else f"no {name}", extra=centred)
                    for name, has in zip(names, found.present[n])
                ),
                cell(f"{sizes[n]:,}", True),
                marks.outcome_bar(found.counts[n], sizes.max()),
                cell(f"{errors[n]:,}", True),
            )
            for n in order.tolist()
        ]
        return marks.table(
            [*["22px" if len(names) > 12 else "27px"] * len(names), "58px", "auto", "54px"], headers, rows
        )

    def _controls(self, found: Patterns) -> Markup:
        paging = line(
            push("Previous", "turn", -1, enabled=self.first > 0),
            push("Next", "turn", 1, enabled=self.first + PER_PAGE < len(found.counts)),
            push("Errors first", "sort", on=self.by_errors),
            push(
                "More columns",
                "widen",
                1,
                enabled=found.hidden > 0 and self.columns < MOST_COLUMNS,
                tip=f"{found.hidden:,} are hidden",
            ),
            push("Fewer", "widen", -1, enabled=self.columns > COLUMN_STEP),
        )
        names = self.results.get("diagnosis").schema.tags
        features = self.tags and push(
            f"Exclude {'this feature' if len(self.tags) == 1 else 'these features'}", "features"
        )
        rows = self._without_tag() and push(f"Exclude rows with {shortened(names[self.tags[0]], 42)}", "rows")
        return paging + line(features, rows)

    def _without_tag(self) -> tuple[str, Any] | None:
        """The filter for rows that lack the group's one feature, if one can say that."""
        schema = self.results.get("diagnosis").schema
        if len(self.tags) != 1 or schema.tag_feature[self.tags[0]] >= len(schema.columns):
            return None
        column = schema.columns[schema.tag_feature[self.tags[0]]]
        side = self.tags[0] - int(np.searchsorted(schema.tag_feature, schema.tag_feature[self.tags[0]]))
        if side == len(column.tags) - 1:
            return column.name, {"missing": False}
        if column.kind == CATEGORY:
            return column.name, {"not": [column.labels[side]], "missing": True}
        if column.kind == NUMBER:
            middle = column.middle if np.isnan(column.baseline) else column.baseline
            return column.name, {"max" if side else "min": middle, "missing": True}
        is_number = self.results.get("data_table").kind(column.name) == "number"
        return column.name, {"not": [side if is_number else bool(side)], "missing": True}

    def _exclude_rows(self) -> None:
        if without := self._without_tag():
            narrow(self, *without)

    def _exclude_features(self) -> None:
        schema = self.results.get("diagnosis").schema
        names = [
            schema.names[n] if n < len(schema.columns) else schema.tags[tag]
            for tag in self.tags
            for n in [schema.tag_feature[tag]]
        ]
        self.board.edit(exclude=[*listed(self.board.spec.exclude), *names])

    def _pick(self, pattern: int) -> None:
        self.selection.members = self.members[self.found.pattern == pattern]

    def _turn(self, by: int) -> None:
        self.first = max(self.first + by * PER_PAGE, 0)
        self.draw()

    def _widen(self, by: int) -> None:
        self.columns += by * COLUMN_STEP
        self.draw()

    def _sort(self) -> None:
        self.by_errors, self.first = not self.by_errors, 0
        self.draw()
