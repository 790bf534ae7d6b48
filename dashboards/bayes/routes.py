"""Levels 2 and 3: the unobserved variables that carry the findings to the target, and what moves each."""

from typing import Any

from markupsafe import Markup

from whyboard.dashboards.bayes.looks import AGAINST, FOR, ROLE_COLOURS, ROLE_SIGNS, CaseView
from whyboard.dashboards.common import theme
from whyboard.dashboards.common.text import Text, bar, bar_chart, joined, legend, markup, shortened, swatch
from whyboard.dashboards.common.widgets import button, row
from whyboard.engines.bayes.roles import ABSENT
from whyboard.specs.bayes import wording
from whyboard.specs.bayes.studies import Study
from whyboard.specs.bayes.wording import ROLE_WORDS, chance
from whyboard.specs.wording import count, digits, series

MOST_ROUTES, MOST_COLUMNS, MOST_ROWS = 6, 4, 8
LONGEST_WORD = 18  # in a column's heading
STEPS = {1: "Show level 2: how", 2: "Show level 3: what moves each"}

Route = tuple[int, int, int]


class RoutesView(CaseView):
    title = "Levels 2 and 3: how the findings reach the target"
    needs = ("case_study",)
    follows = ("level",)
    narrowest = 400

    def build(self) -> list[Any]:
        self.text = Text()
        self.deeper = button(STEPS[1], lambda: self._step(1), primary=True)
        self.fewer = button("Show less", lambda: self._step(-1), variant="text")
        return [self.text, row(self.deeper, self.fewer)]

    def draw(self) -> None:
        study, level = self.results.get("case_study"), self.selection.level
        routes = wording.intermediates(study)
        self.deeper.param.update(visible=bool(routes) and level < 3, label=STEPS[min(level, 2)])
        self.fewer.visible = bool(routes) and level > 1
        if not routes:
            direct = study.explanation.significant.any()
            self.text.say(
                "The significant findings bear on the target directly, with nothing unobserved between."
                if direct
                else "No finding is significant, so there is nothing to follow."
            )
            return
        titles = series((study.subject.network.title(variable) for _, variable, _ in routes), 4)
        parts = [
            markup("<p>They work through {}: {}.</p>", count(len(routes), "unobserved variable"), titles)
        ]
        parts += [_changes(study, routes)] if level > 1 else []
        parts += [_roles(study, routes)] if level > 2 else []
        self.text.say(joined(parts))

    def _step(self, by: int) -> None:
        self.selection.level = min(max(self.selection.level + by, 1), 3)


def _changes(study: Study, routes: list[Route]) -> Markup:
    rows = []
    for _, variable, state in routes[:MOST_ROUTES]:
        prior, posterior = study.prior(variable)[state], study.posterior(variable)[0, state]
        event = wording.event(study, variable, state)
        tip = f"{event}: {chance(posterior)}, {wording.change(prior, posterior)}"
        bars = bar(prior, theme.GREY, chance(prior), tip) + bar(posterior, theme.BLUE, chance(posterior), tip)
        rows.append((shortened(event, 60), bars))
    rest = [f"the {MOST_ROUTES} most changed"] * (len(routes) > MOST_ROUTES)
    keys = legend(swatch(theme.GREY, "an average case"), swatch(theme.BLUE, "this case"), *rest)
    return markup("<h2>Level 2: what became likelier</h2>{}{}", bar_chart(rows), keys)


def _heading(name: str) -> str:
    return " ".join(shortened(word, LONGEST_WORD) for word in shortened(name, 32).split())


def _roles(study: Study, routes: list[Route]) -> Markup:
    explained, queries = study.explanation, [query for query, _, _ in routes[:MOST_COLUMNS]]
    events = [wording.event(study, variable, state) for _, variable, state in routes[:MOST_COLUMNS]]
    role, impact = explained.deeper_role[0, queries], explained.deeper_impact[0, queries]
    reaching = [column for column in wording.significant_findings(study) if (role[:, column] != ABSENT).any()]
    columns = sorted(reaching, key=lambda column: -impact[:, column].max())[:MOST_ROWS]

    def cell(place: int, column: int) -> Markup:
        own, size = role[place, column], impact[place, column]
        if own == ABSENT:
            return Markup("<td></td>")
        strength = round(40 + 150 * size / (impact[place].max() or 1))
        return markup(
            '<td title="{} on {}: {}, impact {}" style="text-align: center; padding: 3px; background: {}">{}</td>',
            *(study.subject.finding(column), events[place], ROLE_WORDS[own], digits(size)),
            *(f"{ROLE_COLOURS[own]}{strength:02x}", ROLE_SIGNS[own]),
        )

    network = study.subject.network
    head = joined(
        markup(
            '<th title="{}" style="text-align: center; padding: 3px; font-size: 11.5px">{}<br>= {}</th>',
            *(event, _heading(network.title(variable)), _heading(network.states[variable][state])),
        )
        for event, (_, variable, state) in zip(events, routes)
    )
    rows = (
        markup(
            "<tr><td>{}</td>{}</tr>",
            shortened(study.subject.finding(column), 50),
            joined(cell(place, column) for place in range(len(queries))),
        )
        for column in columns
    )
    cut = len(reaching) > MOST_ROWS or len(routes) > MOST_COLUMNS
    keys = [swatch(FOR, "+ supports its change"), swatch(AGAINST, "− works against it"), "++ decisive"]
    keys += ["( ) for most states", "stronger colour: larger impact", *["only the strongest are shown"] * cut]
    return markup(
        '<h2 style="margin-top: 12px">Level 3: what moves each of them</h2>'
        '<div style="overflow-x: auto"><table style="margin: 4px 0; font-size: 12.5px">'
        '<tr><th style="min-width: 116px">Finding</th>{}</tr>{}</table></div>{}',
        *(head, joined(rows), legend(*keys)),
    )
