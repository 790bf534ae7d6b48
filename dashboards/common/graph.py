"""The graph that three analyses draw. It is made of Bokeh glyphs, since hv.Graph cannot select both nodes and edges.

One unit of the plot is one pixel at the usual size. Text scales with the zoom, so labels that were laid
out apart stay apart.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import events, models

from whyboard.dashboards.common import graph_geometry as geometry
from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import shortened
from whyboard.engines.common.layout import Layout, lay_out
from whyboard.specs.pairs import Pair

FONT_SIZE = 13
BAR_WIDTH = 56
SCALE_TEXT = """
if (plot.properties.inner_width.is_unset) return
const scale = plot.inner_width / (plot.x_range.end - plot.x_range.start)
if (scale > 0) for (const glyph of glyphs)
    glyph.setv({text_font_size: `${Math.min(size * scale, 15).toFixed(1)}px`}, {sync: false})
"""


@dataclass(frozen=True)
class Node:
    name: str
    tip: str = ""
    label: str | None = None
    colour: str = theme.GREY
    ring: float = 0.0  # the share of a full turn
    bars: tuple[tuple[float, str], ...] = ()  # shares and colours, stacked under the label
    faint: bool = False


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    tip: str = ""
    colour: str = theme.GREY
    width: float = 2.0
    tail: str = "none"  # the mark at the source: "none", "arrow" or "circle"
    head: str = "arrow"
    dashed: bool = False
    faint: bool = False


def _ignore(*_: Any) -> None:
    pass


class Graph:
    """Nodes stay put while their names and tiers do; `tidy` lays them out afresh.

    `on_node` and `on_double` get a node's name, `on_edge` gets (source, target), and `on_nothing` a tap
    elsewhere. `width` is the width in pixels that the plot is expected to have.
    """

    def __init__(
        self,
        height: int = 520,
        width: int = 700,
        *,
        on_node: Callable[[str], Any] = _ignore,
        on_edge: Callable[[Pair], Any] = _ignore,
        on_double: Callable[[str], Any] = _ignore,
        on_nothing: Callable[[], Any] = _ignore,
        toolbar: bool = True,
    ) -> None:
        self._on_node, self._on_edge, self._on_double, self._on_nothing = (
            on_node,
            on_edge,
            on_double,
            on_nothing,
        )
        self._width, self._height = width, height
        self.nodes: Sequence[Node] = []
        self.edges: Sequence[Edge] = []
        self.centres = np.empty((0, 2))
        self._tiers: Mapping[str, Sequence[str]] = {}
        self._arranged: Any = None
        self._layout = Layout(np.empty(0), np.empty(0), {})
        self._curves: dict[tuple[str, str, bool], np.ndarray] = {}
        self._marked: tuple[Collection[str], Collection[Pair]] = (), ()
        self._dark = False
        self.plot = plots.figure(height, match_aspect=True, x_axis_type=None, y_axis_type=None, min_border=2)
        self._add_glyphs()
        if toolbar:
            self._add_tools()
        self.plot.on_event(events.Tap, self._tapped)
        self.plot.on_event(events.DoubleTap, self._double_tapped)
        self.pane = plots.pane(self.plot)

    def show(
        self,
        nodes: Sequence[Node],
        edges: Sequence[Edge],
        dark: bool,
        tiers: Mapping[str, Sequence[str]] | None = None,
        shape: Sequence[Edge] | None = None,
    ) -> None:
        """`edges` come most important first. `tiers` maps a band's label to its nodes, from the top.

        `shape` is the edges to lay out by, if not those drawn: graphs given the same one look alike.
        """
        self.nodes, self.edges, self._dark, self._tiers = nodes, edges, dark, tiers or {}
        self._shape = edges if shape is None else shape
        arranged = [(node.name, node.label) for node in nodes], self._tiers
        if arranged != self._arranged:
            self._arranged = arranged
            self._arrange()
        self._draw_nodes()
        self._draw_edges()
        self.highlight(*self._marked)

    def tidy(self) -> None:
        self._arranged = None
        self.show(self.nodes, self.edges, self._dark, self._tiers, self._shape)

    def highlight(self, nodes: Collection[str] = (), edges: Collection[Pair] = ()) -> None:
        self._marked = nodes, edges
        lines = [self._curve(edge) for edge in self.edges if (edge.source, edge.target) in edges]
        centres = self.centres[[node.name in nodes for node in self.nodes]] if self.nodes else self.centres
        self._write("edge_halos", **_paths(lines))
        self._write(
            "node_halos", x=centres[:, 0], y=centres[:, 1], radius=np.full(len(centres), self._radius + 5)
        )

    @property
    def _radius(self) -> float:
        return 13.0 if len(self.nodes) <= 30 else 10.0 if len(self.nodes) <= 60 else 7.5

    def _label(self, node: Node) -> str:
        return shortened(node.label or node.name, 26 if len(self.nodes) <= 40 else 16)

    def _arrange(self) -> None:
        self._curves, self._place = {}, {node.name: place for place, node in enumerate(self.nodes)}
        if not self.nodes:
            self.centres, self._label_widths = np.empty((0, 2)), np.empty(0)
            return
        least = BAR_WIDTH * any(node.bars for node in self.nodes)
        self._label_widths = np.array(
            [max(geometry.text_width(self._label(n), FONT_SIZE), least) for n in self.nodes]
        )
        # Room on the left for a self-loop, and on the right for the label.
        left = 2 * self._radius + 8
        widths = left + self._radius + 8 + self._label_widths
        tier = {name: number for number, names in enumerate(self._tiers.values()) for name in names}
        tiers = np.array([tier.get(node.name, len(self._tiers)) for node in self.nodes]) if tier else None
        links: dict[bool, list[tuple[int, int]]] = {True: [], False: []}
        for edge in self._shape:
            directed = edge.head == "arrow" and edge.tail != "arrow"
            links[directed].append((self._place[edge.source], self._place[edge.target]))
        # Large graphs get a taller plot, which keeps their labels legible.
        self.plot.height = int(self._height * np.clip(np.sqrt(len(self.nodes) / 50), 1, 1.5))
        canvas = self._width, self.plot.height
        self._layout = lay_out(widths, 2 * self._radius + 22, links[True], canvas, tiers, links[False])
        self.centres = np.column_stack([self._layout.x + left, self._layout.y])
        self._draw_frame(float(self._layout.x.min()), float((self._layout.x + widths).max()))

    def _draw_frame(self, left: float, right: float) -> None:
        bands = {
            label: self._layout.bands[n] for n, label in enumerate(self._tiers) if n in self._layout.bands
        }
        labels = [shortened(label, 18) for label in bands]
        left -= max((geometry.text_width(label, FONT_SIZE) + 10 for label in labels), default=0)
        spare = max(0.75 * self._width - (right - left), 0) / 2
        left, right = left - spare, right + spare
        top, bottom = np.array(list(bands.values())).reshape(-1, 2).T
        sides = {"left": np.full(len(top), left), "right": np.full(len(top), right)}
        self._write("bands", **sides, top=top - 2, bottom=bottom + 2, middle=(top + bottom) / 2, label=labels)
        margin = self._radius + 22  # also for an arc along the outermost row
        heights = [*top, *bottom, self.centres[:, 1].max() + margin, self.centres[:, 1].min() - margin]
        self._write("frame", x=[left, right], y=[min(heights), max(heights)])

    def _draw_nodes(self) -> None:
        (x, y), radius = self.centres.T, np.full(len(self.nodes), self._radius)
        has_bars = np.array([bool(node.bars) for node in self.nodes])
        self._write(
            "nodes",
            x=x,
            y=y,
            radius=0.72 * radius if any(node.ring for node in self.nodes) else radius - 1,
            rim=radius,
            ring_inside=0.76 * radius,
            ring_end=[np.pi / 2 - 2 * np.pi * min(node.ring, 0.9999) for node in self.nodes],
            ring_alpha=[float(node.ring > 0) for node in self.nodes],
            label_x=x + radius + 4,
            label_y=y + 5 * has_bars,
            label=[self._label(node) for node in self.nodes],
            name=[node.name for node in self.nodes],
            colour=[node.colour for node in self.nodes],
            alpha=[0.4 if node.faint else 1.0 for node in self.nodes],
            tip=[node.tip or node.name for node in self.nodes],
        )
        bars: dict[str, list] = {"left": [], "right": [], "y": [], "colour": []}
        for node, (start, level) in zip(self.nodes, self.centres + np.array([self._radius + 4, -7])):
            for share, colour in node.bars:
                for key, value in zip(bars, (start, start + share * BAR_WIDTH, level, colour)):
                    bars[key].append(value)
                start += share * BAR_WIDTH
        self._write("bars", **bars)
        for glyph in self._texts:
            glyph.text_color = theme.ink(self._dark)
        self._texts[0].background_fill_color = theme.paper(self._dark)

    def _curve(self, edge: Edge) -> np.ndarray:
        key = edge.source, edge.target, (edge.target, edge.source) in self._pairs
        if key not in self._curves:
            ends = self._place[edge.source], self._place[edge.target]
            self._curves[key] = geometry.curve(self.centres, *ends, self._radius + 1, key[2])
        return self._curves[key]

    def _draw_edges(self) -> None:
        self._pairs = {(edge.source, edge.target) for edge in self.edges}
        edges = self.edges[::-1]  # the most important on top
        # Many edges are drawn thin and pale, or they would bury the nodes and their labels.
        thinning = float(np.clip(np.sqrt(60 / max(len(edges), 1)), 0.35, 1))
        lines, outlines, marked, fills = [], [], [], []
        for edge in edges:
            line = self._curve(edge)
            size = (
                (geometry.MARK - 2 + edge.width)
                * np.sqrt(thinning)
                * (0.75 if edge.source == edge.target else 1)
            )
            for mark in (edge.head, edge.tail):
                line, outline = geometry.with_mark(line, mark, size)
                line = line[::-1]
                if outline is not None:
                    outlines.append(outline)
                    marked.append(edge)
                    fills.append(edge.colour if mark == "arrow" else theme.paper(self._dark))
            lines.append(line)

        def looks(some: Sequence[Edge]) -> dict[str, list]:
            alphas = [(0.25 if e.faint else 0.95) * thinning for e in some]
            return {"colour": [e.colour for e in some], "alpha": alphas}

        self._write(
            "edges",
            **_paths(lines),
            **looks(edges),
            width=[edge.width * thinning for edge in edges],
            dash=["dashed" if edge.dashed else "solid" for edge in edges],
            source=[edge.source for edge in edges],
            target=[edge.target for edge in edges],
            tip=[edge.tip or f"{edge.source} → {edge.target}" for edge in edges],
        )
        self._write("marks", **_paths(outlines), **looks(marked), fill=fills)

    def _write(self, layer: str, **columns: Any) -> None:
        """Only the columns that differ travel, unless the number of rows does too."""
        old = self._sources[layer].data
        if set(old) != set(columns) or any(len(old[name]) != len(new) for name, new in columns.items()):
            self._sources[layer].data = columns
        elif changed := {name: new for name, new in columns.items() if list(old[name]) != list(new)}:
            old.update(changed)

    def _add_glyphs(self) -> None:
        columns = {
            "frame": "x y",
            "bands": "left right top bottom middle label",
            "edge_halos": "xs ys",
            "node_halos": "x y radius",
            "edges": "xs ys colour alpha width dash tip",
            "marks": "xs ys colour alpha fill",
            "nodes": "x y radius rim ring_inside ring_end ring_alpha label_x label_y label colour alpha tip",
            "bars": "left right y colour",
        }
        self._sources = layers = {
            layer: models.ColumnDataSource({name: [] for name in names.split()}, name=f"graph_{layer}")
            for layer, names in columns.items()
        }
        plot, halo = self.plot, {"color": theme.SELECTED, "alpha": 0.38}
        frame = plot.scatter("x", "y", source=layers["frame"], alpha=0)
        for extent in (plot.x_range, plot.y_range):
            extent.update(renderers=[frame], range_padding=0.02)
        plot.quad(
            left="left",
            right="right",
            top="top",
            bottom="bottom",
            source=layers["bands"],
            color=theme.GREY,
            alpha=0.1,
        )
        plot.multi_line("xs", "ys", source=layers["edge_halos"], line_width=11, line_cap="round", **halo)
        plot.circle("x", "y", "radius", source=layers["node_halos"], **halo)
        plot.multi_line(
            "xs",
            "ys",
            source=layers["edges"],
            color="colour",
            alpha="alpha",
            line_width="width",
            line_dash="dash",
        )
        edge_targets = plot.multi_line("xs", "ys", source=layers["edges"], line_width=10, alpha=0)
        plot.patches(
            "xs", "ys", source=layers["marks"], fill_color="fill", line_color="colour", alpha="alpha"
        )
        nodes = plot.circle("x", "y", "radius", source=layers["nodes"], color="colour", alpha="alpha")
        plot.annular_wedge(
            *("x", "y", "ring_inside", "rim", np.pi / 2, "ring_end"),
            direction="clock",
            source=layers["nodes"],
            fill_color=theme.PURPLE,
            fill_alpha="ring_alpha",
            line_color=None,
        )
        font = {
            "text_font": {"value": theme.FONT},
            "text_font_size": f"{FONT_SIZE}px",
            "text_baseline": "middle",
        }
        labels = plot.text(
            "label_x",
            "label_y",
            "label",
            source=layers["nodes"],
            text_alpha="alpha",
            background_fill_alpha=0.85,
            **font,
        )
        band_labels = plot.text(
            "left", "middle", "label", source=layers["bands"], x_offset=6, text_alpha=0.65, **font
        )
        plot.hbar(
            y="y",
            left="left",
            right="right",
            height=6,
            source=layers["bars"],
            fill_color="colour",
            line_color=None,
        )
        self._texts = [labels.glyph, band_labels.glyph]
        rescale = models.CustomJS(
            args={"plot": plot, "glyphs": self._texts, "size": FONT_SIZE}, code=SCALE_TEXT
        )
        plot.js_on_change("inner_width", rescale)
        plot.x_range.js_on_change("start", rescale)
        plot.x_range.js_on_change("end", rescale)
        plots.hover(plot, nodes)
        plots.hover(plot, edge_targets, line_policy="interp", attachment="below")

    def _add_tools(self) -> None:
        pan = models.PanTool(visible=False)
        wheel = models.WheelZoomTool(visible=False, modifiers={"ctrl": True}, zoom_on_axis=False)
        self.plot.add_tools(
            pan, wheel, models.ZoomInTool(factor=0.25), models.ZoomOutTool(factor=0.25), models.ResetTool()
        )
        self.plot.toolbar.update(active_drag=pan, active_scroll=wheel, autohide=False)
        self.plot.toolbar_inner = False

    def node_at(self, x: float, y: float) -> str | None:
        """The node whose disc or label holds the point."""
        if not self.nodes:
            return None
        right, up = (np.array([x, y]) - self.centres).T
        on_disc = np.hypot(right, up) <= self._radius + 2
        on_label = (right > 0) & (right < self._radius + 0.9 * self._label_widths) & (np.abs(up) < 8)
        hits = np.flatnonzero(on_disc if on_disc.any() else on_label)
        return self.nodes[hits[0]].name if len(hits) else None

    def _tapped(self, event: Any) -> None:
        point = np.array([event.x, event.y])
        gaps = [geometry.distance_to_line(self._curve(edge), point) for edge in self.edges]
        if (name := self.node_at(*point)) is not None:
            self._on_node(name)
        elif min(gaps, default=np.inf) <= 8:
            edge = self.edges[int(np.argmin(gaps))]
            self._on_edge((edge.source, edge.target))
        else:
            self._on_nothing()

    def _double_tapped(self, event: Any) -> None:
        if (name := self.node_at(event.x, event.y)) is not None:
            self._on_double(name)


def _paths(lines: Sequence[np.ndarray]) -> dict[str, list]:
    # Plain lists: each small array would travel as a message part of its own.
    return {key: [line[:, axis].round(1).tolist() for line in lines] for axis, key in enumerate(("xs", "ys"))}
