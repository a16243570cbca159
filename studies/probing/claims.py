#!/usr/bin/env python3
"""The claims of hash-aware probing, as a table. Usage: claims.py [CLOSWORK] [TOPOLOGY]

The paper's tree, fault counts and loss rates are not known to us. We assume 32-port switches with
20 hosts on each edge switch, 1,000 packets a probe, and 100 trials.
"""
import json
import subprocess
import sys
from typing import Any

TOPOLOGY = "fat-tree:k=32,oversubscription=1.25"
METHODS = ["planned", "followed_up", "voting", "fairer_voting"]
CASES = [
    ("1 hard", "hard=1"),
    ("2 hard", "hard=2"),
    ("5 hard", "hard=5"),
    ("10 hard", "hard=10"),
    ("10 hard, redundancy 1", "hard=10 redundancy=1 baselines=off"),
    ("3 gray", "gray=3"),
    ("3 gray, 0.01% background loss", "gray=3 background_loss=0.0001"),
    ("likewise, `loss_threshold` 1.5%", "gray=3 background_loss=0.0001 loss_threshold=0.015"),
    ("none, 0.01% background loss", "background_loss=0.0001"),
    ("10 hard, 5% wrong hashes", "hard=10 wrong_hashes=0.05 baselines=off"),
    ("3 gray, 5% wrong hashes", "gray=3 wrong_hashes=0.05 baselines=off"),
]


def simulate(program: str, topology: str, settings: str) -> Any:
    command = [program, "probe", "simulate", "--topology", topology, "--json"]
    for setting in settings.split():
        command += ["--set", setting]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "closwork"
    topology = sys.argv[2] if len(sys.argv) > 2 else TOPOLOGY
    print("| faults | " + " | ".join(f"`{name}`" for name in METHODS) + " | mismatches |")
    print("|---" * (len(METHODS) + 2) + "|")
    for label, settings in CASES:
        methods = simulate(program, topology, settings)["methods"]
        cells = [f"{methods[name]['f1']:.3f} ({methods[name]['false_alarms']})"
                 if name in methods else "" for name in METHODS]
        print(f"| {label} | {' | '.join(cells)} | {methods['planned']['mismatches']} |", flush=True)
    print()
    for redundancy in [1, 2]:
        scores = simulate(program, topology, f"trials=1 redundancy={redundancy}")
        planned, baseline = scores["methods"]["planned"], scores["baseline"]
        print(f"Redundancy {redundancy}: {planned['probes']:,.0f} probes cover "
              f"{planned['links_covered']:,} of {scores['links']:,} links; voting takes "
              f"{baseline['within_racks']:,} + {baseline['racks']:,} x "
              f"{baseline['tuples_per_rack']:,}, {baseline['probes'] / planned['probes']:.0f} "
              "times as many.")


if __name__ == "__main__":
    main()
