"""The speed that Qhorus aims for, as ratios to peers measured in the same run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks import registry
from benchmarks.results import Series

PEERS = tuple(name for name in registry.names() if not name.startswith("qhorus-"))
MOST_IN_FLIGHT = 64


@dataclass(frozen=True)
class Target:
    title: str
    ours: tuple[str, ...]
    peers: tuple[str, ...]
    in_flight: Sequence[int]  # each side is taken at its best among these
    times: float
    by_latency: bool = False

    def speed(self, series: Series) -> float:
        return 1 / series.p50_ms.median if self.by_latency else series.per_second.median


TARGETS = (
    Target("lifecycles/s at best", ("qhorus-client", "qhorus-blocking"), PEERS, range(1, MOST_IN_FLIGHT + 1), times=2),
    Target("lifecycles/s at 16", ("qhorus-rest",), ("a2a-sdk",), [16], times=2),
    Target("lifecycles/s at 16", ("qhorus-rest",), ("temporal",), [16], times=4),
    Target("p50 at 1", ("qhorus-rest", "qhorus-client"), ("a2a-sdk", "dbos", "temporal"), [1], 2, by_latency=True),
    Target("p50 at 1", ("qhorus-client", "qhorus-blocking"), ("qhorus-rest",), [1], times=1, by_latency=True),
    Target("p50 at 1", ("qhorus-blocking",), ("qhorus-threads",), [1], times=1, by_latency=True),
    Target("lifecycles/s at 64", ("qhorus-client", "qhorus-blocking"), ("qhorus-rest",), [64], times=2),
    Target("lifecycles/s at 64", ("qhorus-blocking",), ("qhorus-threads",), [64], times=2),
    *(Target(f"lifecycles/s at {n}", ("qhorus-mcp",), ("qhorus-rest",), [n], times=0.5) for n in (1, 16)),
    *(Target(f"lifecycles/s at {n}", ("qhorus-a2a",), ("a2a-sdk",), [n], times=1) for n in (1, 16)),
)


@dataclass(frozen=True)
class Ratio:
    title: str
    ours: str
    peer: str
    times: float  # how many times faster Qhorus is: half the latency is 2
    target: float
    absent_peers: list[str]  # any of these might have been the one to beat


def ratios(results: Sequence[Series]) -> Iterator[Ratio]:
    # A set-up that failed anywhere is compared nowhere: the failed series might have been its best.
    failed = {series.label for series in results if series.errors}
    for target in TARGETS:
        usable = [series for series in results if series.label not in failed and series.in_flight in target.in_flight]
        peers = [series for series in usable if registry.name_of(series.label) in target.peers]
        ours = [series for series in usable if registry.name_of(series.label) in target.ours]
        if not peers:
            continue
        absent = sorted(set(target.peers) - {registry.name_of(series.label) for series in peers})
        for label in dict.fromkeys(series.label for series in ours):
            best = max((series for series in ours if series.label == label), key=target.speed)
            # One of our interfaces is compared with another on the same database.
            store = registry.store_of(label)
            same = [s for s in peers if registry.name_of(s.label) in PEERS or registry.store_of(s.label) == store]
            rival = max(same or peers, key=target.speed)
            times = target.speed(best) / target.speed(rival)
            yield Ratio(target.title, _named(best), _named(rival), times, target.times, absent)


def _named(series: Series) -> str:
    return f"{series.label} at {series.in_flight}"
