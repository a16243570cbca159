#!/usr/bin/env python3
"""Compares the fast mode with packets on random scenarios. Exits with 1 on a missed target.

A set is one scenario of each family, and its number decides their sizes and seeds. Which packets
get an ECN mark is chance, and DCQCN magnifies it, so each mode runs with more `ecn.draw` on the
same paths until its own mean is known well, and the means are compared. `chance` is the mean
distance of one packet run from the mean of the others. Speed compares the CPU time in `run.json`,
set-up included, on one thread.
"""

import argparse
import csv
import hashlib
import json
import math
import random
import shlex
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, mean, median, stdev
from typing import Callable

HELD_OUT = 6
FEWEST_DRAWS, WANTED_STANDARD_ERROR = 6, 0.01
TARGET_MEAN, TARGET_WORST, TARGET_SPEED = 0.02, 0.05, 50


def large_messages(number: int) -> dict[str, str]:
    draw = random.Random(number)

    def of(*values: object) -> object:
        return draw.choice(values)

    def clos(oversubscription: int = 1) -> str:
        return (f"--topology leaf-spine:leaves=4,hosts=8,spines={8 // oversubscription},"
                f"rate={of('100G', '200G', '400G')}")

    def rails(oversubscription: int = 1) -> str:
        return (f"--topology rail:servers=8,leaf_servers={of(2, 4)},"
                f"oversubscription={oversubscription}")

    def tree() -> str:
        return f"--topology fat-tree:k={of(4, 6)},rate={of('100G', '400G')}"

    def ring() -> str:
        return f"--traffic all-reduce:size={of(48, 64, 80)}MB,algo=ring,placement=random"

    def rail_ring() -> str:
        return f"--traffic all-reduce:size={of(256, 320, 384)}MB,algo=ring"

    def pairs() -> str:
        return f"--traffic permutation:size={of(48, 64, 96)}MB"

    def all_to_all() -> str:
        return f"--traffic all-to-all:size={of(64, 80, 96)}MB"

    def training() -> str:
        return (f"--traffic training:model=gpt3,pp=2,dp=4,layers=2,hidden={of(4096, 5120)},"
                f"micro_batches={of(4, 8)},micro_batch=2")

    def slow() -> str:
        return f"--set faults=link-slow:link={of(32, 33)}-{of(36, 37)},rate={of('40G', '50G')}"

    def two_jobs() -> str:
        job = f"ranks=16,size={of(64, 96)}MB,placement=random"
        return (f"--set 'jobs=all-reduce:algo=ring,{job};{of('all-gather', 'all-to-all')}:{job}' "
                "--set alone=off")

    families = {
        "ring, one leaf": f"--topology rail:servers={of(4, 8)} {rail_ring()}",
        "ring, rails": f"{rails()} {rail_ring()}",
        "ring, rails 2:1": f"{rails(2)} {rail_ring()}",
        "ring, collisions": f"{clos()} {ring()}",
        "ring, fat tree": f"{tree()} {ring()}",
        "ring, 4:1": f"{clos(4)} {ring()}",
        "ring, slow link": f"{clos(2)} {ring()} {slow()}",
        "ring, spray": f"{clos()} {ring()} --lb spray",
        "ring, HPCC": f"{clos(2)} {ring()} --cc hpcc",
        "ring, PFC only": f"{clos(2)} {ring()} --cc none --recovery gbn",
        "halving-doubling": f"{clos()} --traffic all-reduce:size={of(64, 96)}MB,"
                            "algo=halving-doubling",
        "tree": f"{rails()} --traffic all-reduce:size={of(192, 256)}MB,algo=tree",
        "all-gather, DCTCP": f"{clos(2)} --traffic all-gather:size={of(96, 128)}MB,"
                             "placement=random --cc dctcp",
        "all-to-all": f"{clos()} {all_to_all()}",
        "all-to-all, rps 2:1": f"{clos(2)} {all_to_all()} --lb rps",
        "all-to-all, rails": f"{rails()} --traffic all-to-all:size={of(32, 48)}MB",
        "permutation": f"{clos()} {pairs()}",
        "permutation, go-back-N": f"{clos(2)} {pairs()} --recovery gbn",
        "permutation, spray, slow link": f"{clos()} {pairs()} --lb spray {slow()}",
        "permutation, UET 2:1": f"{clos(2)} --traffic permutation:size={of(256, 384)}MB "
                                "--preset uet",
        "two jobs": f"{clos(2)} {two_jobs()}",
        "two jobs, adaptive": f"{clos(2)} {two_jobs()} --lb adaptive",
        "training": f"{rails()} {training()}",
        "training, 4:1": "--topology rail:servers=8,leaf_servers=4,oversubscription=4 "
                         f"{training()},placement=spread --set nccl.qps=2",
        "ring, Swift": "--topology leaf-spine:leaves=4,hosts=8,spines=4,rate=200G --cc swift "
                       "--traffic reduce-scatter:size=96MB,placement=random",
        "permutation, TIMELY": "--topology fat-tree:k=4,rate=200G --cc timely "
                               "--traffic permutation:size=96MB",
    }
    return {name: f"{line} --seed {draw.randrange(1, 1000)}" for name, line in families.items()}


