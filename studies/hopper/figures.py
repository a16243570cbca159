#!/usr/bin/env python3
"""The figures of E3 and E5, from the folder of a sweep.

figures.py bins DIR    E5: the best and the worst size bin (h1.yaml, h2.yaml)
figures.py fives DIR   E3: how often a mean of five runs reaches H6 (h6-h7.yaml)
"""
import csv
import random
import sys
from pathlib import Path

Row = dict[str, str]

H6_GAINS = {"slowdown_avg": 0.45, "slowdown_p99": 0.772}
STABLE_FLOWS = 1000
N_DRAWS = 100_000


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def gain(row: Row) -> float:
    return float(row["gain"])


def describe(row: Row) -> str:
    axes = list(row)[:list(row).index("group")]
    return (f"{gain(row):+.1%} ±{100 * (float(row['gain_high']) - gain(row)):.1f}, "
            f"{row['group']} ({row['min_bytes']} to {row['max_bytes']} B, {row['n_flows']} flows), "
            + " ".join(f"{axis}={row[axis]}" for axis in axes))


def show_bins(folder: Path) -> None:
    rows = [row for row in read(folder / "comparison.csv")
            if row["group"] != "all" and row["gain_high"]]
    for metric in H6_GAINS:
        bins = [row for row in rows if row["metric"] == metric]
        clear = [row for row in bins if row["verdict"] in ("lower", "higher")]
        stable = [row for row in clear if int(row["n_flows"]) >= STABLE_FLOWS]
        print(f"{metric}: {len(bins)} bins, {len(clear)} beyond noise, {len(stable)} stable too")
        for name, choose, among in (("best", max, bins), ("best beyond noise", max, clear),
                                    ("best stable", max, stable), ("worst", min, bins)):
            print(f"  {name}: {describe(choose(among, key=gain)) if among else 'none'}")


def show_fives(folder: Path) -> None:
    """The runs of a testbed are not paired, so each scheme draws its own five."""
    rows = [row for row in read(folder / "runs.csv")
            if row["group"] == "all" and row["status"] == "complete"]
    draws = random.Random(1)
    for metric, claim in H6_GAINS.items():
        own, base = ([float(row["value"]) for row in rows
                      if row["metric"] == metric and row["lb"] == lb]
                     for lb in ("hopper", "flowbender"))
        gains = sorted(1 - sum(draws.choices(own, k=5)) / sum(draws.choices(base, k=5))
                       for _ in range(N_DRAWS))
        print(f"{metric}: from {len(own)} runs, {sum(g >= claim for g in gains) / N_DRAWS:.1%} "
              f"reach {claim:.1%}; 95% lie between {gains[N_DRAWS // 40]:+.1%} and "
              f"{gains[-N_DRAWS // 40]:+.1%}")


def main() -> None:
    commands = {"bins": show_bins, "fives": show_fives}
    if len(sys.argv) != 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    try:
        commands[sys.argv[1]](Path(sys.argv[2]))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}; give the --out folder of a sweep")


if __name__ == "__main__":
    main()
