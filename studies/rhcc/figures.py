"""RHCC's claims. Latency is the completion time of the 4 KB messages, the first decile."""
from study import Estimate, Lines, Part, Runner, Sweep, aside, header, row

THROUGHPUT, CPU_LOST = "hosts.drained_gbps", "hosts.cpu_lost"


def times(runs: Sweep, *values: str) -> Estimate:
    """The throughput over the baseline's."""
    gain = runs.gain(THROUGHPUT, *values)
    return Estimate(1 - gain.mean, gain.margin)


def latency_gain(runs: Sweep, *values: str) -> Estimate:
    return runs.gain("fct_avg_ns", *values, group="d1")


def r1_r2(runner: Runner) -> Lines:
    runs = runner.sweep("rhcc/r1-r2")
    loads = ["3x", "2x", "3x-on-off"]
    yield ("| R1 | … {:.2f} times at a CPU load of 3x, {:.2f} at 2x, {:.2f} at 3x on and off; "
           "… It costs the CPU {:.0%}, {:.0%} and {:.0%}".format(
               *(times(runs, load, "rhcc") for load in loads),
               *(runs.estimate(CPU_LOST, load, "rhcc") for load in loads)))
    yield aside(f"at 0 and 1x: {times(runs, '0x', 'rhcc'):.2f}, {times(runs, '1x', 'rhcc'):.2f}")
    yield "| R2 | … {:.0%} lower at 3x, {:.0%} at 2x and {:.0%} on and off".format(
        *(latency_gain(runs, load, "rhcc") for load in loads))
    yield f"loses {runs.gain(THROUGHPUT, '1x', 'hostcc'):.0%} of the throughput there"

    yield from header("control", "throughput (Gb/s)", "mean latency (us)", "p99 (us)", "CPU lost",
                      "NIC pausing")
    for label in "none", "throttle only", "pace only", "RHCC", "hostCC":
        case = "3x", label.lower().replace(" ", "-")
        lost, paused = runs.estimate(CPU_LOST, *case), runs.mean("hosts.paused", *case)
        yield row(label, f"{runs.estimate(THROUGHPUT, *case):.1f}",
                  f"{runs.estimate('fct_avg_ns', *case, group='d1') * 1e-3:.1f}",
                  f"{runs.estimate('fct_p99_ns', *case, group='d1') * 1e-3:.0f}",
                  f"{lost:.0%}" if lost.mean else 0,
                  f"{paused:.0%} of the time" if paused else "never")


def r3(runner: Runner) -> Lines:
    runs = runner.sweep("rhcc/r3")
    ratios = [times(runs, cc, "rhcc") for cc in ("swift", "hpcc", "dctcp", "timely")]
    yield ("| R3 | … {:.2f} times the throughput with Swift, {:.2f} with HPCC, {:.2f} with DCTCP "
           "and {:.2f} with TIMELY, each within ±{:.2f}. Mean latency is {:.0%}, {:.0%} and {:.0%} "
           "lower, but {:.0%} higher with TIMELY".format(
               *(ratio.mean for ratio in ratios), max(ratio.margin for ratio in ratios),
               *(latency_gain(runs, cc, "rhcc") for cc in ("swift", "hpcc", "dctcp")),
               -latency_gain(runs, "timely", "rhcc")))


def victim(runner: Runner) -> Lines:
    runs = runner.sweep("rhcc/victim", "--vary cc=dcqcn")
    yield (f"finishes {latency_gain(runs, 'dcqcn', 'rhcc'):.0%} sooner under RHCC and "
           f"{latency_gain(runs, 'dcqcn', 'hostcc'):.0%} under hostCC")


def full(runner: Runner) -> Lines:
    runs = runner.sweep("rhcc/r1-r2", "--size full --vary cpu=3x --vary control=none,hostcc,rhcc")
    yield (f"| [RHCC] … | {times(runs, '3x', 'rhcc'):.2f} times, for "
           f"{runs.mean(CPU_LOST, '3x', 'rhcc'):.0%} of the CPU's memory traffic; hostCC "
           f"{times(runs, '3x', 'hostcc'):.2f} |")


PARTS: list[Part] = [r1_r2, r3, victim, full]