def long_collectives(number: int) -> dict[str, str]:
    """Too slow with packets to be drawn for every family; their messages are merged."""
    clos = f"--topology leaf-spine:leaves=4,hosts=4,spines=4,rate=400G --seed {number}"
    return {
        "ring, 1 GB, collisions": f"{clos} --traffic all-reduce:size=1GB,algo=ring,"
                                  "placement=random",
        "all-to-all, 16 MB a pair": f"{clos} --traffic all-to-all:size=256MB",
        "all-to-all, 16 MB, adaptive": f"{clos} --traffic all-to-all:size=256MB --lb adaptive",
        "ring, 2 GB, rails": f"--topology rail:servers=8,leaf_servers=2 --seed {number} "
                             "--traffic all-reduce:size=2GB,algo=ring",
    }


def short_flows(number: int) -> dict[str, str]:
    fabric = f"--topology leaf-spine:leaves=4,hosts=8,spines=4 --seed {number}"
    return {f"{sizes}, {cc}": f"{fabric} --cc {cc} --traffic "
            f"poisson:sizes={sizes},load=0.5,duration=10ms"
            for sizes in ("storage", "hadoop") for cc in ("dcqcn", "hpcc")}


@dataclass
class Outcome:
    cpu_s: float
    completion_ns: float
    mean_fct_ns: float
    slowdown: float
    p99_slowdown: float
    wait_ns: float
    queues: list[float]
    link_bytes: list[float]


