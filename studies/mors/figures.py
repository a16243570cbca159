"""MORS's claims, as gains in the messages' mean FCT and in an iteration's communication time."""
from statistics import fmean
from typing import Optional

from study import Lines, Part, Runner, Sweep, aside, header, read_json, rough, row

FIRST_ITERATIONS = 5


def gains(runs: Sweep, *values: str, over: Optional[str] = None) -> list[str]:
    return [f"{runs.gain(metric, *values, over=over):.1%}"
            for metric in ("fct_avg_ns", "jobs.exposed_ns")]


def share(runs: Sweep, part: str, whole: str, *values: str) -> float:
    return runs.mean(f"mors.{part}", *values) / runs.mean(f"mors.{whole}", *values)


def communication(runs: Sweep, *values: str) -> list[str]:
    """An iteration less its computation, before and after the planner has learnt."""
    jobs = [job for run in runs.folders[values].values()
            for job in read_json(run / "summary.json")["jobs"]]
    means_ns = [fmean(fmean(job["each_iteration_ns"][part]) - job["compute_ns"] for job in jobs)
                for part in (slice(FIRST_ITERATIONS), slice(FIRST_ITERATIONS, None))]
    return [f"{mean / 1e6:.2f} ms" for mean in means_ns]


def o1_o4(runner: Runner) -> Lines:
    runs = runner.sweep("mors/o1-o4")
    for label, over in ("O1", "ecmp"), ("O3", "adaptive"):
        yield row(label, "…", "1:1", *gains(runs, "8", "mors", over=over))
        yield row("", "", "2:1", *gains(runs, "4", "mors", over=over))
    if not any(runs.mean("path_moves", spines, "plb") for spines in runs.axes[0]):
        yield "| O2 | … PLB never moves"
    else:
        yield f"| O2 | … {gains(runs, '8', 'mors', over='plb')}"
    telemetry, signals = ([share(runs, counter, "data_bytes", spines, "mors")
                           for spines in runs.axes[0]]
                          for counter in ("telemetry_bytes", "signal_bytes"))
    yield (f"| O4 | … | {100 * min(telemetry):.2f} to {max(telemetry):.2%} | … would add "
           f"{max(signals):.2%}")
    late = max(runs.mean("out_of_order", spines, "mors") for spines in runs.axes[0])
    yield (f"MORS delivered {rough(late) if late else 'no'} packet out of order … adaptive routing "
           f"delivers {rough(runs.mean('out_of_order', '8', 'adaptive'))} a run")
    yield from header("", "first five iterations", "the rest")
    for lb in "ecmp", "adaptive", "mors":
        yield row(f"`{lb}`", *communication(runs, "8", lb))


def o2(runner: Runner) -> Lines:
    runs = runner.sweep("mors/o2")
    for label, variant in [("both under DCTCP", "dctcp"), ("PLB moving at any mark", "eager"),
                           ("PLB with step marking", "step")]:
        yield row("", f"{label} …", "1:1", *gains(runs, variant, "mors"))
    yield (f"PLB moving at any mark {rough(runs.mean('out_of_order', 'eager', 'plb'))}, and PLB "
           f"with step marking {rough(runs.mean('out_of_order', 'step', 'plb'))}")
    yield aside(f"MORS: {max(runs.mean('out_of_order', each, 'mors') for each in runs.axes[0])}")


def variants(runner: Runner) -> Lines:
    runs = runner.sweep("mors/variants")
    yield row("`mors` without congestion control", *communication(runs, "no-cc", "mors"))
    yield from header("condition", "messages", "iteration")
    for label, variant in [("no congestion control", "no-cc"),
                           ("20% jitter in place of 2%", "jitter"),
                           ("an uplink fails at 40 ms", "failed-link")]:
        yield row(label, *gains(runs, variant, "mors"))


def snapshot(runner: Runner) -> Lines:
    runs = runner.sweep("mors/snapshot")
    yield ("Only {:.0%} of bursts are forecast, and their starts are off by {:.0%} of a period. "
           "The links' forecasts err by {:.0%} of the background, against {:.0%} for the snapshot "
           "and {:.0%} with the oracle".format(
               share(runs, "predicted_bursts", "bursts", "mors"),
               share(runs, "start_error_ns", "periods_ns", "mors"),
               *(share(runs, "forecast_error_bytes", "background_bytes", scheme)
                 for scheme in ("mors", "snapshot", "oracle"))))
    yield from header("planner", "messages", "iteration")
    for label, scheme in [("`mors`", "mors"), ("`mors` with the oracle", "oracle"),
                          ("`snapshot`, forecasting no flow either", "reactive")]:
        yield row(label, *gains(runs, scheme))


def full(runner: Runner) -> Lines:
    runs = runner.sweep("mors/o1-o4", "--size full --vary lb=ecmp,mors --vary topology.spines=8")
    yield "| [MORS] … | {} for messages, and {} for".format(*gains(runs, "8", "mors"))


PARTS: list[Part] = [o1_o4, o2, variants, snapshot, full]
