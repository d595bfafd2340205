"""What became of requests, and what agents used. Each report is counted afresh, from what its reader can see."""

from telemetry.reports.events import usage
from telemetry.reports.outcomes import obligations

__all__ = ["obligations", "usage"]
