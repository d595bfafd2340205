"""Draws docs/images/lifecycle.svg from the file that `lifecycle --json` wrote."""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.rig import ROOT

OURS, THEIRS = "#4f52d9", "#9aa1b2"


def draw(axes: Axes, results: list[dict[str, Any]], figure: str, title: str, digits: int, best_is_high: bool) -> None:
    rounds = [(series["label"], [each[figure] for each in series["rounds"]]) for series in results]
    # Worst first, so that each contender keeps its best series.
    best = dict(sorted(rounds, key=lambda pair: statistics.median(pair[1]), reverse=not best_is_high))
    labels = sorted(best, key=lambda label: statistics.median(best[label]), reverse=not best_is_high)
    medians = [statistics.median(best[label]) for label in labels]
    spread = [[abs(end(best[label]) - m) for label, m in zip(labels, medians, strict=True)] for end in (min, max)]
    colours = [OURS if label.startswith("qhorus") else THEIRS for label in labels]
    axes.bar_label(axes.barh(labels, medians, xerr=spread, color=colours), fmt=f"{{:,.{digits}f}}", padding=4)
    axes.set_title(title, loc="left")
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.margins(x=0.15)
    axes.spines[:].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plot", description=__doc__)
    parser.add_argument("json", type=Path)
    results = [series for series in json.loads(parser.parse_args().json.read_text())["results"] if not series["errors"]]
    figure = Figure((11, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw(left, results, "per_second", "Lifecycles a second, at each one's best concurrency", 0, True)
    draw(right, [s for s in results if s["in_flight"] == 1], "p50_ms", "One in flight, median ms", 1, False)
    with rc_context({"svg.hashsalt": "qhorus"}):
        figure.savefig(ROOT / "docs/images/lifecycle.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
