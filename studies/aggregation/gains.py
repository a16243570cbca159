#!/usr/bin/env python3
"""INARouting's and AggTree's claims: gains in mean completion time, over random placements.

The abstracts name neither baselines nor sizes, so both are ours. Links and adders have 200 Gb/s.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

CASES = [
    ("leaf-spine:leaves=4,spines=2,hosts=8", 4, 7),
    ("leaf-spine:leaves=8,spines=8,hosts=8", 1, 7),
    ("leaf-spine:leaves=8,spines=8,hosts=8", 8, 7),
    ("leaf-spine:leaves=16,spines=8,hosts=16", 8, 15),
    ("fat-tree:k=4,oversubscription=4", 1, 7),
    ("fat-tree:k=4,oversubscription=4", 8, 7),
    ("fat-tree:k=8", 8, 15),
]
BASELINES = ["none", "atp", "switchml", "grid"]
TREES = ["aggtree", "relax", "fast", "opt"]


def study(options: argparse.Namespace, topology: str, jobs: int, workers: int) -> None:
    times: dict[str, list[float]] = {method: [] for method in BASELINES + TREES}
    proved = 0
    speedups = []
    for seed in range(1, options.seeds + 1):
        totals, seconds = {}, {}
        for method, own in times.items():
            start = time.perf_counter()
            limit = ["--set", f"time_limit={options.time_limit}"] if method == "opt" else []
            plan = json.loads(subprocess.check_output(
                [options.closwork, "aggregate", "--json",
                 "--jobs", f"random:jobs={jobs},workers={workers}",
                 "--topology", f"{topology},rate=200G", "--method", method, "--seed", str(seed),
                 *limit]))
            seconds[method] = time.perf_counter() - start
            own.append(plan["mean_completion_ns"])
            totals[method] = plan["total_gbps"]["equal_share"]
            proved += method == "opt" and plan["optimal"]
        if max(totals[method] for method in TREES) > totals["opt"] * (1 + 1e-9):
            raise SystemExit(f"{topology}, seed {seed}: a tree method beats opt: {totals}")
        if seconds["opt"] > 1:
            speedups.append(seconds["opt"] / seconds["relax"])
    best = min(BASELINES, key=lambda method: statistics.mean(times[method]))
    cells = [topology, f"{jobs} x {workers}", f"`{best}`"]
    for method in TREES:
        gains = [1 - own / other for own, other in zip(times[method], times[best])]
        error = statistics.stdev(gains) / len(gains) ** 0.5
        cells.append(f"{statistics.mean(gains):.0%} ({100 * error:.0f})")
    cells += [str(proved), f"{min(speedups):.0f}" if speedups else ""]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--closwork", default=Path(__file__).parents[2] / "build" / "closwork")
    parser.add_argument("--seeds", type=int, default=20, help="at least 2")
    parser.add_argument("--time-limit", default="1s", help="of opt")
    options = parser.parse_args()
    columns = ["topology", "jobs x workers", "best baseline", *(f"`{name}`" for name in TREES),
               "proved", "least `opt` / `relax` time"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for case in CASES:
        study(options, *case)


if __name__ == "__main__":
    main()
