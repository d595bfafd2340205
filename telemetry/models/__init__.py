from telemetry.models.proof import *  # noqa: F403
from telemetry.models.watchdogs import *  # noqa: F403
