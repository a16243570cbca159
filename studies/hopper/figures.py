"""Hopper's claims (H), the open questions (E), and the search for a better variant."""
import random
from typing import Callable, NamedTuple

from study import MEAN, P99, Estimate, Lines, Part, Runner, Sweep, aside, header, rough, row

FULL = "--size full --set pfc=off"
LOADS = "0.5", "0.8"
H6_GAINS = {MEAN: 0.45, P99: 0.772}
N_DRAWS = 100_000


class Decile(NamedTuple):
    gain: Estimate
    load: str
    min_bytes: float
    max_bytes: float
    n_flows: float

    def sizes(self) -> str:
        unit, scale = next((unit, scale) for unit, scale in [("MB", 1e6), ("KB", 1e3), ("B", 1)]
                           if self.max_bytes >= scale)
        return f"{self.min_bytes / scale:.0f} to {self.max_bytes / scale:.0f} {unit}"


def deciles(runs: Sweep, metric: str) -> list[Decile]:
    return [Decile(runs.gain(metric, load, "hopper", group=group), load,
                   *(runs.mean(key, load, "hopper", group=group)
                     for key in ("min_bytes", "max_bytes", "n_flows")))
            for load in LOADS for group in runs.deciles(load, "hopper")]


def mean_and_p99(runs: Sweep, *values: str) -> str:
    return f"{runs.gain(MEAN, *values):.1%} and {runs.gain(P99, *values):.1%}"


def every_gain(runs: Sweep, *values: str) -> Lines:
    """For verdicts that rest on many comparisons."""
    for scheme in runs.axes[-1]:
        if scheme != runs.baseline:
            yield aside(f"{' '.join((*values, scheme))}: {mean_and_p99(runs, *values, scheme)}")


