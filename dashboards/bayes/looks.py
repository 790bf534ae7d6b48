"""What the views of one case share."""

from typing import TYPE_CHECKING

from whyboard.dashboards.common import theme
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
