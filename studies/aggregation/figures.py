"""INARouting's and AggTree's claims over random placements, in the model and on packets.

The abstracts name neither baselines nor sizes, so both are ours.
"""
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Union

from study import (STUDIES, Lines, Part, Runner, StudyError, aside, code, header, number, row,
                   set_options, standard_error)

SMALL_LEAF_SPINE = "leaf-spine:leaves=4,spines=2,hosts=8"
LEAF_SPINE = "leaf-spine:leaves=8,spines=8,hosts=8"
SMALL_TREE, TREE = "fat-tree:k=4,oversubscription=4", "fat-tree:k=8"
PLACEMENTS = STUDIES / "aggregation" / "placements"

Times = list[float]  # by seed


class Case(NamedTuple):
    label: str
    topology: str
    jobs: Union[str, Path]
    settings: str = ""


def drawn(label: str, topology: str, jobs: int, workers: int) -> Case:
    return Case(f"{label}, {jobs} x {workers}", topology, f"random:jobs={jobs},workers={workers}")


def gains(own: Times, baseline: Times) -> list[float]:
    return [1 - time / other for time, other in zip(own, baseline)]


def with_error(values: list[float]) -> str:
    return f"{fmean(values):.0%} ({100 * standard_error(values):.0f})"


def model(runner: Runner) -> Lines:
    baselines, trees = ["none", "atp", "switchml", "grid"], ["aggtree", "relax", "fast", "opt"]
    means: list[tuple[str, int, str, float]] = []
    yield from header("topology", "jobs x workers", "best baseline", *code(trees), "proved",
                      "least `opt` / `relax` time")
    for topology, jobs, workers in [(SMALL_LEAF_SPINE, 4, 7), (LEAF_SPINE, 1, 7),
                                    (LEAF_SPINE, 8, 7),
                                    ("leaf-spine:leaves=16,spines=8,hosts=16", 8, 15),
                                    (SMALL_TREE, 1, 7), (SMALL_TREE, 8, 7), (TREE, 8, 15)]:
        spec = f"random:jobs={jobs},workers={workers}"
        plans = {method: [runner.call("aggregate", "--jobs", spec, "--method", method,
                                      "--topology", f"{topology},rate=200G", "--seed", seed,
                                      *set_options("time_limit=1s" if method == "opt" else ""))
                          for seed in range(1, 21)] for method in baselines + trees}
        for *others, opt in zip(*([plan.printed["total_gbps"]["equal_share"]
                                   for plan in plans[method]] for method in trees)):
            if max(others) > opt * (1 + 1e-9):
                raise StudyError(f"on {topology}, a tree method beats opt: {others}, {opt}")
        times = {method: [plan.printed["mean_completion_ns"] for plan in own]
                 for method, own in plans.items()}
        best = min(baselines, key=lambda method: fmean(times[method]))
        found = {method: gains(times[method], times[best]) for method in trees}
        means += [(method, jobs, topology, fmean(found[method])) for method in trees]
        speedups = [opt.wall_s / relax.wall_s for opt, relax in zip(plans["opt"], plans["relax"])
                    if opt.wall_s > 1]
        yield row(topology, f"{jobs} x {workers}", f"`{best}`", *map(with_error, found.values()),
                  aside(sum(plan.printed["optimal"] for plan in plans["opt"])),
                  aside(f"{min(speedups):.0f}" if speedups else ""))

    def span(method: str, kind: str, least_jobs: int = 1) -> str:
        chosen = [mean for name, jobs, topology, mean in means
                  if name == method and jobs >= least_jobs and topology.startswith(kind)]
        return f"{min(chosen):.0%} to {max(chosen):.0%}"

    yield ""
    for label, method, least_jobs in ("I1", "opt", 1), ("I2", "relax", 1), ("A2", "aggtree", 2):
        yield (f"| {label} | … | {span(method, 'fat-tree', least_jobs)} on fat trees; "
               f"{span(method, 'leaf-spine', least_jobs)} on leaf-spines |")
    yield "| A1 | … | {:.0%} and {:.0%} |".format(
        *(mean for method, jobs, _, mean in means if (method, jobs) == ("aggtree", 1)))


