"""Reads the environment. A variable that is set but empty counts as unset."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured

from messaging.refusals import Refusal

T = TypeVar("T")
D = TypeVar("D")


def setting(name: str, parse: Callable[[str], T], default: D) -> T | D:
    text = os.environ.get(name, "").strip()
    try:
        return parse(text) if text else default
    except (Refusal, ValueError, OSError) as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None


DATA_DIR = setting("QHORUS_DATA_DIR", Path, Path(".qhorus")).expanduser().resolve()
