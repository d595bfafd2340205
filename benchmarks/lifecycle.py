"""Time Qhorus and its peers on the same job, side by side.

In one lifecycle a requester submits 200 bytes, a worker takes the job and marks it started, completes it with
200 bytes, and the requester has the result. Every step is durable. Only ratios within one run carry over to
another machine. The exit status is 1 if any measurement failed, or if nothing could run.
"""

import argparse
import math
import signal
import sys
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import machine, registry, targets
from benchmarks.driver import measure_in_fresh_process
from benchmarks.registry import Setup
from benchmarks.report import Report
from benchmarks.results import Series
from benchmarks.rig import BenchmarkError


def choose(wanted: list[str]) -> tuple[dict[str, Setup], dict[str, str]]:
    """Sort names and labels into the set-ups that can run, and the reasons why the others cannot."""
    ready, not_run = {}, {}
    for choice in wanted:
        name = registry.name_of(choice)
        if name not in registry.names():
            raise BenchmarkError(f"no contender {name!r}; there are {', '.join(registry.names())}")
        try:
            setups = registry.load(name)
        except ImportError as error:
            if (error.name or "").startswith(f"{__package__}."):
                raise  # a fault of ours, which no install would mend
            not_run[choice] = f"`pip install -r benchmarks/requirements.txt` ({error})"
            continue
        if choice != name and choice not in setups:
            raise BenchmarkError(f"no set-up {choice!r}; there are {', '.join(setups)}")
        for label in setups if choice == name else [choice]:
            if reason := setups[label].missing():
                not_run[label] = reason
            else:
                ready[label] = setups[label]
    return ready, not_run


def run(labels: list[str], in_flight: list[int], rounds: int, seconds: float) -> list[Series]:
    results = [Series(label, number) for number in in_flight for label in labels]
    # Interleaved, and reversed in every other round, so that a machine that drifts treats all alike.
    schedule = [series for turn in range(rounds) for series in (results[::-1] if turn % 2 else results)]
    for position, series in enumerate(schedule, 1):
        step = f"[{position}/{len(schedule)}] {series.label} at {series.in_flight}"
        try:
            measurement = measure_in_fresh_process(series.label, series.in_flight, seconds)
        except BenchmarkError as error:
            series.errors.append(str(error))
            print(f"{step}: FAILED: {error}", file=sys.stderr)
        else:
            series.rounds.append(measurement)
            print(f"{step}: {measurement.per_second:.0f}/s, p50 {measurement.p50_ms:.1f} ms", file=sys.stderr)
    return results


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def counts(text: str) -> list[int]:
    return sorted({count(part) for part in text.split(",")})


def duration(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.lifecycle", description=__doc__)
    parser.add_argument(
        "--only",
        default=",".join(registry.names()),
        metavar="NAME,...",
        help="contenders, or single set-ups such as qhorus-rest/sqlite (default: %(default)s)",
    )
    parser.add_argument("--in-flight", type=counts, default="1,16,64", metavar="N,...", help="default: %(default)s")
    parser.add_argument("--rounds", type=count, default=3, help="default: %(default)s")
    # Long enough to include the cost of a checkpoint, which beat signs every 10 s.
    parser.add_argument("--seconds", type=duration, default=10, help="timed in each round (default: %(default)s)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every round's figures here")
    return parser


def main() -> int:
    parser = build_parser()
    options = parser.parse_args()
    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"cannot write {options.json}")  # now, not after all the measuring
    try:
        setups, not_run = choose(options.only.split(","))
    except BenchmarkError as error:
        parser.error(str(error))
    for label, reason in not_run.items():
        print(f"NOT RUN {label}: {reason}", file=sys.stderr)
    if not setups:
        return 1

    started_at = datetime.now(UTC).isoformat(timespec="seconds")
    host = machine.describe(setups)
    results = run(list(setups), options.in_flight, options.rounds, options.seconds)
    report = Report(started_at, options.rounds, options.seconds, host, results, list(targets.ratios(results)), not_run)
    print(report.as_text())
    if options.json:
        options.json.write_text(report.as_json())
    return 1 if any(series.errors for series in results) else 0


if __name__ == "__main__":
    # Unwind on these too, so that the current driver stops its servers.
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