def simulate(runner: Runner, case: Case, duration: str, n_seeds: int, *more: str) -> list[Any]:
    """The jobs of each seed."""
    return [runner.call("aggregate", "--jobs", case.jobs, "--topology", case.topology,
                        "--seed", seed, "--simulate", "--duration", duration, "--threads", 1,
                        *set_options(case.settings), *more).printed["simulation"]["jobs"]
            for seed in range(1, n_seeds + 1)]


ON_PACKETS = [drawn("leaf-spine 4 x 2", SMALL_LEAF_SPINE, 4, 7),
              drawn("leaf-spine 8 x 8", LEAF_SPINE, 8, 7),
              drawn("fat tree k = 4", SMALL_TREE, 8, 7), drawn("fat tree k = 8", TREE, 8, 15)]


def packets(runner: Runner) -> Lines:
    """A job's time is its size over its rate, so a run's mean time goes with the mean of 1/rate."""
    def times(case: Case, *more: str) -> Times:
        return [fmean(1 / job["gbps"] for job in jobs)
                for jobs in simulate(runner, case, "2ms", 4, *more)]

    trees = ["aggtree", "relax", "fast"]
    yield from header("fabric, jobs x workers", "best baseline", *code(trees),
                      "`fast`, charged, by time")
    for case in [drawn("leaf-spine 8 x 8", LEAF_SPINE, 1, 7), *ON_PACKETS]:
        baselines = {method: times(case, "--method", method) for method in ("none", "atp", "grid")}
        best = min(baselines, key=lambda method: fmean(baselines[method]))
        planned = [times(case, "--method", method) for method in trees]
        planned.append(times(case, *set_options("charge_results=on objective=time")))
        yield row(case.label, f"`{best}`",
                  *(with_error(gains(own, baselines[best])) for own in planned))


def agreement(runs: list[Any], model: str = "planned_gbps") -> str:
    errors = [job["gbps"] / job[model] - 1 for jobs in runs for job in jobs]
    return f"{sum(abs(error) <= 0.1 for error in errors)} ({number(max(errors, key=abs), '+.0%')})"


def total(runs: list[Any]) -> float:
    return fmean(sum(job["gbps"] for job in jobs) for jobs in runs)


def rates(runner: Runner) -> Lines:
    """Each job's rate under TINA, against the plan's."""
    yield from header("fabric, jobs x workers", "jobs", "as published", "rescored", "charged",
                      "charged, by marks", "gain of charging")
    eight = "random:jobs=8,workers=7"
    for case in [*ON_PACKETS[:2],
                 Case("the same, adders of 40G", LEAF_SPINE, eight, "switch_capacity=40G"),
                 Case("leaf-spine 8 x 2, 8 x 7, adders of 800G",
                      "leaf-spine:leaves=8,spines=2,hosts=8", eight, "switch_capacity=800G"),
                 *ON_PACKETS[2:],
                 Case("the authors' leaf-spine", f"{LEAF_SPINE},rate=200G",
                      PLACEMENTS / "leaf-spine.yaml"),
                 Case("the authors' fat tree", f"{SMALL_TREE},rate=200G",
                      PLACEMENTS / "fat-tree.yaml")]:
        plain, charged, marked = (
            simulate(runner, case, "4ms", 3, *set_options(settings))
            for settings in ("", "charge_results=on", "charge_results=on tina.signal=ecn"))
        yield row(case.label, sum(map(len, plain)), agreement(plain),
                  agreement(plain, "with_results_gbps"), agreement(charged), agreement(marked),
                  f"{total(charged) / total(plain) - 1:+.0%}")


PARTS: list[Part] = [model, packets, rates]
