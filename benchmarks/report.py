"""A finished run, as text for people and as JSON for plots."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from benchmarks.machine import Machine
from benchmarks.results import Series, Spread
from benchmarks.targets import Ratio

# With more than this busy elsewhere, the ratios are in doubt as well as the figures.
NOISY_CORES = 0.25
ROLES = ("driver", "server", "worker", "database")


@dataclass(frozen=True)
class Report:
    started_at: str
    rounds: int
    seconds: float
    machine: Machine
    results: list[Series]
    ratios: list[Ratio]
    not_run: dict[str, str]

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    def as_text(self) -> str:
        sections = [
            _machine(self.machine),
            [f"Median (min-max) of {self.rounds} x {self.seconds:g} s, started {self.started_at}"],
            _speed_table(self.results),
            _cpu_table(self.results),
            _ratio_table(self.ratios),
            [f"NOT RUN {label}: {reason}" for label, reason in self.not_run.items()],
            _warnings(self.machine, self.results),
            [f"FAILED {one.label} at {one.in_flight}: {error}" for one in self.results for error in one.errors],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _machine(machine: Machine) -> list[str]:
    return [
        f"Machine: {machine.cores} cores of {machine.processor}, {machine.memory_gib:.0f} GiB, {machine.system}",
        f"Disk flush: {machine.flush_microseconds:.0f} µs (median, to append 4 KiB and fsync)",
        "PostgreSQL: " + (", ".join(f"{name} {value}" for name, value in machine.postgres.items()) or "not used"),
        "Versions: " + ", ".join(f"{name} {value}" for name, value in machine.versions.items()),
    ]


def _speed_table(results: Sequence[Series]) -> list[str]:
    rows = []
    for series in results:
        if series.errors:
            figures = ["FAILED"] * 3  # the median of the rounds that passed would hide the one that did not
        else:
            figures = [_cell(series.per_second, 0), _cell(series.p50_ms, 1), _cell(series.p99_ms, 1)]
        rows.append([series.label, str(series.in_flight), *figures])
    return table(["Contender", "In flight", "Lifecycles/s", "p50 ms", "p99 ms"], rows)


def _cpu_table(results: Sequence[Series]) -> list[str]:
    sound = [series for series in results if not series.errors]
    roles = list(dict.fromkeys([*ROLES, *(role for series in sound for role in series.rounds[0].cpu_ms)]))
    rows = []
    for series in sound:
        by_role = [_cell(series.cpu_ms(role), 2) if role in series.rounds[0].cpu_ms else "-" for role in roles]
        total = series.spread(lambda measurement: sum(measurement.cpu_ms.values()))
        rows.append([series.label, str(series.in_flight), *by_role, _cell(total, 2)])
    return table(["CPU ms a lifecycle", "In flight", *roles, "total"], rows)


def _ratio_table(ratios: Sequence[Ratio]) -> list[str]:
    rows = []
    for ratio in ratios:
        verdict = "met" if ratio.times >= ratio.target else "MISSED"
        if ratio.absent_peers:
            verdict += f", without {', '.join(ratio.absent_peers)}"
        rows.append([ratio.title, ratio.ours, ratio.peer, f"{ratio.times:.2f}", f"{ratio.target:g}", verdict])
    return table(["Ratio of medians", "Qhorus", "Peer", "Times faster", "Target", "Verdict"], rows)


def _warnings(machine: Machine, results: Sequence[Series]) -> list[str]:
    warnings = [
        f"WARNING PostgreSQL has {name} off, so figures on it are not for durable commits"
        for name, value in machine.postgres.items()
        if value == "off"
    ]
    noise = [measurement.other_cores for series in results for measurement in series.rounds]
    if noisy := [cores for cores in noise if cores > NOISY_CORES]:
        warnings.append(f"WARNING other work used up to {max(noisy):.1f} cores in {len(noisy)} of {len(noise)} runs")
    return warnings


def _cell(spread: Spread, decimals: int) -> str:
    return f"{spread.median:.{decimals}f} ({spread.low:.{decimals}f}-{spread.high:.{decimals}f})"


def table(heading: list[str], rows: list[list[str]]) -> list[str]:
    """Markdown, padded to read well in a terminal too."""
    if not rows:
        return []
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in (heading, rule, *rows)]
