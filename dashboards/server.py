"""`whyboard serve`."""

import gc
import logging
import os
import signal
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.settings import settings as bokeh_settings
from tornado.web import RequestHandler
from tornado.websocket import WebSocketClosedError

from whyboard.dashboards.access import Access, is_loopback
from whyboard.dashboards.catalogue import Catalogue
from whyboard.dashboards.common.board import dashboard
from whyboard.dashboards.common.shell import material_page
from whyboard.dashboards.common.text import Text
from whyboard.dashboards.gallery import gallery
from whyboard.dashboards.upload import upload_page
from whyboard.dashboards.warming import warming
from whyboard.engines.common.errors import WhyboardError


class Health(RequestHandler):
    """Open to all, and tells nothing."""

    def get(self) -> None:
        self.write("ok")


def open_page(catalogue: Catalogue, access: Access, uploads: bool) -> Any:
    """The page for one browser session."""
    if not access.admits(pn.state.user):
        return material_page("whyboard", [Text("Your account is not allowed here.", "error", margin=24)])
    if uploads and "upload" in pn.state.session_args:
        return upload_page()
    asked = [name.decode(errors="replace") for name in pn.state.session_args.get("spec", [])]
    names = catalogue.names() if catalogue.single else asked
    if not names:
        return gallery(catalogue, uploads)
    try:
        return dashboard(catalogue.entry(names[0]).open()).page(home=None if catalogue.single else "./")
    except WhyboardError as error:
        return gallery(catalogue, uploads, str(error))


def serve(
    paths: Sequence[Path], port: int, access: Access, *, trust: bool, uploads: bool | None, warm: bool
) -> None:
    catalogue = Catalogue(paths, trust)
    uploads = not access.shared if uploads is None else uploads
    logging.getLogger("asyncio").addFilter(_is_news)
    bokeh_settings.perform_document_validation = False  # a walk over every new page, for developers' warnings
    with warming(catalogue.one_of_each_kind() if warm else {}) as begin_warming:

        def session() -> Any:
            # Not before: the first page must not wait for it.
            pn.state.onload(begin_warming.set if warm else lambda: None)
            return open_page(catalogue, access, uploads)

        server = _listen(session, port, access)
        # Bokeh cannot list an IPv6 address among the origins of websockets, so such a server goes by a name.
        name = socket.gethostname() if not is_loopback(access.address) else "localhost"
        host = name if ":" in access.address else access.address
        shown = f" for {access.public_url}" if access.public_url else ""
        print(f"Serving at http://{host}:{server.port}{access.prefix}/ (Ctrl+C stops it){shown}", flush=True)
        if access.shared and not access.oauth and not os.environ.get("WHYBOARD_PASSWORD"):
            print(f"Password: {access.password}", flush=True)
        # Stopping the loop, rather than dying, lets uploads be deleted.
        loop = server.io_loop.asyncio_loop
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: loop.call_soon_threadsafe(loop.stop))
        gc.freeze()
        server.start()
        server.io_loop.start()


def _listen(session: Callable[[], Any], port: int, access: Access) -> Any:
    try:
        server = pn.io.server.get_server(
            {"/": session},
            port=port,
            title="whyboard",
            use_index=False,
            extra_patterns=[("/health", Health)],
            **access.server_options(),
        )
    except OSError as error:
        place = f"{access.address}, port {port}"
        raise WhyboardError(
            f"Cannot listen on {place}: {error.strerror}. Try another --port or --address."
        ) from None
    # Set afterwards, since port 0 stands for one that is not yet known.
    server._tornado.websocket_origins.update(access.origins(server.port))
    return server


def _is_news(record: logging.LogRecord) -> bool:
    """A viewer who closes the tab during an update is no fault."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))
