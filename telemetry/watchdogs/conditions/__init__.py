"""Every module here is a condition. docs/add-a-condition.md shows how to write one."""

from importlib import import_module
from pkgutil import iter_modules

from telemetry.watchdogs.condition import CONDITIONS

__all__ = ["CONDITIONS"]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
