"""Clusters of units on the left and of features on the right, linked by their mean response."""

from typing import Any

import numpy as np

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer, text_layer
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, row
from whyboard.dashboards.rnn import marks
from whyboard.specs.wording import count, digits

# Across, places are thousandths of the plot's width; down, they are pixels.
CURVES, LINKS, GLYPHS = (10, 240), 250, (470, 1000)
LEAST_HEIGHT, HEADING, LINE, GLYPH = 440, 19, 23, 17
GLYPHS_A_LINE, CHIPS_A_LINE, MOST_CHIPS = 17, 3, 90
WIDEST_LINK = 9
GROUPS = {"low": theme.BLUE, "middle": theme.GREY, "high": theme.RED}


class ClustersView(View):
    title = "What the hidden units respond to"
    help = "Click a feature to split the activations by its values, or a cluster to see its links."
    needs = ("activity", "clusters", "gradients")
    follows = ("features", "unit_cluster", "cases")
    narrowest = 680

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(LEAST_HEIGHT, x_range=(0, 1000), y_range=(1, 0))
        plot.axis.visible = plot.grid.visible = False
        self.links = Layer(plot.multi_line, "xs ys line_width line_color line_alpha tip", "cluster_links")
        self.frames = Layer(plot.quad, "left right top bottom color", fill_alpha=0.1, line_alpha=0.35)
        self.areas = Layer(
            plot.patches, "xs ys tip", "cluster_areas", color=theme.GREY, alpha=0.4, line_width=0
        )
        self.curves = Layer(plot.multi_line, "xs ys line_color tip", "cluster_curves", line_width=1.8)
        self.halos = Layer(plot.scatter, "x y", marker="square", size=GLYPH + 6, color=theme.SELECTED)
        self.glyphs = Layer(
            plot.scatter,
            "x y color tip name",
            "cluster_features",
            marker="square",
            size=GLYPH,
            fill_alpha=0.85,
        )
        self.cores = Layer(
            plot.scatter, "x y size", marker="square", fill_color="white", fill_alpha=0.75, line_color=None
        )
        self.strokes = Layer(
            plot.ray, "x y angle", length=GLYPH * 0.5, length_units="screen", line_width=2, line_color="black"
        )
        self.headings, self.chips = text_layer(plot), text_layer(plot, x_offset=13)
        self.scale = text_layer(plot, "x y text text_align", text_font_size="11px")
        plots.hover(
            plot,
            self.glyphs.renderer,
            self.curves.renderer,
            self.areas.renderer,
            self.links.renderer,
            line_policy="interp",
        )
        plots.on_tap(plot, self._tapped)
        self.feature = Picker(
            "Feature", lambda name: self.selection.highlight([name] if name else []), "(none)"
        )
        self.cluster = Picker("Cluster", self._pick_cluster, "(none)")
        self.legend = Text()
        return [row(self.feature.widget, self.cluster.widget), plots.pane(plot), self.legend]

    def draw(self) -> None:
        series, clusters = self.results.get("series"), self.results.get("clusters")
        self.ringed = any(feature.place.ring >= 0 for feature in series.features)
        named = not self.ringed and len(series.features) <= MOST_CHIPS
        across = CHIPS_A_LINE if named else GLYPHS_A_LINE
        members = {
            label: np.flatnonzero(clusters.features == label)
            for label in marks.cluster_order(clusters.features)
        }
        needed = np.array([HEADING + LINE * -(-len(each) // across) + 9 for each in members.values()])
        unit_labels = marks.cluster_order(clusters.units)
        self.height = max(LEAST_HEIGHT, int(needed.sum()), 46 * len(unit_labels) + HEADING)
        spare = (self.height - needed.sum()) / len(needed)
        tops = np.r_[0, (needed + spare).cumsum()[:-1]] + spare / 2
        self.rows = {
            ("Features", label): (top, top + size - 5) for label, top, size in zip(members, tops, needed)
        }
        edges = np.linspace(0, self.height - HEADING, len(unit_labels) + 1)
        self.rows |= {
            ("Units", label): (edges[n] + 1, edges[n + 1] - 4) for n, label in enumerate(unit_labels)
        }
        self.places = np.zeros((len(series.features), 2))
        types, pitch = list(marks.type_colours(series)), (GLYPHS[1] - GLYPHS[0] - 12) / across
        for label, features in members.items():
            ordered = sorted(features, key=lambda feature: types.index(series.features[feature].column))
            line, column = np.divmod(np.arange(len(ordered)), across)
            top = self.rows["Features", label][0] + HEADING + LINE / 2
            self.places[ordered] = np.c_[GLYPHS[0] + 20 + column * pitch, top + line * LINE]
        self.plot.height = self.height + 10
        plots.set_range(self.plot.y_range, self.height, 0)
        self._draw_features(named)
        for layer in (self.headings, self.chips, self.scale):
            layer.renderer.glyph.text_color = theme.ink(self.dark)
        self.follow()

    def _draw_features(self, named: bool) -> None:
        series, activity = self.results.get("series"), self.results.get("activity")
        importance, (x, y) = self.results.get("gradients").mean.sum(axis=0), self.places.T.copy()
        tips = [
            f"{name}\nMean response {digits(response)}\nImportance {digits(used)}"
            for name, response, used in zip(series.names, activity.response.mean(axis=0), importance)
        ]
        self.glyphs.show(x, y, marks.feature_colours(series), tips, series.names)
        ring, direction = np.array([(each.place.ring, each.place.direction) for each in series.features]).T
        away = ring >= 0
        self.cores.show(x[away], y[away], 4 + 8 * ring[away] / max(ring.max(), 1))
        self.strokes.show(x[away], y[away], np.radians(90 - 45 * direction[away]))
        chips = slice(None if named else 0)
        self.chips.show(x[chips], y[chips], [shortened(name, 14) for name in series.names[chips]])
        low, high = (digits(edge) for edge in activity.edges[[0, -1]])
        across = [CURVES[0], np.mean(CURVES), CURVES[1]]
        self.scale.show(
            across, [self.height - 10] * 3, [low, "Activation", high], ["left", "center", "right"]
        )

    def follow(self) -> None:
        series, clusters, picked = self.results.get("series"), self.results.get("clusters"), self.selection
        lit = np.isin(series.names, picked.features)
        feature = int(lit.argmax()) if lit.sum() == 1 else None
        active = {("Features", label) for label in clusters.features[lit].tolist()}
        active |= {("Units", picked.unit_cluster)} & set(self.rows)
        self.halos.show(*self.places[lit].T.copy())
        for (side, label), (top, bottom) in self.rows.items():
            left, right = GLYPHS if side == "Features" else (1, LINKS)
            members = np.flatnonzero((clusters.features if side == "Features" else clusters.units) == label)
            self.frames.add(
                left, right - 1, top, bottom, theme.SELECTED if (side, label) in active else theme.GREY
            )
            heading = f"{marks.cluster_name(side, label)} ({len(members):,})"
            if side == "Units":
                self._add_distribution(members, feature, heading, top + HEADING, bottom - 1)
                if feature is not None:
                    heading += f": {digits(self.results.get('activity').response[members, feature].mean())}"
            self.headings.add(left + 8, top + 11, heading)
        strongest = self._add_links(active)
        for layer in (self.frames, self.headings, self.areas, self.curves, self.links):
            layer.flush()
        self.feature.offer(series.names, picked.feature)
        whole = next(iter(active)) if len(active) == 1 and feature is None else None
        self.cluster.offer({marks.cluster_name(*key): key for key in self.rows}, whole)
        self._explain(feature, strongest)

    def _add_distribution(
        self, units: np.ndarray, feature: int | None, name: str, top: float, base: float
    ) -> None:
        activity, cases = self.results.get("activity"), self.selection.cases
        whole, curves = activity.distribution(units)[0], []
        if feature is not None:
            split = activity.distribution(units, feature)
            curves = [(*group, shares) for group, shares in zip(GROUPS.items(), split) if shares.any()]
        elif cases is not None:
            curves = [("selected cases", theme.SELECTED, activity.distribution(units, cases=cases)[0])]
        x, peak = np.linspace(*CURVES, len(whole)), max([whole.max(), *(each[2].max() for each in curves)])
        outline = base - (base - top) * np.r_[0, whole, 0] / peak
        self.areas.add(np.r_[x[0], x, x[-1]], outline, f"{name}\nHow often each activation occurs")
        for group, colour, shares in curves:
            self.curves.add(
                x, base - (base - top) * shares / peak, colour, f"{name}\nActivations for: {group}"
            )

    def _add_links(self, active: set[tuple[str, int]]) -> float:
        means = self.results.get("clusters").links(self.results.get("activity").response)
        strongest, along = means.max(initial=0), np.linspace(0, 1, 16)
        for (units, features), mean in sorted(np.ndenumerate(means), key=lambda link: link[1]):
            ends = ("Units", units), ("Features", features)
            start, end = (np.mean(self.rows[each]) for each in ends)
            lit, share = bool(active.intersection(ends)), mean / strongest
            self.links.add(
                LINKS + (GLYPHS[0] - LINKS) * along,
                start + (end - start) * along**2 * (3 - 2 * along),
                WIDEST_LINK * share,
                theme.SELECTED if lit else theme.BLUE,
                0.75 if lit else 0.05 if active else 0.06 + 0.5 * share**3,
                f"Units {units} and features {features}\nMean response {mean:.2f}",
            )
        return strongest

    def _explain(self, feature: int | None, strongest: float) -> None:
        series, activity = self.results.get("series"), self.results.get("activity")
        entries = marks.type_legend(series, range(len(series.features)))
        if self.ringed:
            entries.append(
                "stroke: direction, north up; inner square: larger is further, and none is the target site"
            )
        entries.append(f"link width: mean response, from 0 to {strongest:.2f} (correlation, not use)")
        curves: list[Any] = []
        if feature is not None:
            lower, upper = (digits(value, 3) for value in activity.quartiles[:, feature])
            ranges = [f"below {lower}", f"{lower} to {upper}", f"above {upper}"]
            curves = [
                swatch(colour, f"{words} ({count(size, 'state')})")
                for colour, words, size in zip(GROUPS.values(), ranges, activity.sizes[:, feature])
            ]
            curves.append("after each colon: those units' response to it")
        elif self.selection.cases is not None:
            curves = [swatch(theme.SELECTED, "activations in the selected cases")]
        self.legend.say(legend(*curves) + legend(*entries))

    def _pick_cluster(self, key: tuple[str, int] | None) -> None:
        if key and key[0] == "Features":
            names, labels = self.results.get("series").names, self.results.get("clusters").features
            self.selection.highlight([names[feature] for feature in np.flatnonzero(labels == key[1])])
        else:
            label = key[1] if key and key[1] != self.selection.unit_cluster else None
            self.selection.param.update(features=(), unit_cluster=label)

    def _tapped(self, x: float, y: float) -> None:
        reach = 150 if len(self.chips.source.data["x"]) else 15
        across, down = ([x, y] - self.places).T
        if len(hit := np.flatnonzero((across > -15) & (across < reach) & (np.abs(down) < LINE / 2))):
            return self.selection.highlight([self.results.get("series").names[hit[0]]])
        side = "Features" if x >= GLYPHS[0] else "Units" if x <= LINKS else None
        self._pick_cluster(next((k for k, (a, b) in self.rows.items() if k[0] == side and a <= y <= b), None))
