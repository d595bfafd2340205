"""A webhook, signed as Standard Webhooks specifies."""

from datetime import UTC, datetime

import msgspec

from telemetry.delivery.guard import NotDelivered
from telemetry.models.watchdogs import Delivery

CONNECT_SECONDS = 5


def send(delivery: Delivery) -> None:
    # Loaded when first used, so that a server starts sooner.
    import requests
    from standardwebhooks import Webhook

    id, now, body = f"msg_{delivery.key.hex}", datetime.now(UTC), msgspec.json.encode(delivery.payload)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Qhorus",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(delivery.secret).sign(id, now, body.decode()),
    }
    try:
        # The guard bounds the time, and `stream` leaves the answer's body unread.
        with requests.post(
            delivery.address, body, headers=headers, timeout=(CONNECT_SECONDS, None), allow_redirects=False, stream=True
        ) as response:
            status = response.status_code
    except requests.RequestException as error:
        raise NotDelivered(f"The receiver could not be reached: {_cause(error)}.") from None
    if not 200 <= status < 300:
        raise NotDelivered(f"The receiver answered {status}.")


def _cause(error: BaseException) -> str:
    """The outer errors quote the URL."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or type(error).__name__
