"""The knowledge editor: which variables come before which."""

from functools import partial
from typing import Any

import panel_material_ui as mui

from whyboard.dashboards.common.text import Text
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Input, button, column, row


class TierControls:
    def __init__(self, view: "TiersView", number: int) -> None:
        choice = mui.MultiChoice(
            label=f"Tier {number}", visual_size="small", sizing_mode="stretch_width", margin=(10, 0, 0, 0)
        )
        self.names = Input(choice, partial(view.set_names, number))
        switch = mui.Switch(label="No edges within", size="small", align="center", margin=(0, 4))
        self.closed = Input(switch, partial(view.set_closed, number))
        self.earlier = button("Move up", partial(view.move_up, number), variant="text", visible=number > 0)
        self.rest = button("Add all others", partial(view.add_rest, number), variant="text")
        remove = button("Remove", partial(view.remove, number), variant="text")
        self.layout = column(choice, row(switch, self.rest, self.earlier, remove))


class TiersView(View):
    title = "Tiers"
    help = "Nothing causes a variable in an earlier tier. Pick a variable in a tier to move it there."
    needs = ("prior", "dataset", "variable_choices")
    narrowest = 420
    in_report = False

    def build(self) -> list[Any]:
        self.controls: list[TierControls] = []
        self.list, self.note = column(), Text(look="muted")
        return [
            self.list,
            row(button("Add a tier", lambda: self._send([*self.tiers, []], self.closed))),
            self.note,
        ]

    def draw(self) -> None:
        prior, dataset = self.results.get("prior"), self.results.get("dataset")
        self.tiers, self.closed = [list(tier) for tier in prior.tiers], set(prior.closed)
        self.free = list(
            dict.fromkeys(
                v.measurement for v, tier in zip(dataset.variables, prior.knowledge.tier) if tier < 0
            )
        )
        self.controls += [TierControls(self, number) for number in range(len(self.controls), len(self.tiers))]
        measurements = [variable.measurement for variable in dataset.variables]
        for number, (controls, names) in enumerate(zip(self.controls, self.tiers)):
            options = list(dict.fromkeys([*measurements, *names]))
            controls.names.show(names, options=options, searchable=len(options) > 12)
            controls.closed.show(number in self.closed)
            controls.rest.visible = bool(self.free)
        if len(self.list) != len(self.tiers):
            self.list.objects = [controls.layout for controls in self.controls[: len(self.tiers)]]
        notes = ["Variables in no tier may cause, and be caused by, any other."] * bool(self.free)
        notes += ["Later visits never cause earlier ones, whatever the tiers."] * bool(
            dataset.sample.wave.max()
        )
        self.note.say(" ".join(notes))

    def set_names(self, number: int, names: list[str]) -> None:
        spellings = self.results.get("dataset").spellings
        taken = {column for name in names for column in spellings[name]}
        others = [[name for name in tier if not taken.intersection(spellings[name])] for tier in self.tiers]
        self._send([names if n == number else tier for n, tier in enumerate(others)], self.closed)

    def set_closed(self, number: int, closed: bool) -> None:
        self._send(self.tiers, self.closed | {number} if closed else self.closed - {number})

    def add_rest(self, number: int) -> None:
        self.set_names(number, self.tiers[number] + self.free)

    def move_up(self, number: int) -> None:
        order = list(range(len(self.tiers)))
        order[number - 1 : number + 1] = number, number - 1
        self._rearrange(order)

    def remove(self, number: int) -> None:
        self._rearrange([n for n in range(len(self.tiers)) if n != number])

    def _rearrange(self, order: list[int]) -> None:
        # One empty tier, since no tiers at all would bring back those of a knowledge file.
        tiers = [self.tiers[n] for n in order] or [[]] * (self.board.spec.knowledge is not None)
        self._send(tiers, {new for new, old in enumerate(order) if old in self.closed})

    def _send(self, tiers: list[list[str]], closed: set[int]) -> None:
        # The next edit builds on this one, even before it is computed. If it fails, the controls are redrawn.
        self.tiers, self.closed, self._drawn = tiers, closed, None
        self.board.edit(tiers=tiers, no_edges_within=sorted(closed))
