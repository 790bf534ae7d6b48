"""The explanation explorer, and the short list of groups to look at first."""

from typing import Any

import numpy as np
import panel_material_ui as mui
from markupsafe import Markup

from whyboard.dashboards.classifier import marks
from whyboard.dashboards.classifier.listing import ASCENDING_FIRST, MEASURES, Listing, parse_steps
from whyboard.dashboards.classifier.marks import Clickable, MarkedView, act, cell, header, line, push
from whyboard.dashboards.classifier.selection import NEEDS
from whyboard.dashboards.classifier.trail import Trail
from whyboard.dashboards.common import theme
from whyboard.dashboards.common.text import Text, joined, markup, swatch
from whyboard.dashboards.common.widgets import FIELD, Input, Picker, button, row
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.false_discovery import LEVEL
from whyboard.specs.classifier.findings import FEWEST_TO_NAME, worst_groups
from whyboard.specs.wording import count, digits, percent

PER_PAGE, IN_A_REPORT, SHORT_LIST, MOST_SORTS = 10, 40, 5, 4
MOST_COMPLETIONS = 2_000
DECADES = 2.5  # to each side of 1, on the axis of odds ratios
MARK = '<span style="position: absolute; left: {}%; {}"></span>'


class FirstLookView(MarkedView):
    title = "Look here first"
    help = "Removing an explanation's features flips the prediction. Click one."
    needs = (*NEEDS, "diagnosis", "by_explanation")
    follows = ("trail",)
    slow = True
    narrowest = 380

    def build(self) -> list[Any]:
        self.table = Clickable("classifier_first_look", pick=self._pick)
        return [self.table]

    def draw(self) -> None:
        listing = Listing(self.results, self.selection, self.results.get("by_explanation"))
        places = worst_groups(listing.sizes, listing.excess, SHORT_LIST)
        rows = [_row(listing, place, listing.sizes[places].max(), False, 3) for place in places.tolist()]
        widths, headers = ["auto", "58px", "22%", "56px", "58px"], [header(*each) for each in HEADERS]
        note = Markup(
            '<div class="muted">Excess: errors beyond those of as many items with the same prediction.</div>'
        )
        nothing = markup(
            "<p>No group of {} or more items has more errors than its prediction leads one to expect.</p>",
            FEWEST_TO_NAME,
        )
        self.table.say(marks.table(widths, headers, rows) + note if rows else nothing)

    def _pick(self, place: int) -> None:
        self.selection.param.update(
            rolled_up=False, group=self.results.get("by_explanation").key(place), members=None
        )
        self.board.shell.open("Explanations")


HEADERS = [
    ("Explanation", False, "A smallest set of features whose removal flips the predicted label"),
    ("Items", True, ""),
    ("Outcomes", False, ""),
    ("Errors", True, ""),
    ("Excess", True, "Errors less those expected of as many items with the same prediction"),
]


def _row(listing: Listing, place: int, longest: int, picked: bool, most: int | None, *more: Markup) -> Markup:
    counts = listing.counts[place]
    return marks.table_row(
        act("pick", place),
        picked,
        marks.group_name(listing.groups.shown[place], listing.groups.key(place)[2], most),
        cell(f"{counts.sum():,}", True),
        marks.outcome_bar(counts, longest),
        cell(f"{counts[1::2].sum():,}", True, f"{percent(counts[1::2].sum() / counts.sum())} of its items"),
        cell(f"{round(listing.excess[place]):+,}".replace("+0", "0").replace("-", "−"), True),
        *more,
    )