def simulate(program: Path, line: str) -> Outcome:
    command = [str(program.resolve()), "run", *shlex.split(line), "--threads", "1", "--json"]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        done = subprocess.run([*command, "--out", str(out)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
        summary = json.loads((out / "summary.json").read_text())
        cost = json.loads((out / "run.json").read_text())
        with open(out / "links.csv", encoding="utf-8") as file:
            links = list(csv.DictReader(file))
    jobs = summary["jobs"]
    completion = mean(job["iteration_ns"] for job in jobs) if jobs else summary["fct_ns"]["max"]
    return Outcome(cost["cpu_s"], completion, summary["fct_ns"]["avg"], summary["slowdown"]["avg"],
                   summary["slowdown"]["p99"], summary["congestion"]["mean_wait_ns"],
                   [float(link["mean_queue_bytes"]) for link in links],
                   [float(link["bytes"]) for link in links])


def standard_error(runs: list[Outcome]) -> float:
    times = [run.completion_ns for run in runs]
    return float(stdev(times) / mean(times) / len(times) ** 0.5) if len(times) > 1 else 0


def draw_runs(run: Callable[[str], Outcome], line: str, most: int) -> list[Outcome]:
    runs: list[Outcome] = []
    while len(runs) < most:
        runs.append(run(f"{line} --set ecn.draw={len(runs)}"))
        is_certain = len(runs) > 1 and all(each.queues == runs[0].queues for each in runs)
        if is_certain or len(runs) >= FEWEST_DRAWS and standard_error(runs) < WANTED_STANDARD_ERROR:
            break
    return runs


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def packets(self, line: str) -> Outcome:
        if not self.options.cache:
            return simulate(self.options.program, line)
        path = self.options.cache / (hashlib.sha256(line.encode()).hexdigest()[:16] + ".json")
        if not path.exists():
            self.options.cache.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(asdict(simulate(self.options.program, line))))
        return Outcome(**json.loads(path.read_text()))

    def rates(self, line: str) -> Outcome:
        return simulate(self.options.program, f"{line} --mode fast {self.options.fast}")

    def both(self, line: str) -> tuple[list[Outcome], list[Outcome]]:
        most = self.options.draws if "--cc" not in line or "--cc dcqcn" in line else 1
        return draw_runs(self.packets, line, most), draw_runs(self.rates, line, 3 * most)

    def chosen(self, scenarios: dict[str, str]) -> dict[str, str]:
        return {name: line for name, line in scenarios.items() if self.options.only in name}


def average(runs: list[Outcome], field: str) -> float:
    return mean(float(getattr(run, field)) for run in runs)


def error_of(exact: list[Outcome], fast: list[Outcome], field: str) -> float:
    return average(fast, field) / average(exact, field) - 1


def distance(exact: list[Outcome], fast: list[Outcome], field: str) -> float:
    """The links' absolute errors together, over their total."""
    truth, guess = ([mean(link) for link in zip(*(getattr(run, field) for run in runs))]
                    for runs in (exact, fast))
    return float(sum(abs(a - b) for a, b in zip(truth, guess)) / max(sum(truth), 1))


def chance_of(runs: list[Outcome]) -> float:
    if len(runs) < 2:
        return 0
    return mean(abs(run.completion_ns / average(runs[:i] + runs[i + 1:], "completion_ns") - 1)
                for i, run in enumerate(runs))


def compare_jobs(comparison: Comparison, scenarios: dict[str, str]) -> bool:
    print(f"{'scenario':30} {'packets':>10} {'error':>7} {'+-':>5} {'chance':>7} {'speed':>6}   "
          f"{'wait':>8} {'fast':>8} {'queues':>7} {'bytes':>6}")
    errors, chances, speeds, waits, queues = [], [], [], [], []
    for name, line in comparison.chosen(scenarios).items():
        exact, fast = comparison.both(line)
        error = error_of(exact, fast, "completion_ns")
        errors.append(abs(error))
        chances.append(chance_of(exact))
        speeds.append(average(exact, "cpu_s") / average(fast, "cpu_s"))
        wait = average(exact, "wait_ns")
        if wait >= 1000:
            waits.append(abs(error_of(exact, fast, "wait_ns")))
            queues.append(distance(exact, fast, "queues"))
        print(f"{name:30} {average(exact, 'completion_ns') / 1e6:7.2f} ms {error:+7.1%} "
              f"{math.hypot(standard_error(exact), standard_error(fast)):5.1%} "
              f"{chances[-1]:7.1%} {speeds[-1]:6.0f}   {wait / 1e3:5.1f} us "
              f"{average(fast, 'wait_ns') / 1e3:5.1f} us {distance(exact, fast, 'queues'):7.0%} "
              f"{distance(exact, fast, 'link_bytes'):6.1%}", flush=True)
        if comparison.options.verbose:
            print(f"    {line}")
    print(f"\ncompletion time: mean error {mean(errors):.1%} (target {TARGET_MEAN:.0%}), worst "
          f"{max(errors):.1%} ({TARGET_WORST:.0%}); chance alone {mean(chances):.1%} and "
          f"{max(chances):.1%}\nspeed: geometric mean {geometric_mean(speeds):.0f} times "
          f"(target {TARGET_SPEED}), least {min(speeds):.0f}")
    if waits:
        print(f"where packets wait 1 us or more: median error of the wait {median(waits):.0%}, "
              f"worst {max(waits):.0%}; of the links' mean queues {median(queues):.0%}, worst "
              f"{max(queues):.0%}")
    return (mean(errors) <= TARGET_MEAN and max(errors) <= TARGET_WORST
            and geometric_mean(speeds) >= TARGET_SPEED)


def compare_large(comparison: Comparison) -> bool:
    return compare_jobs(comparison, large_messages(comparison.options.set))


def compare_long(comparison: Comparison) -> bool:
    compare_jobs(comparison, long_collectives(comparison.options.set))
    return True


def compare_short(comparison: Comparison) -> bool:
    print(f"{'short flows':30} {'mean FCT':>9} {'slowdown':>9} {'its p99':>9} {'wait':>7} "
          f"{'speed':>6}")
    for name, line in comparison.chosen(short_flows(comparison.options.set)).items():
        exact, fast = comparison.both(line)
        print(f"{name:30} {error_of(exact, fast, 'mean_fct_ns'):+9.1%} "
              f"{error_of(exact, fast, 'slowdown'):+9.1%} "
              f"{error_of(exact, fast, 'p99_slowdown'):+9.1%} "
              f"{error_of(exact, fast, 'wait_ns'):+7.0%} "
              f"{average(exact, 'cpu_s') / average(fast, 'cpu_s'):6.0f}", flush=True)
    return True


def main() -> int:
    parts = {"large": compare_large, "long": compare_long, "short": compare_short}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="large, long or short; all by default")
    parser.add_argument("--program", type=Path, default=Path("build/closwork"))
    parser.add_argument("--set", type=int, default=HELD_OUT,
                        help="the model was developed on sets 1 to 5")
    parser.add_argument("--draws", type=int, default=20,
                        help="the most packet runs of a scenario with random marks")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the packet runs' results")
    parser.add_argument("--only", default="", help="a part of the names of the scenarios to run")
    parser.add_argument("--fast", default="", help="more options for the fast runs")
    parser.add_argument("--verbose", action="store_true", help="print each scenario's options")
    options = parser.parse_args()
    if set(options.parts) - set(parts):
        parser.error("the parts are large, long and short")
    met = [parts[part](Comparison(options)) for part in options.parts or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
