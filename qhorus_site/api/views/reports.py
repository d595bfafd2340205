from functools import partial

from django.urls import path

from messaging.db.threads import FairThreads
from messaging.parties import Party
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.wire.reports import Scope
from telemetry import reports
from telemetry.reports.events import TelemetryReport
from telemetry.reports.outcomes import ObligationsReport

# Apart from the readers, so that inboxes and waits never queue behind a long count.
count = FairThreads("report", 2)


class Obligations(Endpoint):
    @call(ObligationsReport, Scope)
    async def get(self, party: Party) -> ObligationsReport:
        """What became of the requests made in a period, counted from chains."""
        return await count(partial(reports.obligations, party, **self.query))


class Telemetry(Endpoint):
    @call(TelemetryReport, Scope)
    async def get(self, party: Party) -> TelemetryReport:
        """The tokens and tools that EVENTs reported in a period, and each agent's latest context use."""
        return await count(partial(reports.usage, party, **self.query))


calls = [path("reports/obligations", Obligations.as_view()), path("reports/telemetry", Telemetry.as_view())]
