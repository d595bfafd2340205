"""Where alerts may go."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network

from qhorus_site.settings.environment import setting


def _apprise_url(text: str) -> str:
    # Only its shape: loading Apprise would slow every start.
    if not re.match(r"[A-Za-z0-9+.-]+://", text):
        raise ValueError("it must be an Apprise URL, such as slack://TOKEN_A/TOKEN_B/TOKEN_C.")
    return text


def _networks(text: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(network, strict=False) for network in text.replace(",", " ").split()]
    except ValueError as error:
        raise ValueError(f"{error}. Give addresses or networks, such as 127.0.0.1,10.0.0.0/8.") from None


QHORUS_ALERT_URL = setting("QHORUS_ALERT_URL", _apprise_url, "")
QHORUS_ALERT_ALLOWED_NETWORKS = setting("QHORUS_ALERT_ALLOWED_NETWORKS", _networks, _networks(""))
