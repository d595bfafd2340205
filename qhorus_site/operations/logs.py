"""One line an event, with the agent and the conversation, and with neither a key nor what an agent wrote."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from django.db import OperationalError

from messaging.parties import caller

KEY = re.compile(r"(qh_[0-9a-f]{12}_)[0-9a-f]+", re.IGNORECASE)
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# These speak of the machine. Any other exception's text may quote a message, so only its type and place are shown.
EXPLAINED = (OperationalError, OSError, ImportError)


class Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        facts = {"agent": getattr(record, "agent", caller.get()), "correlation_id": vars(record).get("correlation_id")}
        labels = [f"{name}={json.dumps(value)}" for name, value in facts.items() if value]
        lines = [" ".join([time, record.levelname, record.name, *labels, record.getMessage().rstrip()])]
        if record.exc_info and record.exc_info[1]:
            lines += [f"  {line}" for line in _trace(record.exc_info[1])]
        text = "\n".join(CONTROL.sub(lambda found: repr(found[0])[1:-1], line) for line in lines)
        return KEY.sub(r"\1...", text)


def _trace(error: BaseException) -> list[str]:
    chain: list[BaseException] = [error]
    for link in chain:
        causes = link.exceptions if isinstance(link, BaseExceptionGroup) else [link.__cause__ or link.__context__]
        chain += [cause for cause in causes if cause and cause not in chain]
    lines = []
    for link in reversed(chain):
        lines += "".join(traceback.format_tb(link.__traceback__)).splitlines()
        name = f"{type(link).__module__}.{type(link).__qualname__}".removeprefix("builtins.")
        lines.append(f"{name}: {link}" if isinstance(link, EXPLAINED) else name)
    return lines
