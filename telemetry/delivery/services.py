"""Slack, email, PagerDuty and the rest, through Apprise. It is large, so it is loaded only when used."""

import logging
from contextvars import ContextVar
from typing import Any
from urllib.parse import parse_qs, urlencode

from messaging.refusals import Invalid
from telemetry.delivery import wording
from telemetry.delivery.guard import NotDelivered
from telemetry.models.watchdogs import AlertState

UNREADABLE = "Apprise knows no such service, or the URL lacks something that it needs, or names a file."

# Apprise logs a URL that it cannot read, credentials and all.
_reading_url = ContextVar("reading_url", default=False)
logging.getLogger("apprise").addFilter(lambda record: not _reading_url.get())


def host(url: str) -> str:
    if (service := _service(url, trusted=False)) is None:
        raise Invalid(UNREADABLE)
    return service.host or ""


def send(url: str, alert: wording.Payload, trusted: bool) -> None:
    if (service := _service(_as_incident(url, alert), trusted)) is None:
        raise NotDelivered(UNREADABLE)
    # The service itself, as `Apprise.notify` would move to a thread of a pool that slow receivers can fill.
    if not service.notify(
        title=wording.title(alert),
        body="\n".join(filter(None, (wording.text(alert), alert["url"]))),
        notify_type="success" if alert["state"] == AlertState.RESOLVED else "failure",
        # So that it is escaped for services that read HTML or markup.
        body_format="text",
    ):
        raise NotDelivered(f"{service.service_name} could not be reached, or refused it. The log has its answer.")


def _service(url: str, trusted: bool) -> Any:
    from apprise import Apprise, AppriseAsset

    # A URL can name a file to send as a template.
    asset = AppriseAsset(app_id="Qhorus", app_desc="Qhorus", reject_path=None if trusted else "*")
    token = _reading_url.set(True)
    try:
        return Apprise.instantiate(url, asset)
    finally:
        _reading_url.reset(token)


def _as_incident(url: str, alert: wording.Payload) -> str:
    """Makes a recovery resolve the PagerDuty incident that its alert opened. By default it would open another."""
    if not url.lower().startswith("pagerduty://"):
        return url
    base, _, query = url.partition("?")
    wanted = {"action": "map", "dedup": f"qhorus-{alert['id']}-{alert['fired_at']}"}
    missing = urlencode({name: value for name, value in wanted.items() if name not in parse_qs(query)})
    return f"{base}?{'&'.join(filter(None, (query, missing)))}"