class ExplorerView(MarkedView):
    title = "Explanations"
    help = (
        "Each row is a group of items whose predicted label flips when these features are removed. Click one."
    )
    needs = (*NEEDS, "diagnosis", "by_explanation", "by_feature")
    follows = ("trail", "group", "rolled_up")
    slow = True
    narrowest = 660

    def build(self) -> list[Any]:
        self.sorts, self.first, self.whole_names = [("items", True)], 0, not self.board.runner.live
        self.trail = Trail(self)
        self.listed: Any = None
        field = FIELD | {"styles": {"flex": "1 1 280px"}}
        search = mui.AutocompleteInput(
            label="Filter",
            placeholder="a feature, items > 20 or score < 0.4; commas combine",
            restrict=False,
            case_sensitive=False,
            search_strategy="includes",
            min_characters=1,
            **field,
        )
        self.search, self.error = Input(search, self._typed), Text(look="error")
        self.sorter = Picker("Sort by", self._sort, sizing_mode=None, width=170)
        actions: dict[str, Any] = {
            "pick": self._pick,
            "sort": self._sort,
            "turn": self._turn,
            "roll": self._roll,
            "names": self._names,
        }
        self.table = Clickable("classifier_explorer", **actions, **self.trail.actions)
        add = button("Add filter", lambda: self._typed(search.value_input or ""))
        return [row(search, add, self.sorter.widget), self.error, self.table]

    def draw(self) -> None:
        groups, names = self.results.get("by_feature"), self.results.get("diagnosis").schema.tags
        self.features = list(dict.fromkeys(names[tags[0]] for tags in groups.grouping.tags))
        self.search.show("", options=self.features[:MOST_COMPLETIONS])
        self.sorter.offer(list(MEASURES), self.sorts[0][0])
        self.first = 0
        self.follow()

    def follow(self) -> None:
        selection, groups = self.selection, self.selection.groups(self.results)
        if self.listed != (selection.trail, selection.rolled_up):
            self.listed, self.first = (selection.trail, selection.rolled_up), 0
        listing = Listing(self.results, selection, groups)
        places = listing.ordered(self.sorts)
        shown, picked = places[self.first : self.first + PER_PAGE], groups.keys.get(selection.group)
        if not self.board.runner.live:
            shown = places[listing.sizes[places] >= FEWEST_TO_NAME][:IN_A_REPORT]
        longest, most = listing.sizes[shown].max(initial=1), None if self.whole_names else 3
        rows = [_row(listing, n, longest, n == picked, most, *_odds(listing, n)) for n in shown.tolist()]
        sorted_by = ["name", "items", "accuracy", "errors", "excess errors", "odds ratio", "odds ratio"]
        titles = [
            *HEADERS,
            ("Odds ratio", True, "The odds of a truly positive label, against all other items"),
            (_axis(), False, ""),
        ]
        headers = [header(*each, extra=act("sort", name)) for each, name in zip(titles, sorted_by)]
        table = marks.table(["auto", "58px", "14%", "58px", "60px", "76px", "22%"], headers, rows)
        meaning = (
            swatch(theme.BLUE, "odds ratio and 95% interval"),
            swatch(theme.RED, "cannot be told from 1"),
        )
        status = f"{self.first + bool(len(shown)):,} to {self.first + len(shown):,} of {count(len(places), 'group')}"
        static = table + marks.outcome_legend(*meaning)
        top = self.trail.markup() if selection.trail else Markup()
        self.table.say(top + static + self._controls(status, len(places)), static + line(status))

    def _controls(self, status: str, total: int) -> Markup:
        order = ", then ".join(f"{name} {'▼' if descending else '▲'}" for name, descending in self.sorts)
        by_feature = "Count each item under every feature of its explanation"
        return line(
            push("Previous", "turn", -1, enabled=self.first > 0),
            push("Next", "turn", 1, enabled=self.first + PER_PAGE < total),
            f"{status}, by {order}",
            push("Reverse", "sort", self.sorts[0][0]),
            push("By single feature", "roll", on=self.selection.rolled_up, tip=by_feature),
            push("Show every feature", "names", on=self.whole_names),
        )

    def _typed(self, text: str) -> None:
        try:
            steps = parse_steps(text or "", self.features, self.selection.step("scores") or (0.0, 1.0))
        except WhyboardError as error:
            return self.error.say(str(error))
        self.error.say("")
        self.search.show("")
        self.selection.add(*steps)

    def _sort(self, name: str) -> None:
        leads, descending = self.sorts[0]
        newest = (name, not descending if name == leads else name not in ASCENDING_FIRST)
        self.sorts, self.first = [newest, *(each for each in self.sorts if each[0] != name)][:MOST_SORTS], 0
        self.sorter.offer(list(MEASURES), name)
        self.follow()

    def _turn(self, by: int) -> None:
        self.first = max(self.first + by * PER_PAGE, 0)
        self.follow()

    def _names(self) -> None:
        self.whole_names = not self.whole_names
        self.follow()

    def _roll(self) -> None:
        self.selection.param.update(rolled_up=not self.selection.rolled_up, group=None, members=None)

    def _pick(self, place: int) -> None:
        key = self.selection.groups(self.results).key(place)
        self.selection.param.update(group=None if key == self.selection.group else key, members=None)


def _across(odds: float) -> float:
    return round(50 + 50 * float(np.clip(np.log10(odds) / DECADES, -1, 1)), 1)


def _axis() -> Markup:
    tick = '<span style="position: absolute; left: {}%; transform: translateX(-50%)">{}</span>'
    ticks = joined(markup(tick, _across(odds), f"{odds:g}") for odds in (0.01, 0.1, 1, 10, 100))
    return markup(
        '<div style="position: relative; height: 18px; white-space: nowrap">{}</div>',
        ticks,
    )


def _odds(listing: Listing, place: int) -> tuple[Markup, Markup]:
    odds, low, high, q = (listing.column(name)[place] for name in ("odds_ratio", "low", "high", "q_value"))
    colour, verdict = (theme.BLUE, "differs from 1") if q <= LEVEL else (theme.RED, "cannot be told from 1")
    shapes = [
        markup(MARK, 50, f"top: -3px; bottom: -3px; border-left: 1px solid {theme.GREY}"),
        markup(
            MARK,
            _across(low),
            f"width: {_across(high) - _across(low):.1f}%; top: 9px; border-top: 2px solid {colour}",
        ),
        markup(
            MARK, _across(odds), f"margin: 6px -4px; padding: 4px; border-radius: 4px; background: {colour}"
        ),
    ]
    tip = f"Among all items: {digits(odds)} ({digits(low)} to {digits(high)})\n{verdict} (q = {digits(q)})"
    drawing = markup('<div style="position: relative; height: 20px">{}</div>', joined(shapes))
    return cell(digits(odds), True, tip), cell(drawing, tip=tip)
