"""One HTML page that opens offline: the findings, the views, the spec and where the results came from."""

import datetime
import os
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import panel as pn
from bokeh.embed import json_item
from bokeh.resources import Resources
from markupsafe import Markup
from panel.io.state import set_curdoc

from whyboard import registry
from whyboard.dashboards.common import theme
from whyboard.dashboards.common.downloads import asset
from whyboard.dashboards.common.table import DataTable, readable
from whyboard.dashboards.common.text import STYLE, Text
from whyboard.engines.common.job import Job
from whyboard.specs.base import Spec
from whyboard.specs.discretion import discreet
from whyboard.specs.files import dumps
from whyboard.specs.fingerprint import fingerprint
from whyboard.specs.gate import sources
from whyboard.specs.wording import count
from whyboard.specs.writing import replacing

MOST_ROWS = 40
LIBRARIES = ("whyboard", "numpy", "pandas", "scipy", "scikit-learn", "numba")


def report(spec: Spec, path: str | os.PathLike, *, rows: bool = False) -> None:
    """Write a report. It holds no individual's rows or identifiers unless `rows` is true."""
    write(render(spec, rows=rows), Path(path))


def write(page: str, path: Path) -> None:
    with replacing(path.expanduser()) as temporary:
        temporary.write_text(page, encoding="utf-8")


def render(spec: Spec, *, rows: bool = False, job: Job | None = None) -> str:
    analysis, results = registry.analysis(spec.kind), spec.results
    findings = results.sentences(job)
    private = [] if rows else [name for name in results.tables if name in spec.pipeline.individual]
    tables = {name: _excerpt(results.table(name, job)) for name in results.tables if name not in private}
    with set_curdoc(None):
        board = analysis.board_class()(spec, live=False)
        board.dark = False
        names = dict.fromkeys(name for page in board.shell.pages for name in board.shell.names_on(page))
        views = [board.views[name] for name in names if board.views[name].in_report]
        shown = [view for view in views if (rows or not view.individual) and view.source(results) is not None]
        board.refresh(shown)
    plots: list[Any] = []
    sections = [(view.title, list(_parts(view.exhibits(), plots))) for view in shown]
    data = sources(spec, spec.values())
    provenance = {
        "Made on": datetime.date.today().isoformat(),
        **{
            f"Fingerprint of {name}": fingerprint(value)
            for name, value in data.items()
            if _is_data(spec, name)
        },
        "Versions": ", ".join(f"{name} {version(name)}" for name in LIBRARIES),
    }
    templates = jinja2.Environment(autoescape=True, trim_blocks=True)
    # Bokeh defines a model where it first occurs, so keys must keep their order.
    templates.policies["json.dumps_kwargs"] = {}
    return templates.from_string(asset("report.html")).render(
        title=spec.title or analysis.title,
        style=Markup(STYLE.replace(":host", "body")),
        border=theme.BORDER,
        library=Markup(Resources(mode="inline", components=["bokeh"]).render_js()),
        findings=findings,
        sections=sections,
        tables=tables,
        withheld=[view.title for view in views if view.individual and not rows]
        + [f"the table {n}" for n in private],
        spec=dumps(
            type(spec),
            {"kind": spec.kind} | (spec.values() if rows else discreet(spec, results, job)) | {"saved": {}},
        ),
        provenance=provenance,
        plots=plots,
    )


def _is_data(spec: Spec, name: str) -> bool:
    return spec.values()[name] != spec.setting(name).default and name != "device"


def _excerpt(table: pd.DataFrame) -> dict[str, Any]:
    status = f"The first {MOST_ROWS} of " * (len(table) > MOST_ROWS) + count(len(table), "row")
    return {"headers": list(table.columns), "rows": readable(table.head(MOST_ROWS)), "status": status}


def _parts(items: Iterable[Any], plots: list[Any]) -> Iterator[Any]:
    """Markup and tables. Each plot leaves a place for itself, and goes into `plots`."""
    for item in items:
        if not item.visible:
            continue
        if isinstance(item, Text) and item.object:
            yield Markup(item.object)
        elif isinstance(item, DataTable):
            yield _excerpt(item.frame)
        elif isinstance(item, pn.pane.Bokeh) and item.object is not None:
            for model in item.object.references():
                # No Python stands behind a report to answer these.
                model._event_callbacks.clear()
                model._callbacks.clear()
            plots.append(json_item(item.object, f"plot-{len(plots)}"))
            # No plot needs Panel's components, whose defaults hold the working folder.
            plots[-1]["doc"].pop("defs", None)
            yield Markup('<div class="plot" id="{}"></div>').format(plots[-1]["target_id"])
        else:
            yield from _parts(getattr(item, "objects", ()), plots)
