"""Names, targets and identifiers."""

import re
from collections.abc import Iterable
from typing import TypeVar

from messaging import limits
from messaging.refusals import Invalid, quote, suggest
from messaging.vocabulary import CAPABILITY, STAFF

W = TypeVar("W", bound=str)

# A name of dots alone could not stand in a URL.
NAME = re.compile(rf"(?!\.+$)[A-Za-z0-9._-]{{1,{limits.NAME_CHARS}}}")
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def name(value: object) -> str:
    if value == "":
        raise Invalid("'' is not a name. If you mean none, leave the field out.")
    if not isinstance(value, str) or not NAME.fullmatch(clean := value.strip()):
        raise Invalid(
            f"{quote(value)} is not a name. Use 1 to {limits.NAME_CHARS} ASCII letters, digits, '.', '_' or '-'."
        )
    return clean


def capability(value: object) -> str:
    """A tag, which may come as a target spells it."""
    return name(value.strip().lower().removeprefix(CAPABILITY) if isinstance(value, str) else value)


def target(value: object) -> str:
    """An agent's name as it was typed, or `staff` or `capability:<tag>` in lower case."""
    if isinstance(value, str) and ":" in value:
        kind, _, tag = value.partition(":")
        if f"{kind.strip().lower()}:" != CAPABILITY:
            raise Invalid(f"{quote(value)} is not a target. Use an agent's name, 'capability:<tag>' or 'staff'.")
        return CAPABILITY + name(tag).lower()
    clean = name(value)
    return STAFF if clean.lower() == STAFF else clean


def identifier(value: object) -> str:
    """A correlation id or an idempotency key: the caller's own text, compared exactly."""
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str) or not 0 < len(clean := value.strip(" ")) <= limits.IDENTIFIER_CHARS:
        raise Invalid(f"{quote(value)} must be text of 1 to {limits.IDENTIFIER_CHARS} characters.")
    if CONTROL.search(clean):
        raise Invalid(f"{quote(value)} holds a control character.")
    return clean


def choice(value: object, choices: Iterable[W]) -> W:
    """One of some fixed words, in any letter case, and with spaces or hyphens for its underscores."""
    wanted = "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else ""
    for word in choices:
        if word.lower() == wanted:
            return word
    raise Invalid(f"{quote(value)} is not one of {', '.join(choices)}.{suggest(wanted, choices)}")


def folded(key: str) -> str:
    """The same for context_window_pct, contextWindowPct and 'Context window pct'."""
    return "".join(filter(str.isalnum, key[:100].lower()))


def flag(value: object) -> bool:
    if isinstance(value, bool):
        return value
    word = str(value).strip().lower() if isinstance(value, (str, int)) else ""
    if word not in ("true", "false", "1", "0", "yes", "no", "on", "off"):
        raise Invalid(f"{quote(value)} must be true or false.")
    return word in ("true", "1", "yes", "on")
