#!/usr/bin/env python3
"""Mercury's gain over every other scheme of a sweep, on the slowest flow.

figures.py DIR   a column per fabric and size: the ideal and Mercury's time in microseconds, then
                 1 - Mercury's time / the other's, in percent, with its 95% interval
"""
import csv
import sys
from collections import defaultdict
from math import sqrt
from pathlib import Path
from statistics import mean, stdev

Case = tuple[str, ...]
BySeed = dict[str, float]

STUDENT_T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262]  # from 2 seeds on

# The fabrics of these studies: what a leaf's uplinks carry, as a share of what its hosts send.
UPLINK_SHARE = {"even": 1, "half": 1 / 2, "slow": 15 / 16, "very-slow": 29 / 32}
BASE_RTT_US = 8.37
US_PER_PAYLOAD_BYTE = 1.082 * 8 / 100e3


def ideal_us(row: dict[str, str]) -> float:
    """The uplinks stay full, ACKs aside, and the last packet takes one round trip."""
    flows_per_host = 7 if "jobs.size" in row else 1
    sent = int(row["max_bytes"]) * flows_per_host
    return sent * US_PER_PAYLOAD_BYTE / UPLINK_SHARE[row["fabric"]] + BASE_RTT_US


def gain(ours: BySeed, theirs: BySeed) -> str:
    gains = [100 * (1 - ours[seed] / theirs[seed]) for seed in ours if seed in theirs]
    if len(gains) < 2:
        return "n/a"
    student = STUDENT_T[min(len(gains) - 2, len(STUDENT_T) - 1)]
    return f"{round(mean(gains))} ±{student * stdev(gains) / sqrt(len(gains)):.0f}"


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |")


def show(folder: Path) -> None:
    times: dict[str, dict[Case, BySeed]] = defaultdict(lambda: defaultdict(dict))
    ideals: dict[Case, float] = {}
    with (folder / "runs.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if (row["status"], row["group"], row["metric"]) == ("complete", "all", "fct_max_ns"):
                case = (row["fabric"], f"{int(row['max_bytes']) / 1000:g} KB")
                times[row["scheme"]][case][row["seed"]] = float(row["value"]) / 1000
                ideals[case] = ideal_us(row)
    ours = times.pop("mercury")
    print_row([""] + [", ".join(case) for case in ours])
    print("|---" * (len(ours) + 1) + "|")
    print_row(["ideal, us"] + [f"{ideals[case]:.0f}" for case in ours])
    print_row(["mercury, us"] + [f"{mean(ours[case].values()):.0f}" for case in ours])
    for scheme, theirs in times.items():
        print_row([scheme] + [gain(ours[case], theirs[case]) for case in ours])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        show(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}; give the --out folder of a sweep")
    except KeyError as error:
        sys.exit(f"no {error} in that sweep; give a folder of ring, all-to-all or ablation")


if __name__ == "__main__":
    main()
