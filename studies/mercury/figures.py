"""Mercury's gain over every other scheme, on the slowest flow; and STrack's over RoCEv2."""
from study import Estimate, Lines, Part, Runner, Sweep, aside, header, rough, row

Case = tuple[str, ...]

SLOWEST = "fct_max_ns"
# The fabrics of these studies: what a leaf's uplinks carry, as a share of what its hosts send.
UPLINK_SHARE = {"even": 1, "half": 1 / 2, "slow": 15 / 16, "very-slow": 29 / 32}
BASE_RTT_US = 8.37
US_PER_PAYLOAD_BYTE = 1.082 * 8 / 100e3
N_HOSTS = 64
OVER_ECMP = "dcqcn", "timely", "hpcc"


def cases(runs: Sweep) -> list[Case]:
    return list(dict.fromkeys(values[:-1] for values in runs.folders))


def flow_bytes(runs: Sweep, case: Case) -> float:
    return runs.mean("max_bytes", *case, "mercury")


def ideal_us(runs: Sweep, case: Case) -> float:
    """The uplinks stay full, ACKs aside, and the last packet takes one round trip."""
    sent = flow_bytes(runs, case) * runs.mean("n_flows", *case, "mercury") / N_HOSTS
    return sent * US_PER_PAYLOAD_BYTE / UPLINK_SHARE[case[0]] + BASE_RTT_US


def gain(runs: Sweep, case: Case, over: str) -> Estimate:
    return runs.gain(SLOWEST, *case, "mercury", over=over)


def gains(runs: Sweep, *schemes: str) -> list[Estimate]:
    return [gain(runs, case, scheme) for case in cases(runs) for scheme in schemes]


def span(estimates: list[Estimate]) -> str:
    return f"{min(estimates):.0%} to {max(estimates):.0%}"


def table(runs: Sweep) -> Lines:
    yield from header("", *(f"{case[0]}, {flow_bytes(runs, case) / 1000:g} KB"
                            for case in cases(runs)))
    yield row("ideal, us", *(f"{ideal_us(runs, case):.0f}" for case in cases(runs)))
    yield row("mercury, us",
              *(f"{runs.mean(SLOWEST, *case, 'mercury') / 1000:.0f}" for case in cases(runs)))
    for scheme in runs.axes[-1][1:]:
        yield row(scheme, *(f"{estimate * 100:.0f}" for estimate in gains(runs, scheme)))


def m1_m5(runner: Runner) -> Lines:
    ring, mesh = runner.sweep("mercury/ring"), runner.sweep("mercury/all-to-all")

    def both(*schemes: str) -> list[Estimate]:
        return gains(ring, *schemes) + gains(mesh, *schemes)

    yield (f"| M1 | … ring: {span(gains(ring, *OVER_ECMP))}. "
           f"All-to-all: {span(gains(mesh, *OVER_ECMP))}.")
    classic = both(*OVER_ECMP, "swift", "bolt")
    yield f"| M2 | … all {len(classic)} comparisons, by at least {min(classic):.0%}."
    yield (f"| M3 | … {-gain(ring, ('slow', '4MB'), 'strack'):.0%} above it at 4 MB on `slow`. "
           f"Up to {max(gains(ring, 'mprdma')):.0%} under MP-RDMA, or "
           f"{max(gains(ring, 'mprdma-64')):.0%} with")
    worst = "slow", "4MB"
    yield (f"| M4 | … at best {max(gains(mesh, 'strack')):.0%} and "
           f"{max(gains(mesh, 'mprdma')):.0%}, … but {-gain(mesh, worst, 'strack'):.0%} and "
           f"{-gain(mesh, worst, 'mprdma'):.0%} above them at 500 KB")
    buffered = [(flow_bytes(runs, case) > 64e3, gain(runs, case, "rps-buffer"))
                for runs in (ring, mesh) for case in cases(runs)]
    yield (f"| M5 | … {span([each for large, each in buffered if large])} from 500 KB on, and "
           f"{span([each for large, each in buffered if not large])} at 64 KB. … with NSCC: "
           f"{span(both('least-nscc'))} |")
    reps = both("reps-nscc")
    yield (f"within 5% in {sum(round(abs(each.mean), 2) <= 0.05 for each in reps)} of the "
           f"{len(reps)} cases. It gains {max(reps):.0%} … loses {-min(reps):.0%}")
    roomy = runner.sweep("mercury/all-to-all", "--vary fabric=slow --vary jobs.size=4MB "
                         "--vary scheme=mercury --set reorder.buffer=1MB")
    yield (f"It resends {rough(mesh.mean('retransmits', *worst, 'mercury'))} of … and takes "
           f"{roomy.mean(SLOWEST, *worst, 'mercury') / 1000:.0f} us "
           f"±{roomy.estimate(SLOWEST, *worst, 'mercury').margin / 1000:.0f} against STrack's "
           f"{mesh.estimate(SLOWEST, *worst, 'strack') * 1e-3:.0f}")
    yield from table(ring)
    yield from table(mesh)


def s1(runner: Runner) -> Lines:
    runs = runner.sweep("mercury/s1")
    permutation, incast, ring, mesh = (
        runs.gain(metric, traffic, "strack")
        for metric, traffic in zip([SLOWEST] * 2 + ["jobs.iteration_ns"] * 2, runs.axes[0]))
    yield (f"| S1 | … permutation {permutation:.1%} ({1 / (1 - permutation.mean):.1f} times), a "
           f"32:1 incast {incast:.1%}. … all-to-all {mesh:.1%}, ring all-reduce {ring:.1%} |")


def ablation(runner: Runner) -> Lines:
    runs = runner.sweep("mercury/ablation")
    yield "only in the smallest buffer: by {:.0%} and {:.0%}".format(
        *(runs.gain(SLOWEST, *case, "32KB", over="32KB-arriving") for case in cases(runs)))
    yield aside("at 128 KB: {:.0%} and {:.0%}".format(
        *(runs.gain(SLOWEST, *case, "128KB", over="128KB-arriving") for case in cases(runs))))
    yield from table(runs)


def full(runner: Runner) -> Lines:
    runs = runner.sweep("mercury/ring", "--size full --vary scheme=mercury," + ",".join(OVER_ECMP))
    found = gains(runs, *OVER_ECMP)
    yield f"| [Mercury] … | {span(found)} in {len(found)} comparisons |"


PARTS: list[Part] = [m1_m5, s1, ablation, full]
