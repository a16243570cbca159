"""FCC's claims: convergence, an incast, and small flows under load."""
import math
from pathlib import Path
from statistics import fmean

from study import (BySeed, Estimate, Lines, Part, Runner, Sweep, header, paired_gain, read_csv,
                   row)

JAIN, QUEUE = "fairness.jain_index", "congestion.mean_queue_bytes"
SMALL_BYTES = 100_000


def fcc_first(runs: Sweep) -> list[str]:
    return sorted(runs.axes[-1], key=lambda scheme: scheme != "fcc")


def convergence_ms(runs: Sweep, *values: str) -> str:
    bound = runs.mean("fairness.converged", *values) < runs.mean("fairness.phases", *values)
    time = runs.estimate("fairness.convergence_ns", *values) * 1e-6
    return ("over " if bound else "") + time.brief(".2f")


def convergence(runner: Runner) -> Lines:
    runs = runner.sweep("fcc/convergence")
    yield from header("scheme", "within 10% (ms)", "within 20% (ms)", "Jain's index",
                      "efficiency (%)", "queue (KB)")
    for scheme in fcc_first(runs):
        yield row(f"`{scheme}`", *(convergence_ms(runs, band, scheme) for band in runs.axes[0]),
                  runs.estimate(JAIN, "0.1", scheme).brief(".3f"),
                  (runs.estimate("fairness.efficiency", "0.1", scheme) * 100).brief(".0f"),
                  (runs.estimate(QUEUE, "0.1", scheme) * 1e-3).brief(".1f"))


def incast(runner: Runner) -> Lines:
    runs = runner.sweep("fcc/incast")
    yield from header("scheme", *(cell for senders in runs.axes[0] for cell in (
        f"{senders}:1, last FCT (ms)", "Jain's index", "mean queue (KB)")))
    for scheme in fcc_first(runs):
        yield row(f"`{scheme}`", *(
            (runs.estimate(metric, senders, scheme) * scale).brief(spec) for senders in runs.axes[0]
            for metric, scale, spec in [("fct_max_ns", 1e-6, ".2f"), (JAIN, 1, ".2f"),
                                        (QUEUE, 1e-3, ",.0f")]))


def small_p99_and_large_mean(run: Path) -> tuple[float, float]:
    flows = [(int(flow["bytes"]), float(flow["slowdown"])) for flow in read_csv(run / "flows.csv")]
    small = sorted(slowdown for size, slowdown in flows if size < SMALL_BYTES)
    return (small[math.ceil(0.99 * len(small)) - 1],
            fmean(slowdown for size, slowdown in flows if size >= SMALL_BYTES))


def load(runner: Runner) -> Lines:
    runs = runner.sweep("fcc/load", "--keep-flows")
    small: dict[tuple[str, ...], BySeed] = {values: {} for values in runs.folders}
    large: dict[tuple[str, ...], BySeed] = {values: {} for values in runs.folders}
    for values, folders in runs.folders.items():
        for seed, run in folders.items():
            small[values][seed], large[values][seed] = small_p99_and_large_mean(run)

    def gains(over: str, sign: int = 1) -> str:
        return " and ".join(f"{paired_gain(small[share, 'fcc'], small[share, over]) * sign:.0%}"
                            for share in runs.axes[0])

    yield (f"| F3 | … {gains('dcqcn')} below DCQCN's, {gains('timely')} below TIMELY's, but "
           f"{gains('hpcc', -1)} above HPCC's")
    yield f"lowers that p99 by {gains('no-gradient')}"
    yield from header("scheme", "50%: p99 under 100 KB", "mean of the rest",
                      "80%: p99 under 100 KB", "mean of the rest")
    for scheme in fcc_first(runs):
        yield row(f"`{scheme}`", *(f"{Estimate.of(figure[share, scheme].values()):.2f}"
                                   for share in runs.axes[0] for figure in (small, large)))


def full(runner: Runner) -> Lines:
    """Schemes without ECN do not depend on the seed, so the quick size stands for them."""
    runs = runner.sweep("fcc/convergence",
                        "--size full --vary fairness.tolerance=0.1 --vary scheme=fcc,dcqcn")
    own, other = (convergence_ms(runs, "0.1", scheme).replace(" ±", " ms ±")
                  for scheme in ("fcc", "dcqcn"))
    yield (f"| [FCC] … in {own}, with a Jain's index of {runs.mean(JAIN, '0.1', 'fcc'):.3f}. "
           f"DCQCN: {other} and {runs.mean(JAIN, '0.1', 'dcqcn'):.3f}.")


PARTS: list[Part] = [convergence, incast, load, full]
