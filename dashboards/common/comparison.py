"""The views of two analyses side by side, which follow the spec's `comparison` pipeline."""

from typing import Any, ClassVar

from whyboard.dashboards.common.text import Text, bullets, shortened
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import column
from whyboard.specs.stages import Results

INVITATION = "Save an analysis, change something, then press Compare."


class ComparisonView(View):
    """`self.results` is None until two analyses are picked."""

    slow = True
    in_report = False

    def source(self, results: Results) -> Results | None:
        return self.board.comparison()

    def signature(self, results: Results | None) -> Any:
        # Two analyses can have the same results and other names.
        return super().signature(results), self.selection.compared

    @property
    def side_names(self) -> list[str]:
        return [shortened(name or "the present analysis", 24) for name in self.selection.compared]


class DifferencesView(ComparisonView):
    """What differs in words, above the details. A subclass implements `build_details` and `draw_details`.

    `words` is the stage to show, `headline` or `text`, and must be among its `needs`.
    """

    title = "Two analyses compared"
    words: ClassVar[str] = "headline"

    def build_details(self) -> list[Any]:
        raise NotImplementedError

    def draw_details(self) -> None:
        raise NotImplementedError

    def build(self) -> list[Any]:
        self.sentence, self.details = Text(), column(*self.build_details())
        return [self.sentence, self.details]

    def draw(self) -> None:
        self.details.visible = self.results is not None
        if self.results is None:
            return self.sentence.say(INVITATION)
        words = self.results.get(self.words)
        self.sentence.say(words if isinstance(words, str) else bullets(words))
        self.draw_details()
