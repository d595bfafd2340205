"""Time the client beside plain REST, taking short turns on one server.

`lifecycle` gives each contender a server and ten seconds of its own, and the machine drifts meanwhile by more than
two of our interfaces differ with one in flight. Here each ratio is taken between turns that ran side by side.
"""

import argparse
import statistics

import uvloop

from benchmarks import registry
from benchmarks.lifecycle import count, counts
from benchmarks.load import Measurement, measure
from benchmarks.report import table
from benchmarks.rig import Rig
from benchmarks.site import Database

PAIRS = [("qhorus-client", "qhorus-rest"), ("qhorus-blocking", "qhorus-threads"), ("qhorus-blocking", "qhorus-rest")]
NAMES = list(dict.fromkeys(name for pair in PAIRS for name in pair))


async def turn(rig: Rig, label: str, in_flight: int) -> Measurement:
    seconds = 0.3 if in_flight == 1 else 1
    async with registry.load(registry.name_of(label))[label].start(rig, in_flight) as lifecycle:
        return await measure(rig, lifecycle, in_flight, seconds, warm_up=seconds / 3)


async def compare(database: Database, in_flight: int, rounds: int) -> list[list[str]]:
    speeds: dict[str, list[float]] = {name: [] for name in NAMES}
    with Rig() as rig:
        for round in range(rounds):
            for name in NAMES[::-1] if round % 2 else NAMES:
                taken = await turn(rig, f"{name}/{database}", in_flight)
                speeds[name].append(1 / taken.p50_ms if in_flight == 1 else taken.per_second)
    rows = []
    for ours, plain in PAIRS:
        low, median, high = statistics.quantiles([a / b for a, b in zip(speeds[ours], speeds[plain], strict=True)])
        rows.append([ours, plain, database, str(in_flight), f"{median:.2f} ({low:.2f}-{high:.2f})"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.turns", description=__doc__)
    parser.add_argument("--database", type=Database, choices=list(Database), help="default: both")
    parser.add_argument("--in-flight", type=counts, default="1,64", metavar="N,...", help="default: %(default)s")
    parser.add_argument("--rounds", type=count, default=30, help="default: %(default)s")
    options = parser.parse_args()
    databases = [options.database] if options.database else list(Database)
    if options.rounds < 2:
        parser.error("quartiles need at least 2 rounds")
    for reason in filter(None, map(Database.missing, databases)):
        parser.error(reason)
    runs = [uvloop.run(compare(each, n, options.rounds)) for n in options.in_flight for each in databases]
    heading = ["Contender", "Beside", "Database", "In flight", "Times as fast: median (quartiles)"]
    print(*table(heading, [row for rows in runs for row in rows]), sep="\n")


if __name__ == "__main__":
    main()
