"""Who may reach the server. Anything beyond this machine needs a login, by Panel's own authentication."""

import ipaddress
import os
import secrets
import socket
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import panel as pn
import psutil

from whyboard.engines.common.errors import WhyboardError, unknown


@dataclass(frozen=True)
class Access:
    address: str = "127.0.0.1"
    public_url: str | None = None  # where a proxy shows the server
    login: bool = False
    oauth: str | None = None
    allowed: tuple[str, ...] = ()  # patterns for the users that OAuth may let in
    password: str = field(
        default_factory=lambda: os.environ.get("WHYBOARD_PASSWORD") or secrets.token_urlsafe(15)
    )

    def __post_init__(self) -> None:
        url = urlsplit(self.public_url or "")
        if self.public_url and (url.scheme not in ("http", "https") or not url.hostname):
            raise WhyboardError("--public-url must be a whole address, such as https://lab.example/why.")
        if bool(self.oauth) != bool(self.allowed):
            raise WhyboardError(
                "--oauth and --allow go together: a provider alone would let in all of its users."
            )

    @property
    def shared(self) -> bool:
        return bool(self.login or self.oauth or self.public_url or not is_loopback(self.address))

    @property
    def prefix(self) -> str:
        return urlsplit(self.public_url or "").path.rstrip("/")

    def admits(self, user: str | None) -> bool:
        return not self.oauth or any(fnmatchcase((user or "").lower(), each.lower()) for each in self.allowed)

    def origins(self, port: int) -> set[str]:
        """The hosts whose pages may open a websocket."""
        hosts = {"localhost", "127.0.0.1", self.address}
        if not is_loopback(self.address):
            name = socket.gethostname().lower()
            cards = [each for card in psutil.net_if_addrs().values() for each in card]
            hosts |= {
                name,
                f"{name}.local",
                *(each.address for each in cards if each.family == socket.AF_INET),
            }
        origins = {f"{host}:{port}" for host in hosts if ":" not in host}
        if self.public_url:
            url = urlsplit(self.public_url)
            # Bokeh reads an origin without a port as port 80, whatever its scheme.
            origins.add(f"{url.hostname}:{url.port if url.port not in (None, 443) else 80}")
        return origins

    def server_options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"address": self.address, "prefix": self.prefix}
        if not self.shared:
            return options
        # Panel's own pages fetch logos and fonts from outside.
        page = str(files("whyboard.dashboards").joinpath("assets", "login.html"))
        options |= {"login_template": page, "logout_template": page, "oauth_error_template": page}
        options |= {"cookie_secret": secrets.token_urlsafe(32), "cookie_path": f"{self.prefix}/"}
        options |= {
            "sign_sessions": True,
            "secret_key": secrets.token_bytes(32),
            "use_xheaders": bool(self.public_url),
        }
        return options | (self._oauth_options() if self.oauth else {"basic_auth": {"viewer": self.password}})

    def _oauth_options(self) -> dict[str, Any]:
        from panel.auth import AUTH_PROVIDERS

        if self.oauth not in AUTH_PROVIDERS:
            raise unknown("OAuth provider", self.oauth, AUTH_PROVIDERS)
        if not (pn.config.oauth_key and pn.config.oauth_secret):
            raise WhyboardError("--oauth needs PANEL_OAUTH_KEY and PANEL_OAUTH_SECRET in the environment.")
        return {"oauth_provider": self.oauth, "oauth_redirect_uri": self.public_url}


def is_loopback(address: str) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
