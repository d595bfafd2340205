"""Where alerts go. A destination is stored as its address: `agent:NAME`, `channel:NAME` or a URL."""

import re
from collections.abc import Sequence
from enum import StrEnum
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.crypto import salted_hmac

from messaging.directory import Directory
from messaging.input import names
from messaging.parties import SYSTEM
from messaging.refusals import Invalid, NotFound
from telemetry.delivery import guard, services
from telemetry.models.watchdogs import Watchdog

HELP = (
    "Each is 'agent:NAME', 'channel:NAME', an http(s) URL for a signed webhook, or an Apprise URL such as "
    "'slack://...'. With none, alerts go to the site's QHORUS_ALERT_URL."
)
MOST = 10
URL_CHARS = 2000
# Stands for QHORUS_ALERT_URL, which is read at each attempt and never stored.
SITE = "site"
HIDDEN = "***"


class Kind(StrEnum):
    AGENT = "agent"
    CHANNEL = "channel"
    WEBHOOK = "webhook"
    APPRISE = "apprise"


def of(watchdog: Watchdog) -> list[str]:
    return watchdog.destinations or ([SITE] if settings.QHORUS_ALERT_URL else [])


def kind(address: str) -> Kind:
    scheme, is_url, _ = address.partition("://")
    if is_url or address == SITE:
        return Kind.WEBHOOK if scheme in ("http", "https") else Kind.APPRISE
    return Kind(address.partition(":")[0])


def label(address: str) -> str:
    """What is safe to show. Any part of a URL may be a credential, and a short digest tells two apart."""
    if "://" not in address:
        return address
    host = f"{urlsplit(address).netloc.rpartition('@')[2]}/" if kind(address) == Kind.WEBHOOK else ""
    return f"{address.partition('://')[0]}://{host}{HIDDEN}{salted_hmac(__name__, address).hexdigest()[:8]}"


def labels(watchdog: Watchdog) -> list[str]:
    return [label(address) for address in watchdog.destinations]


def read(directory: Directory, given: object, kept: Sequence[str]) -> list[str]:
    """The label of a destination that the watchdog already has stands for that destination."""
    if not isinstance(given, (list, tuple)) or not all(isinstance(text, str) for text in given):
        raise Invalid(f"must be a list of texts. {HELP}")
    if len(given) > MOST:
        raise Invalid(f"a watchdog may have at most {MOST}.")
    by_label, addresses = {label(address): address for address in kept}, []
    for number, text in enumerate((str(text).strip() for text in given), 1):
        try:
            addresses.append(by_label.get(text) or (_url(text) if "://" in text else _inside(directory, text)))
        except (Invalid, NotFound) as error:
            # By its place, because the text may hold a credential.
            raise Invalid(f"number {number}: {error.detail}") from None
    return list(dict.fromkeys(addresses))


def _inside(directory: Directory, text: str) -> str:
    word, _, name = text.rpartition(":")
    word = word.strip().lower() or Kind.AGENT
    if word not in (Kind.AGENT, Kind.CHANNEL) or not names.NAME.fullmatch(name := name.strip()):
        raise Invalid(f"it is not a destination. {HELP}")
    return f"{word}:{directory.agent(name) if word == Kind.AGENT else directory.channel(SYSTEM, name)}"


def _url(text: str) -> str:
    scheme, _, rest = text.partition("://")
    url = f"{scheme.lower()}://{rest}"
    if len(url) > URL_CHARS or names.CONTROL.search(url) or not re.fullmatch(r"[A-Za-z0-9+.-]+", scheme):
        raise Invalid(f"a URL has a scheme, at most {URL_CHARS:,} characters, and no control character.")
    if HIDDEN in url:
        raise Invalid("it is how a destination is shown, but not one of this watchdog's. Give the whole URL.")
    guard.check_host(_webhook_host(url) if kind(url) == Kind.WEBHOOK else services.host(url))
    return url


def _webhook_host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and " " not in parts.netloc:
            return parts.hostname
    except ValueError:
        pass
    raise Invalid("the URL's host or port cannot be read.")
