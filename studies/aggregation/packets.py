#!/usr/bin/env python3
"""Plans on packets: each job's rate under TINA, against the plan's water-filling rate."""

import argparse
import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

PLACEMENTS = Path(__file__).parent / "placements"
SMALL_TREE = "fat-tree:k=4,oversubscription=4,rate=200G"
# Label, topology, jobs and further options.
CASES = [
    ("leaf-spine 4 x 2, 4 x 7", "leaf-spine:leaves=4,spines=2,hosts=8", "random:jobs=4,workers=7"),
    ("leaf-spine 8 x 8, 8 x 7", "leaf-spine:leaves=8,spines=8,hosts=8", "random:jobs=8,workers=7"),
    ("the same, adders of 40G", "leaf-spine:leaves=8,spines=8,hosts=8", "random:jobs=8,workers=7",
     "--set", "switch_capacity=40G"),
    ("leaf-spine 8 x 2, 8 x 7, adders of 800G", "leaf-spine:leaves=8,spines=2,hosts=8",
     "random:jobs=8,workers=7", "--set", "switch_capacity=800G"),
    ("fat tree k = 4, 8 x 7", "fat-tree:k=4,oversubscription=4", "random:jobs=8,workers=7"),
    ("fat tree k = 8, 8 x 15", "fat-tree:k=8", "random:jobs=8,workers=15"),
    ("the authors' leaf-spine", "leaf-spine:leaves=8,spines=8,hosts=8,rate=200G",
     str(PLACEMENTS / "leaf-spine.yaml")),
    ("the authors' fat tree", SMALL_TREE, str(PLACEMENTS / "fat-tree.yaml")),
]


def simulate(options: argparse.Namespace, case: tuple[str, ...], *more: str) -> list[list[Any]]:
    """The jobs of each seed."""
    _, topology, jobs, *rest = case
    return [json.loads(subprocess.check_output(
        [options.closwork, "aggregate", "--jobs", jobs, "--topology", topology, "--json",
         "--seed", str(seed), "--simulate", "--duration", options.duration, "--threads", "1",
         *rest, *more]))["simulation"]["jobs"] for seed in range(1, options.seeds + 1)]


def agreement(runs: list[list[Any]], model: str = "planned_gbps") -> str:
    errors = [job["gbps"] / job[model] - 1 for jobs in runs for job in jobs]
    return f"{sum(abs(error) <= 0.1 for error in errors)} ({max(errors, key=abs):+.0%})"


def total(runs: list[list[Any]]) -> float:
    return statistics.mean(float(sum(job["gbps"] for job in jobs)) for jobs in runs)


def rates(options: argparse.Namespace) -> None:
    print("| fabric, jobs x workers | jobs | as published | rescored | charged | charged, by marks "
          "| gain of charging |\n" + "|---" * 7 + "|")
    for case in CASES:
        plain = simulate(options, case)
        charged = simulate(options, case, "--set", "charge_results=on")
        marked = simulate(options, case, "--set", "charge_results=on", "--set", "tina.signal=ecn")
        cells = [case[0], str(sum(map(len, plain))), agreement(plain),
                 agreement(plain, "with_results_gbps"), agreement(charged), agreement(marked),
                 f"{total(charged) / total(plain) - 1:+.0%}"]
        print(f"| {' | '.join(cells)} |", flush=True)


def gains(options: argparse.Namespace) -> None:
    """A job's time is its size over its rate, so a run's mean time goes with the mean of 1/rate."""
    baselines, trees = ["none", "atp", "grid"], ["aggtree", "relax", "fast"]
    print("| fabric, jobs x workers | best baseline | " + " | ".join(f"`{name}`" for name in trees)
          + " | `fast`, charged, by time |\n" + "|---" * 6 + "|")
    single = ("leaf-spine 8 x 8, 1 x 7", CASES[1][1], "random:jobs=1,workers=7")
    for case in (single, CASES[0], CASES[1], CASES[4], CASES[5]):
        def times(*more: str) -> list[float]:
            return [statistics.mean(1 / job["gbps"] for job in jobs)
                    for jobs in simulate(options, case, *more)]

        others = {method: times("--method", method) for method in baselines}
        best = min(baselines, key=lambda method: statistics.mean(others[method]))
        cells = [case[0], f"`{best}`"]
        for more in [*(("--method", method) for method in trees),
                     ("--set", "charge_results=on", "--set", "objective=time")]:
            cuts = [1 - own / other for own, other in zip(times(*more), others[best])]
            error = statistics.stdev(cuts) / len(cuts) ** 0.5
            cells.append(f"{statistics.mean(cuts):.0%} ({100 * error:.0f})")
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["rates", "gains"])
    parser.add_argument("--closwork", default=Path(__file__).parents[2] / "build" / "closwork")
    parser.add_argument("--seeds", type=int, default=3, help="at least 2 for gains")
    parser.add_argument("--duration", default="5ms")
    options = parser.parse_args()
    (rates if options.table == "rates" else gains)(options)


if __name__ == "__main__":
    main()
