"""WCMP and ALB: gains in job a's iteration time, and whether the weights come to rest."""
from pathlib import Path
from statistics import fmean

from study import Lines, Part, Runner, Sweep, header, read_json, row, set_options

LEAVES, HOSTS, SECONDS, N_SEEDS = 8, 32, 150, 3
STEADY = (f"topology=leaf-spine:leaves={LEAVES},spines=8,cables=4,hosts={HOSTS},rate=400G "
          "packet.payload=4KiB mode=fast fast.transients=off recovery=gbn lb=wcmp "
          f"until={SECONDS}s")
SLOW_SPINE = "wcmp.sees_slowdowns=on faults=switch-slow:switch=264,rate=100G,at=500ms"


def iteration(runs: Sweep, case: str) -> str:
    """The metric of job a, which goes by its name only beside another job."""
    named = "jobs.a.iteration_ns"
    return named if runs.has(named, case, "ecmp") else "jobs.iteration_ns"


def table(runs: Sweep) -> Lines:
    cases, schemes = runs.axes
    yield from header("case", *schemes)
    for case in cases:
        seconds = runs.mean(iteration(runs, case), case, "ecmp") / 1e9
        yield row(case, f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms",
                  *(f"{runs.gain(iteration(runs, case), case, scheme):.1%}"
                    for scheme in schemes[1:]))


def packets(runner: Runner) -> Lines:
    yield from table(runner.sweep("wcmp/packets"))


def real_timers(runner: Runner) -> Lines:
    yield from table(runner.sweep("wcmp/real-timers"))
    case = "known-slow-spine"
    runs = runner.sweep("wcmp/real-timers", f"--vary case={case} --vary scheme=ecmp,static "
                        "--set wcmp-static.members=128")
    yield ""
    yield f"beside the known slow spine is {runs.gain(iteration(runs, case), case, 'static'):.1%}"


def slow_spine(runner: Runner) -> Lines:
    yield from table(runner.sweep("wcmp/slow-spine", "--size full"))


def endless_flows(runner: Runner, senders: int, flows: int) -> Path:
    """From the first hosts of each leaf to the same hosts of the next."""
    path = runner.folder / f"endless-{senders}-{flows}.csv"
    runner.folder.mkdir(parents=True, exist_ok=True)
    path.write_text("src,dst,bytes,start_ns\n" + "".join(
        f"{host},{(host + HOSTS) % (LEAVES * HOSTS)},10000000000000,0\n" * flows
        for host in range(LEAVES * HOSTS) if host % HOSTS < senders))
    return path


def last_move_s(runner: Runner, flows: Path, settings: str) -> float:
    folder = runner.call("run", "--flows", flows, "--out", ".", *set_options(settings),
                         status=1).folder
    weights = read_json(folder / "charts.json")["detail"]["weights"]
    moves = weights["bucket_moves"]
    return float(weights["time_ns"][moves.index(moves[-1])]) / 1e9


def settling(runner: Runner) -> Lines:
    """A run has settled if no bucket moved in its second half."""
    yield from header("load", "flows a host", "slow spine", "settled", "last move",
                      "with `calm=off`", "last")
    for senders, flows, fault in [(16, 32, SLOW_SPINE), (16, 8, SLOW_SPINE), (16, 1, SLOW_SPINE),
                                  (16, 1, ""), (32, 1, "")]:
        cells = [f"{senders / HOSTS:.0%}", str(flows), "yes" if fault else "no"]
        for calm in "on", "off":
            times = [last_move_s(runner, endless_flows(runner, senders, flows),
                                 f"{STEADY} {fault} wcmp.calm={calm} seed={seed + 1}")
                     for seed in range(N_SEEDS)]
            settled = [time for time in times if time < SECONDS / 2]
            cells += [f"{len(settled)} of {N_SEEDS}", f"{fmean(settled):.0f} s" if settled else ""]
        yield row(*cells)


PARTS: list[Part] = [packets, real_timers, slow_spine, settling]
