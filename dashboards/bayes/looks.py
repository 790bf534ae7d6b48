"""What the views of one case share."""

from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import markup, shortened
from whyboard.dashboards.common.view import View
from whyboard.specs.bayes.inputs import NO_CASE
from whyboard.specs.bayes.studies import tables_cover_file

if TYPE_CHECKING:
    from whyboard.dashboards.bayes.board import BayesBoard

FOR, AGAINST = theme.GREEN, theme.PURPLE
# By role.
ROLE_COLOURS = (theme.GREY, FOR, FOR, AGAINST, FOR, AGAINST)
ROLE_SIGNS = ("·", "++", "+", "−", "(+)", "(−)")


class CaseView(View):
    """A view of the case in focus, which is somebody's row if it comes from `cases`."""

    board: "BayesBoard"

    @property
    def individual(self) -> bool:  # type: ignore[override]
        values = self.board.spec.values()
        return tables_cover_file(values) and values["case"] != NO_CASE


def bar(share: float, colour: str, label: Any, tip: str) -> Markup:
    """A small bar with its value beside it."""
    return markup(
        '<div title="{}" style="display: flex; align-items: center; gap: 6px; font-size: 12.5px; line-height: 16px">'
        '<span style="flex: none; height: 10px; width: calc((100% - 64px) * {} + 1px); background: {}"></span>'
        '<span style="white-space: nowrap">{}</span></div>',
        tip,
        f"{share:.4f}",
        colour,
        label,
    )


def label_rows(plot: Any, labels: list[str], most: int = 30) -> None:
    """Name the rows 0, 1, ... from the top."""
    plots.label_ticks(plot.yaxis, {row: shortened(label, most) for row, label in enumerate(labels)})
    plot.y_range.update(start=max(len(labels), 1) - 0.5, end=-0.5)


def row_plot(plot: Any) -> Any:
    plot.yaxis.update(ticker=[], major_tick_line_color=None, major_label_text_font_size="12px")
    plot.ygrid.visible = False
    return plot
