"""Handing a file to the viewer's browser."""

import base64
from importlib.resources import files

from panel.custom import JSComponent


def asset(*names: str) -> str:
    return "\n".join(
        files("whyboard.dashboards").joinpath("assets", name).read_text("utf-8") for name in names
    )


class Downloads(JSComponent):
    """Shows nothing, but must be on the page."""

    _esm = asset("download.js", "downloads.js")

    def send(self, name: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        self._send_msg({"name": name, "content": base64.b64encode(data).decode()})