def h1(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/h1", FULL)
    mean, tail = max(deciles(runs, MEAN)), max(deciles(runs, P99))
    yield (f"| H1 | … best decile: mean {mean.gain:.1%}, p99 {tail.gain:.1%}. All flows: "
           f"{mean_and_p99(runs, '0.5', 'hopper')} at 50% load, but "
           f"{mean_and_p99(runs, '0.8', 'hopper')} at 80% |")
    yield (f"| E5 | … at {float(mean.load):.0%} load, {mean.sizes()} for the mean and "
           f"{tail.sizes()} for p99, with {mean.n_flows:.0f} flows each")
    busy = "0.8", "hopper"
    held = (runs.mean("hopper.hold_time_ns", *busy) / runs.mean("fct_avg_ns", *busy) /
            runs.mean("n_flows", *busy))
    yield (f"the mean slowdown passes {int(runs.mean(MEAN, *busy))}. Hopper still moves "
           f"{rough(runs.mean('hopper.moves', *busy))} times in a run, and its flows spend "
           f"{held:.0%} of their time in holds")
    for decile in deciles(runs, MEAN):
        yield aside(f"{decile.load}, {decile.sizes()}: {decile.gain:.1%}")


def h2(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/h2", FULL)

    def best(wanted: Callable[[Decile], bool]) -> list[Decile]:
        return [max(filter(wanted, deciles(runs, metric))) for metric in (MEAN, P99)]

    clear = best(lambda decile: decile.gain.beyond_noise)
    calm = best(lambda decile: decile.gain.beyond_noise and decile.load == "0.5")
    largest = best(lambda decile: True)
    yield (f"| H2 | … mean {clear[0].gain:.1%} and p99 {clear[1].gain:.1%}, at "
           f"{float(clear[0].load):.0%} load; {calm[0].gain:.1%} and {calm[1].gain:.1%} at 50%. "
           f"All flows: {mean_and_p99(runs, '0.5', 'hopper')} at 50% load, "
           f"{mean_and_p99(runs, '0.8', 'hopper')} at 80% |")
    yield (f"| E5 | … the largest, {largest[0].gain:.1%} and {largest[1].gain:.1%} "
           f"({largest[0].sizes()}, {float(largest[0].load):.0%} load) … flows of "
           f"{clear[0].sizes()} and of {clear[1].sizes()}, {rough(clear[0].n_flows)} each")
    yield aside("drops at 80% load: " + ", ".join(
        f"{lb} {runs.mean('drops', '0.8', lb):,.0f}" for lb in runs.axes[-1]))


def pfc(runner: Runner) -> Lines:
    for name in "h1", "h2":
        runs = runner.sweep(f"hopper/{name}")
        cases = [values[1:] for values in runs.folders if values[0] == "on"]
        pauses = sum(runs.mean("pfc_pauses", "on", *case) for case in cases)
        same = all(runs.sample(MEAN, "on", *case) == runs.sample(MEAN, "off", *case)
                   for case in cases)
        yield (f"{aside(name)} turning it on sends {'pauses' if pauses else 'no pause'} and "
               f"changes {'no figure' if same else 'the figures'}")


def h3_h4(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/h3-h4", "--vary scheme=conweave,hopper")

    def above(load: str) -> str:
        return "{:.1%} above ConWeave's on Hadoop and {:.1%} on ML".format(
            *(-runs.gain(MEAN, sizes, load, "hopper") for sizes in ("hadoop", "ml")))

    yield f"| H3 | … {above('0.5')}; p99 {-runs.gain(P99, 'hadoop', '0.5', 'hopper'):.0%} above"
    yield f"| H4 | … {above('0.8')}"


def h5(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/h5")
    means, tails = ([runs.mean(metric, scheme, group=group) for scheme in runs.axes[0]
                     for group in runs.deciles(scheme)] for metric in (MEAN, P99))
    yield (f"| H5 | … span {min(means):.2f} to {max(means):.2f} and {min(tails):.1f} to "
           f"{max(tails):.1f}; Hopper gains {mean_and_p99(runs, 'hopper')} |")


def h6_h7(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/h6-h7")
    yield f"| H6 | … | {mean_and_p99(runs, 'hopper')};"
    yield (f"| H7 | … | {runs.gain('simulated_ns', 'hopper'):.1%} lower; ECMP takes "
           f"{runs.mean('simulated_ns', 'ecmp') / runs.mean('simulated_ns', 'hopper'):.1f} times")
    draws = random.Random(1)
    fives = {}
    for metric in H6_GAINS:  # a testbed's runs are not paired, so each scheme draws its own five
        own, other = (list(runs.sample(metric, lb).values()) for lb in ("hopper", "flowbender"))
        fives[metric] = sorted(1 - sum(draws.choices(own, k=5)) / sum(draws.choices(other, k=5))
                               for _ in range(N_DRAWS))
    lucky = sum(gain >= claim for metric, claim in H6_GAINS.items() for gain in fives[metric])
    yield (f"| E3 | … {lucky or 'none'} of {N_DRAWS:,} draws does. 95% of them gain "
           f"{fives[MEAN][N_DRAWS // 40]:.0%} to {fives[MEAN][-N_DRAWS // 40]:.0%} in the mean")


def h8(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/h8")
    yield ("| H8 | … 30 KB {:.0%} higher, 100 KB {:.0%}, 10 MB {:.0%}. At no cost: {:.0%}, {:.0%} "
           "and {:.0%} |".format(*(-runs.gain(MEAN, cost, chunk) for cost in ("100us", "0")
                                   for chunk in ("30KB", "100KB", "10MB"))))


def e1(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/e1")
    yield ("| E1 | … the defaults gain {:.1%} at 50% load and {:.1%} at 80%. … 3 leaves {:.1%} and "
           "{:.1%}".format(*(runs.gain(MEAN, load, scheme) for scheme in ("hopper", "th_cong-3")
                             for load in LOADS)))
    for load in LOADS:
        yield from every_gain(runs, load)


def e2(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/e2")
    yield ("| E2 | … Half the RTT: {:.1%}, but {:.1%} with … 400 Gb/s: {:.1%}. Three tiers: "
           "{:.1%}, and {:.1%} with".format(*(runs.gain(MEAN, *case) for case in [
               ("half-rtt", "hopper"), ("half-rtt", "frozen"), ("400G", "hopper"),
               ("three-tiers", "hopper"), ("three-tiers", "frozen")])))


def e4(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/e4")
    gains = [runs.gain(MEAN, *values) for values in runs.folders if values[1] != runs.baseline]
    margins = [gain.margin for gain in gains]
    yield (f"| E4 | … {'beyond' if any(gain.beyond_noise for gain in gains) else 'within'} noise "
           f"of profiled ports (±{100 * min(margins):.0f} to ±{max(margins):.0%} in the mean) … "
           f"from {runs.mean(MEAN, 'none', 'profiled'):.2f} to "
           f"{runs.mean(MEAN, 'dead-spine', 'profiled'):.2f}")


def e6(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/e6")
    rtt, ecn = (", ".join(f"{-runs.gain(MEAN, f'{signal}-{rounds}'):.0%}" for rounds in (1, 3, 5))
                for signal in ("rtt", "ecn"))
    yield f"| E6 | … by RTT {rtt}; by ECN {ecn}. PLB: {-runs.gain(MEAN, 'plb'):.0%} |"
    yield ("Hopper improves by {:.0%}, … gains {:.0%} in the mean, {:.0%} in p99 and {:.0%} in "
           "total time".format(runs.gain(MEAN, "hopper-early"),
                               *(runs.gain(metric, "hopper-early", over="rtt-1-early")
                                 for metric in (MEAN, P99, "simulated_ns"))))


def e7(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/e7")
    error_ns, too_low = (runs.mean(f"hopper.{counter}", "hopper") /
                         runs.mean("hopper.predictions", "hopper")
                         for counter in ("prediction_error_ns", "low_predictions"))
    resent = [rough(runs.mean("retransmits", scheme))
              for scheme in ("hopper", "hold_gain-0", "ooo_limit-0", "ooo_limit-128")]
    most = max(abs(runs.gain(MEAN, scheme).mean) for scheme in runs.axes[0])
    yield (f"| E7 | … errs by {error_ns / 1e3:.1f} us on average, and is too low in {too_low:.0%} "
           f"of moves. … from {resent[0]} to {resent[1]}; `ooo_limit` 0 gives {resent[2]}, and 128 "
           f"gives {resent[3]}. … by over {most:.1%} |")


def ablation(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/ablation")
    yield from header("change", "with DCQCN", "without congestion control")
    yield row("none: the mean slowdown",
              *(f"{runs.mean(MEAN, cc, 'hopper'):.2f}" for cc in runs.axes[0]))
    for label, scheme in [("probes that cannot collide", "distinct-probes"),
                          ("probing all seven other paths", "every-path"),
                          ("thresholds of 1.25 and 1.5 base RTTs", "low-thresholds"),
                          ("no hold", "no-hold"), ("FlowBender", "flowbender"), ("ECMP", "ecmp"),
                          ("spraying by switches (`rps`)", "rps")]:
        yield row(label, *(f"{runs.gain(MEAN, cc, scheme):.1%}" for cc in runs.axes[0]))


def backlog(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/backlog")
    yield ("Hopper gains {:.1%} there; without the hold {:.1%}, and probing every path {:.1%}. … "
           "mean slowdown is {:.1f} and Hopper's {:.1f}, a gain of {:.0%}. … keeps {:.1%}".format(
               *(runs.gain(MEAN, scheme) for scheme in ("hopper", "no-hold", "every-path")),
               runs.mean(MEAN, "flowbender-no-cc"), runs.mean(MEAN, "hopper-no-cc"),
               runs.gain(MEAN, "hopper-no-cc", over="flowbender-no-cc"), runs.gain(MEAN, "x1")))


def tuning(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/tuning")
    best = max(runs.axes[0],
               key=lambda scheme: runs.gain(MEAN, scheme).mean - runs.gain(MEAN, scheme).margin)
    yield (f"compares {len(runs.axes[0])} variants … ({best.upper()}), with "
           f"{runs.gain(MEAN, best):.1%} in the mean and {runs.gain(P99, best):.1%} in p99")
    yield from every_gain(runs)


def holdout(runner: Runner) -> Lines:
    runs = runner.sweep("hopper/holdout", "--vary scheme=hopper,x1,th-1.25-hold")
    resent = [[runs.mean("retransmits", scheme, workload) for scheme in ("x1", "hopper")]
              for workload in runs.axes[1] if workload != "testbed"]
    ratios = [own / other for own, other in resent if other]
    yield f"at the price of {min(ratios):.0f} to {max(ratios):.0f} times Hopper's retransmissions"
    yield from header("workload", "X1: mean", "p99", "fixed: mean", "p99")
    for label, workload in zip(["ML, 50% load, 15 ms", "ML, 80% load, 3 ms",
                                "storage, 80% load, 1 ms", "permutation of 2 MB flows, fat tree",
                                "4 rounds of 2 MB flows", "testbed, 4 rounds"], runs.axes[1]):
        yield row(label, *(f"{runs.gain(metric, scheme, workload):.1%}"
                           for scheme in runs.axes[0][1:] for metric in (MEAN, P99)))


PARTS: list[Part] = [h1, h2, pfc, h3_h4, h5, h6_h7, h8, e1, e2, e4, e6, e7, ablation, backlog,
                     tuning, holdout]
