"""`whyboard serve`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import panel as pn
from tornado.websocket import WebSocketClosedError

from whyboard.dashboards.catalogue import Catalogue
from whyboard.dashboards.common.board import dashboard
from whyboard.dashboards.gallery import gallery
from whyboard.engines.common.errors import WhyboardError


def open_page(catalogue: Catalogue) -> Any:
    """The page for one browser session."""
    asked = [name.decode(errors="replace") for name in pn.state.session_args.get("spec", [])]
    names = catalogue.names() if catalogue.single else asked
    if not names:
        return gallery(catalogue)
    try:
        return dashboard(catalogue.entry(names[0]).open()).page(home=None if catalogue.single else "?")
    except WhyboardError as error:
        return gallery(catalogue, str(error))


def _is_news(record: logging.LogRecord) -> bool:
    """A viewer who closes the tab during an update is no fault."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def serve(paths: Sequence[Path], port: int, trust: bool) -> None:
    catalogue = Catalogue(paths, trust)
    logging.getLogger("asyncio").addFilter(_is_news)
    try:
        server = pn.serve(
            {"/": lambda: open_page(catalogue)},
            address="127.0.0.1",
            port=port,
            websocket_origin=None,
            show=False,
            start=False,
            verbose=False,
            use_index=False,
        )
    except OSError as error:
        raise WhyboardError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    print(f"Serving at http://127.0.0.1:{server.port}/ (Ctrl+C stops it)", flush=True)
    server.start()
    server.run_until_shutdown()
