"""The searchable form of findings. It is one component, since a widget for each variable would take seconds."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import param
from panel.custom import JSComponent

from whyboard.dashboards.bayes.looks import CaseView
from whyboard.dashboards.common import theme
from whyboard.dashboards.common.text import STYLE, Text

LOOK = f"""
.top {{ display: flex; gap: 6px; margin-bottom: 6px; }} .top input {{ flex: 1; min-width: 0; }}
.list {{ display: flex; flex-direction: column; max-height: max(100vh - 470px, 260px); overflow-y: auto; }}
.entry {{ padding: 2px 2px 2px 5px; border-left: 3px solid transparent; font-size: 13px; line-height: 1.2; }}
.known {{ border-color: {theme.BLUE}; background: {theme.BLUE}14; }}
label {{ display: flex; align-items: center; gap: 6px; }} label span {{ flex: 1; min-width: 0; }}
label select, label input {{ width: 104px; flex: none; box-sizing: border-box; }}
.entry:not(.known) select {{ opacity: 0.7; }}
.soft {{ font-size: 12px; padding-left: 8px; }} .soft > * {{ margin-top: 3px; }}
input, select, button {{ font: inherit; color: inherit; background: none; border: {theme.BORDER}; }}
input, select, button {{ border-radius: 4px; padding: 3px 4px; }} button, select {{ cursor: pointer; }}
.top {{ font-size: 13px; }} option, optgroup {{ color: #1d232b; background: #fff; }}
"""


class Form(JSComponent):
    variables = param.List()
    entered = param.Dict({"values": {}})
    _esm = files("whyboard.dashboards.bayes").joinpath("assets/form.js").read_text(encoding="utf-8")
    _stylesheets = [STYLE, LOOK]

    def __init__(self, on_message: Callable[[dict], None]) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(4, 0))
        self._on_message = on_message

    def _handle_msg(self, message: dict) -> None:
        self._on_message(message)


class EvidenceView(CaseView):
    title = "What is known"
    needs = ("focus",)
    in_report = False

    def __init__(self, board: Any) -> None:
        super().__init__(board)
        self.alone = True
        self.card.param.update(styles={"min-width": "0"}, margin=(4, 0))

    def build(self) -> list[Any]:
        self.origin, self.form = Text(look="muted", margin=0), Form(self._received)
        self._messages = 0
        return [self.origin, self.form]

    def present(self, results: Any) -> None:
        super().present(results)
        # An edit that was refused leaves the results as they were, but not the drop-down.
        self.form.entered = {"values": self._values, "messages": self._messages}

    def draw(self) -> None:
        focus = self.results.get("focus")
        network = focus.model.original
        by_title = sorted(range(len(network)), key=lambda variable: network.title(variable).casefold())
        variables = [
            {
                "place": v,
                "title": network.title(v),
                "name": network.names[v],
                "states": list(network.states[v]),
            }
            for v in by_title
            if v != focus.model.target
        ]
        if variables != self.form.variables:
            self.form.variables = variables
        seen = focus.given.items()
        values: dict[int, Any] = {
            variable: f"seen {state}" for variable, state in seen if variable < len(network)
        }
        values |= {variable: f"forced {state}" for variable, state in focus.model.interventions.items()}
        values |= {variable: weights.tolist() for variable, weights in focus.likelihoods.items()}
        self._values = {str(variable): value for variable, value in values.items()}
        self.origin.say(
            "" if focus.row is None else f"Case {focus.row:,}. A change here works on a copy of it."
        )

    def _received(self, message: dict) -> None:
        self._messages += 1
        if message["kind"] == "clear":
            return self.board.clear_findings()
        variable, before = message["place"], self.board.spec.values()
        states = self.results.get("focus").model.original.states[variable]
        if message["kind"] == "soft":
            self.board.enter(variable, finding=dict(zip(states, message["weights"])))
        elif message["kind"] == "seen":
            self.board.enter(variable, finding=states[message["state"]])
        else:
            self.board.enter(variable, forced=states[message["state"]] if message["kind"] else None)
        if self.board.spec.values() == before:
            self.present(self.results)
