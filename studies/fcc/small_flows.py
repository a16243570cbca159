#!/usr/bin/env python3
"""small_flows.py DIR: F3's figures, from the folder of load.yaml run with --keep-flows.

Each is a mean over the seeds with its 95% interval. The gain is FCC's over the row, paired by seed.
"""
import csv
import json
import math
import statistics
import sys
from collections import defaultdict
from pathlib import Path

SMALL = 100_000
# Student's t at 97.5%, by degrees of freedom from 1. More seeds take the last, which errs wide.
T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228]


def figures(run: Path) -> tuple[float, float]:
    """The p99 slowdown of the small flows, and the mean slowdown of the others."""
    with (run / "flows.csv").open(newline="") as file:
        flows = [(int(row["bytes"]), float(row["slowdown"])) for row in csv.DictReader(file)]
    small = sorted(slowdown for size, slowdown in flows if size < SMALL)
    large = [slowdown for size, slowdown in flows if size >= SMALL]
    return small[math.ceil(0.99 * len(small)) - 1], statistics.fmean(large)


def interval(values: list[float], digits: int) -> str:
    mean = f"{statistics.fmean(values):.{digits}f}"
    if len(values) < 2:
        return mean
    margin = T[min(len(values) - 1, len(T)) - 1] * statistics.stdev(values) / math.sqrt(len(values))
    return f"{mean} ±{margin:.{digits}f}"


def show(folder: Path) -> None:
    sweep = json.loads((folder / "sweep.json").read_text())
    cells: dict[tuple[str, ...], dict[int, tuple[float, float]]] = defaultdict(dict)
    for run in sweep["runs"]:
        if run["status"] != "complete":
            sys.exit(f"run {run['run']} is {run['status']}; finish the sweep first")
        cells[tuple(run["values"])][run["seed"]] = figures(folder / "runs" / run["run"])
    print("load,scheme,small_p99,fcc_gain_percent,large_mean")
    for (load, scheme), seeds in cells.items():
        gains = [100 * (1 - cells[load, "fcc"][seed][0] / own[0]) for seed, own in seeds.items()]
        print(load, scheme, interval([own[0] for own in seeds.values()], 2), interval(gains, 0),
              interval([own[1] for own in seeds.values()], 2), sep=",")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        show(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}; give a sweep made with --keep-flows")


if __name__ == "__main__":
    main()
