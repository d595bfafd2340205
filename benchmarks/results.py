"""The rounds of one set-up at one concurrency, and their medians."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.load import Measurement


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Series:
    label: str
    in_flight: int
    rounds: list[Measurement] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def spread(self, figure: Callable[[Measurement], float]) -> Spread:
        values = [figure(measurement) for measurement in self.rounds]
        return Spread(statistics.median(values), min(values), max(values))

    @property
    def per_second(self) -> Spread:
        return self.spread(lambda measurement: measurement.per_second)

    @property
    def p50_ms(self) -> Spread:
        return self.spread(lambda measurement: measurement.p50_ms)

    @property
    def p99_ms(self) -> Spread:
        return self.spread(lambda measurement: measurement.p99_ms)

    def cpu_ms(self, role: str) -> Spread:
        return self.spread(lambda measurement: measurement.cpu_ms[role])
