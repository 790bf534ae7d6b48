"""The model, layer, target and clustering in use, and the silhouette curves to choose a number of clusters by."""

from typing import Any

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer
from whyboard.dashboards.common.text import Text, bullets, facts, legend, swatch
from whyboard.dashboards.common.view import View
from whyboard.specs.wording import count, digits, percent

SIDES = {"units": theme.PURPLE, "features": theme.GREEN}


class ConfigurationView(View):
    title = "Configuration"
    help = "Change these in the sidebar, or click a point to use that many clusters."
    needs = ("silhouette", "clusters", "summary", "data_notes", "model_words", "layer_name")
    reads = ("clustering", "states")
    slow = True
    narrowest = 480

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(180, "Number of clusters", "Silhouette")
        self.curves = Layer(plot.multi_line, "xs ys line_color")
        self.points = Layer(plot.scatter, "x y size color tip name", "silhouette")
        plot.xaxis.ticker = list(range(2, 41, 2))
        plot.yaxis.ticker.desired_num_ticks = 3
        plots.hover(plot, self.points.renderer)
        plots.on_tap(plot, self._tapped)
        self.facts, self.notes, self.curve = Text(), Text(look="muted"), plots.pane(plot)
        entries = (swatch(colour, side) for side, colour in SIDES.items())
        self.legend = Text(legend(*entries, "large: in use", "higher is better separated"))
        return [self.facts, self.notes, self.curve, self.legend]

    def draw(self) -> None:
        results = self.results
        clusters, table = results.get("clusters"), results.silhouette
        used = {"units": clusters.units.max() + 1, "features": clusters.features.max() + 1}
        self.facts.say(facts(self._facts(used)))
        self.notes.say(bullets(results.get("data_notes") or ["Nothing was filled or dropped."]))
        for side, colour in SIDES.items():
            known = table.dropna(subset=side)
            self.curves.add(known.k.to_numpy(float), known[side].to_numpy(), colour)
            for k, score in zip(known.k, known[side]):
                tip = f"{k} clusters of {side}\nSilhouette {score:.2f}"
                self.points.add(k, score, 13 if k == used[side] else 5, colour, tip, side)
        self.curves.flush()
        self.points.flush()
        self.curve.visible = self.legend.visible = len(self.points.source.data["x"]) > 0

    def _facts(self, used: dict[str, int]) -> dict[str, str]:
        get, values = self.results.get, self.results.values
        row, windowed, training = (
            next(self.results.summary.itertuples()),
            get("windowed"),
            get("fitted").training,
        )
        origin = f", trained here for {count(len(training.errors), 'round')}" if training else ", as given"
        method = self.board.spec.setting("clustering").options[values["clustering"]]
        rows = {
            "Model": get("model_words") + origin,
            "Layer": f"{get('layer_name')}, at {'all steps' if values['states'] == 'all' else 'its last step'}",
            "Target": f"{get('series').target_name or 'Not named'}, {get('timeline').duration(windowed.horizon)} ahead",
            "Input": f"{count(row.windows, 'window')} of {count(windowed.steps, 'step')}, "
            f"{count(row.features, 'feature')}",
            "Clusters": f"{method}: {used['units']} of units and {used['features']} of features",
        }
        if row.scored:
            scores = f"{digits(row.rmse, 3)}, against {digits(row.persistence_rmse, 3)} for repeating the last value"
            rows["RMSE"] = f"{scores}, on {count(row.scored, 'held-out window' if training else 'window')}"
        if training:
            rows["Skip term"] = f"{percent(row.skip_share)} of all importance"
        return rows

    def _tapped(self, x: float, y: float) -> None:
        points = self.points.source.data
        near = [
            (abs(score - y), side)
            for k, score, side in zip(points["x"], points["y"], points["name"])
            if k == round(x)
        ]
        if near:
            paired = self.results.values["clustering"] == "coclustering"
            self.board.edit(
                **{
                    "unit_clusters" if min(near)[1] == "units" and not paired else "feature_clusters": round(
                        x
                    )
                }
            )
